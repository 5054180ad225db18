import { element, find, hideAnswers, nameUnknown, offer, onSubmit } from "./common.js";

/** @import { Output, Prediction } from "seqling" */
/** @import { Served } from "./served.js" */

const [MOST_TAGS, LONGEST_EXPLAINED] = [200, 200];
/** @type {[number, string][]} */
const SURENESS = [
  [0.9, "very sure"],
  [0.7, "fairly sure"],
  [0.4, "unsure"],
  [0.1, "a guess"],
  [0, "unlikely"],
];

/** @param {Pick<Output, "confidence" | "from_lexicon"> & {truncated?: boolean}} output */
function sureness({ confidence, from_lexicon: isListed, truncated }) {
  if (isListed || truncated) return isListed ? "from the dictionary" : "cut short";
  const [, words] = SURENESS.find(([least]) => confidence >= least) ?? [];
  return `${words} (${Math.min(Math.round(100 * confidence), 99)}%)`;
}

/** An accent is a symbol of its own, and needs something to sit on. @param {string} symbol */
function visible(symbol) {
  return symbol === " "
    ? "␣"
    : symbol === "\t"
      ? "⇥"
      : symbol.replace(/^\t/, "").replace(/^\p{M}/u, "◌$&");
}

/** @param {string} scope @param {string | undefined} symbol */
function heading(scope, symbol) {
  const text = symbol === undefined ? element("small", {}, "end") : visible(symbol);
  return element("th", { scope, className: scope === "col" && symbol?.[2] ? "upright" : "" }, text);
}

/** @param {number} share */
function shaded(share) {
  const cell = element("td", { title: `${Math.round(100 * share)}%` });
  cell.style.background = `color-mix(in srgb, var(--accent) ${4 + 96 * share}%, transparent)`;
  return cell;
}

/** @param {string[]} source @param {string[]} target @param {number[][]} attention */
function picture(source, target, attention) {
  const top = element(
    "tr",
    {},
    element("th"),
    ...[...source, undefined].map((own) => heading("col", own)),
  );
  return [
    top,
    ...attention.map((shares, n) =>
      element("tr", {}, heading("row", target[n]), ...shares.map(shaded)),
    ),
  ];
}

/** @type {(className: string, ...texts: string[]) => HTMLElement} */
const row = (className, ...texts) =>
  element("tr", { className }, ...texts.map((own) => element("td", { dir: "auto" }, own)));

/** @param {Prediction} prediction */
const isWhole = ({ words }) => words.length <= 1 && words[0]?.answer !== null;

/** A line's row, and one for each of its words if it has several. @param {Prediction} prediction */
function rows(prediction) {
  const { input, outputs, words } = prediction;
  if (isWhole(prediction)) return [row("", input, outputs[0].text, sureness(outputs[0]))];
  const each = words.flatMap((own) =>
    own.answer === null ? [] : [row("word", own.text, own.answer, sureness(own))],
  );
  return [row("line", input, outputs[0].text, each.length ? "" : "not able to read it"), ...each];
}

/** Buttons that add a tag to a field, or take it out. @param {HTMLInputElement | HTMLTextAreaElement} field @param {string[]} tags */
function tagPicker(field, tags) {
  const chosen = () =>
    field.value
      .split(";")
      .flatMap((own) => (tags.includes(own.trim()) ? own.trim() : own.split(/[ ,]/)))
      .filter(Boolean);
  const mark = () =>
    buttons.forEach((own, n) => (own.ariaPressed = String(chosen().includes(tags[n]))));
  const toggle = (/** @type {string} */ tag) => {
    field.value = (
      chosen().includes(tag) ? chosen().filter((own) => own !== tag) : [...chosen(), tag]
    ).join(";");
    mark();
  };
  const buttons = tags.map((tag) =>
    element("button", { type: "button", onclick: () => toggle(tag) }, tag),
  );
  field.addEventListener("input", mark);
  mark();
  return element("div", { className: "tags", role: "group", ariaLabel: "Choose from" }, ...buttons);
}

/** @param {HTMLElement} view @param {Served} model */
export default function pairs(view, model) {
  const { source_units: units = [], names = [], tags = [], example = "" } = model;
  const [form, isSingle] = [find(view, "form"), units.length === 1];
  const titles = units.map((unit, n) => {
    if (isSingle || /\p{L}/u.test(names[n] ?? "")) return isSingle ? "Input" : names[n];
    return unit === "tags" ? "Tags" : n ? `Column ${n + 1}` : "Word";
  });
  const plain = /** @type {const} */ ({
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    enterKeyHint: "go",
  });
  /** @type {(HTMLInputElement | HTMLTextAreaElement)[]} */
  const fields = units.map(() =>
    Object.assign(document.createElement(isSingle ? "textarea" : "input"), plain),
  );
  find(view, ".columns").append(
    ...fields.map((field, n) => element("label", {}, titles[n], field)),
  );

  const hint = find(view, ".hint");
  if (!isSingle) hint.replaceChildren();
  if (!isSingle && example) {
    const tryExample = () => {
      example.split("\t").forEach((cell, n) => {
        fields[n].value = cell;
        fields[n].dispatchEvent(new Event("input"));
      });
      form.requestSubmit();
    };
    hint.append(
      "For example: ",
      element("button", { type: "button", onclick: tryExample }, example.replaceAll("\t", " · ")),
    );
  }
  if (units.includes("tags"))
    hint.after(tagPicker(fields[units.indexOf("tags")], tags.slice(0, MOST_TAGS).sort()));

  /** @param {string} input @param {AbortSignal} signal */
  async function answerOne(input, signal) {
    const [found] = await model.predict([input], { nbest: 5 }, signal);
    nameUnknown(view, [found]);
    await offer(
      view,
      found.outputs,
      sureness,
      async (output, signal) => {
        const { source, target, attention } = await model.explain(input, output, {}, signal);
        if (attention)
          find(view, ".attention table").replaceChildren(...picture(source, target, attention));
        find(view, ".attention").hidden = !attention;
      },
      signal,
    );
  }

  onSubmit(form, async (signal) => {
    hideAnswers(view);
    const empty = fields.findIndex(
      (field, n) => !(units[n] === "tags" ? /[^\s;,]/ : /\S/).test(field.value),
    );
    if (empty >= 0) throw new Error(`Fill in “${titles[empty]}” first.`);
    const lines = fields
      .map((field) => field.value)
      .join("\t")
      .split("\n")
      .filter((line) => line.trim());
    const [found, list] = [/** @type {Prediction[]} */ ([]), find(view, ".list tbody")];
    list.replaceChildren();
    for (const line of lines) {
      try {
        const [own] = await model.predict([line], {}, signal);
        if (lines.length === 1 && isWhole(own) && line.length <= LONGEST_EXPLAINED)
          return answerOne(line, signal);
        found.push(own);
        list.append(...rows(own));
      } catch (error) {
        if (lines.length === 1 || signal.aborted) throw error;
        list.append(
          row(
            "refused",
            line.slice(0, LONGEST_EXPLAINED),
            /** @type {Error} */ (error).message,
            "",
          ),
        );
      }
      find(view, ".list").hidden = false;
      if (found.at(-1)?.unknown.length) nameUnknown(view, found);
      await new Promise((resolve) => setTimeout(resolve)); // To draw them.
      signal.throwIfAborted();
    }
  });
}
