// The view of a couplets model: answers to a line, and a check of the user's own couplet.
import {
  button,
  element,
  find,
  hideAnswers,
  onSubmit,
  showChoices,
  showNotices,
  startTask,
} from "./common.js";

/** @import { Remark, ServedModel, Verdict } from "./served.js" */
/**
 * One line of a couplet, ready to draw.
 * @typedef {object} Line
 * @property {string[]} characters
 * @property {string[]} tones
 * @property {(index: number) => string} highlight The CSS class of each character, or "".
 */

const ANSWER_COUNT = 5;
const TONE_CAPTIONS = {
  classical: "Read in classical tones (平水韵).",
  modern: "Read in modern tones (普通话).",
};

/**
 * Draw the two lines with their tones. Each position is a column, so that a long couplet wraps.
 * @param {HTMLElement} view
 * @param {Line} upper
 * @param {Line} lower
 * @param {keyof typeof TONE_CAPTIONS} toneSystem
 */
function drawCouplet(view, upper, lower, toneSystem) {
  /** @type {(className: string, text?: string) => HTMLElement} */
  const cell = (className, text = "") => element("span", { className }, text);
  const length = Math.max(upper.characters.length, lower.characters.length);
  const columns = Array.from({ length }, (_, i) =>
    element(
      "div",
      {},
      cell("upper-tone", upper.tones[i]),
      cell(`upper ${upper.highlight(i)}`, upper.characters[i]),
      cell(`lower ${lower.highlight(i)}`, lower.characters[i]),
      cell("lower-tone", lower.tones[i]),
    ),
  );
  find(view, ".couplet").replaceChildren(...columns);
  find(view, ".system").textContent = TONE_CAPTIONS[toneSystem];
  find(view, ".lines").hidden = false;
}

/**
 * Return one line of a checked couplet, with its faults highlighted.
 * @param {Verdict} verdict
 * @param {"upper" | "lower"} side
 * @returns {Line}
 */
function checkedLine(verdict, side) {
  const faults = verdict.faults.filter((fault) => fault.line === side);
  return {
    characters: [...verdict[side]],
    tones: verdict[`${side}_tones`],
    highlight: (index) => (faults.some((fault) => fault.position === index + 1) ? "fault" : ""),
  };
}

/**
 * Connect a copy of the couplets template to a model.
 * @param {HTMLElement} view
 * @param {ServedModel} model
 */
export function setUpCouplets(view, model) {
  const form = find(view, "form");
  /** @type {(name: string) => string} */
  const fieldText = (name) => form[name].value.replace(/\s/g, "");
  const toneSystem = () => form.tones.value || undefined;

  /**
   * Answer the upper line or, if there is none, the lower one.
   * @param {AbortSignal} signal
   */
  async function answer(signal) {
    hideAnswers(view);
    const writesUpper = !fieldText("upper");
    const input = fieldText(writesUpper ? "lower" : "upper");
    if (!input) throw new Error("Write an upper line first, or a lower one to get its upper line.");
    const pattern = fieldText("pattern");
    const toneOptions = { tones: toneSystem(), upper: writesUpper };
    const options = {
      ...toneOptions,
      nbest: ANSWER_COUNT,
      pattern,
      ban: fieldText("ban"),
      strict_tones: form.strict.checked,
    };
    const [prediction] = await model.predict([input], options, signal);
    showNotices(view, [prediction]);

    /** @param {number} index */
    function highlightFixed(index) {
      const isFree = "?？".includes([...pattern][index] ?? "?");
      return isFree ? "" : "fixed";
    }

    /** @param {string} text @param {AbortSignal} signal */
    async function drawAnswer(text, signal) {
      const { source, source_tones, target, target_tones } = await model.explain(
        input,
        text,
        toneOptions,
        signal,
      );
      const inputLine = { characters: source, tones: source_tones ?? [], highlight: () => "" };
      const answerLine = {
        characters: target,
        tones: target_tones ?? [],
        highlight: highlightFixed,
      };
      const [upper, lower] = writesUpper ? [answerLine, inputLine] : [inputLine, answerLine];
      drawCouplet(view, upper, lower, prediction.tones ?? "classical");
    }

    await showChoices(view, prediction.outputs, () => "", drawAnswer, signal);
  }

  /**
   * Put a suggested replacement into the form, and check again.
   * @param {Remark} remark
   * @param {string} replacement
   */
  function applyReplacement({ kind, line: side, position }, replacement) {
    if (kind === "length") {
      form[side].value = replacement; // This one is a whole line.
    } else {
      const facing = [...fieldText(side === "upper" ? "lower" : "upper")];
      // A character that faces a repeated one is replaced at each repeat.
      const replaced = Array.from(fieldText(side), (character, i) =>
        facing[i] === facing[position - 1] ? replacement : character,
      );
      form[side].value = replaced.join("");
    }
    startTask(check);
  }

  /**
   * Return a remark as a list item, with a button for each replacement.
   * @param {Remark} remark
   */
  function remarkItem(remark) {
    const banned = [...fieldText("ban")];
    const buttons = remark.replacements
      .filter((text) => !banned.some((character) => text.includes(character)))
      .map((text) => button(() => applyReplacement(remark, text), text));
    const message = `Position ${remark.position}: ${remark.message}`;
    return element("li", {}, message, element("div", { className: "tags" }, ...buttons));
  }

  /**
   * Check the couplet in the form, and show the verdict.
   * @param {AbortSignal} signal
   */
  async function check(signal) {
    hideAnswers(view);
    if (!model.check) return;
    const options = { tones: toneSystem() };
    const verdict = await model.check(fieldText("upper"), fieldText("lower"), options, signal);
    drawCouplet(view, checkedLine(verdict, "upper"), checkedLine(verdict, "lower"), verdict.tones);
    const faultItems = verdict.faults.map(remarkItem);
    if (!faultItems.length) faultItems.push(element("li", {}, "None."));
    find(view, ".faults").replaceChildren(...faultItems);
    for (const section of /** @type {const} */ (["readings", "weakest"])) {
      find(view, `.${section} ul`).replaceChildren(...verdict[section].map(remarkItem));
      find(view, `.${section}`).hidden = !verdict[section].length;
    }
    find(view, ".verdict").hidden = false;
  }

  onSubmit(form, answer);
  form.addEventListener("input", () => {
    find(view, ".verdict").hidden = true;
  });
  form.check.hidden = !model.check;
  form.check.addEventListener("click", () => startTask(check));
}
