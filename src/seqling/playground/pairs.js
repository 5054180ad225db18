// The view of a pairs model: one input's answers with their attention, or a table for many inputs.
import {
  button,
  element,
  find,
  hideAnswers,
  onSubmit,
  showChoices,
  showNotices,
  yieldToBrowser,
} from "./common.js";

/** @import { Output, Prediction } from "seqling" */
/** @import { ServedModel } from "./served.js" */
/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

const ANSWER_COUNT = 5;
const MAX_TAG_BUTTONS = 200;
/** A longer input gets a row in the table, and no picture of its attention. */
const LONGEST_EXPLAINED = 200;
/** @type {[minConfidence: number, label: string][]} */
const CONFIDENCE_LABELS = [
  [0.9, "very sure"],
  [0.7, "fairly sure"],
  [0.4, "unsure"],
  [0.1, "a guess"],
  [0, "unlikely"],
];
const FIELD_PROPERTIES = {
  dir: "auto",
  autocomplete: "off",
  autocapitalize: "off",
  spellcheck: false,
  enterKeyHint: "go",
};

/** @param {Pick<Output, "confidence" | "from_lexicon"> & {truncated?: boolean}} output */
function describeConfidence({ confidence, from_lexicon: isListed, truncated }) {
  if (isListed) return "from the dictionary";
  if (truncated) return "cut short";
  const [, label] = CONFIDENCE_LABELS.find(([minConfidence]) => confidence >= minConfidence) ?? [];
  const percent = Math.min(Math.round(100 * confidence), 99);
  return `${label} (${percent}%)`;
}

/**
 * Return a symbol in a form that can be seen on its own.
 * @param {string} symbol
 */
function visibleSymbol(symbol) {
  if (symbol === " ") return "␣";
  if (symbol === "\t") return "⇥";
  // A leading tab marks a tag. An accent is a symbol of its own, and needs something to sit on.
  return symbol.replace(/^\t/, "").replace(/^\p{M}/u, "◌$&");
}

/** @param {"row" | "col"} scope @param {string | undefined} symbol Undefined past the last one. */
function symbolHeading(scope, symbol) {
  if (symbol === undefined) return element("th", { scope }, element("small", {}, "end"));
  const isTooWide = scope === "col" && symbol.length > 2;
  return element("th", { scope, className: isTooWide ? "upright" : "" }, visibleSymbol(symbol));
}

/** @param {number} weight */
function attentionCell(weight) {
  const cell = element("td", { title: `${Math.round(100 * weight)}%` });
  cell.style.background = `color-mix(in srgb, var(--accent) ${4 + 96 * weight}%, transparent)`;
  return cell;
}

/**
 * Return the rows of a heat map of attention.
 * @param {string[]} source
 * @param {string[]} target
 * @param {number[][]} attention
 */
function attentionRows(source, target, attention) {
  const columnHeadings = [...source, undefined].map((symbol) => symbolHeading("col", symbol));
  const rows = attention.map((weights, i) =>
    element("tr", {}, symbolHeading("row", target[i]), ...weights.map(attentionCell)),
  );
  return [element("tr", {}, element("th"), ...columnHeadings), ...rows];
}

/** @param {string} className @param {string[]} texts */
function tableRow(className, ...texts) {
  return element("tr", { className }, ...texts.map((text) => element("td", { dir: "auto" }, text)));
}

/**
 * Return whether a line was answered as one input, and not word by word.
 * @param {Prediction} prediction
 */
function wasAnsweredWhole({ words }) {
  return words.length <= 1 && words[0]?.answer !== null;
}

/**
 * Return a line's row, and one for each of its words if it has several.
 * @param {Prediction} prediction
 */
function predictionRows(prediction) {
  const { input, outputs, words } = prediction;
  const [best] = outputs;
  if (wasAnsweredWhole(prediction))
    return [tableRow("", input, best.text, describeConfidence(best))];
  const wordRows = words.flatMap((word) =>
    word.answer === null
      ? []
      : [tableRow("word", word.text, word.answer, describeConfidence(word))],
  );
  const note = wordRows.length ? "" : "not able to read it";
  return [tableRow("line", input, best.text, note), ...wordRows];
}

/**
 * Return buttons that each add a tag to a field, or take it out.
 * @param {Field} field
 * @param {string[]} tags
 */
function tagPicker(field, tags) {
  const buttons = tags.map((tag) => button(() => toggle(tag), tag));

  function chosenTags() {
    // People also part tags by spaces or commas.
    return field.value
      .split(";")
      .flatMap((part) => (tags.includes(part.trim()) ? part.trim() : part.split(/[ ,]/)))
      .filter(Boolean);
  }

  function markChosen() {
    const chosen = chosenTags();
    for (const [i, tag] of tags.entries()) buttons[i].ariaPressed = String(chosen.includes(tag));
  }

  /** @param {string} tag */
  function toggle(tag) {
    const chosen = chosenTags();
    const toggled = chosen.includes(tag)
      ? chosen.filter((other) => other !== tag)
      : [...chosen, tag];
    field.value = toggled.join(";");
    markChosen();
  }

  field.addEventListener("input", markChosen);
  markChosen();
  return element("div", { className: "tags", role: "group", ariaLabel: "Choose from" }, ...buttons);
}

/**
 * Return the label of each source column.
 * @param {string[]} units
 * @param {string[]} names
 */
function columnTitles(units, names) {
  if (units.length === 1) return ["Input"];
  return units.map((unit, column) => {
    // A column that was chosen by its number has no name worth showing.
    if (/\p{L}/u.test(names[column] ?? "")) return names[column];
    if (unit === "tags") return "Tags";
    return column === 0 ? "Word" : `Column ${column + 1}`;
  });
}

/**
 * Return a button that fills the form with an example and submits it.
 * @param {string} example
 * @param {HTMLFormElement} form
 * @param {Field[]} fields
 */
function exampleButton(example, form, fields) {
  function tryExample() {
    for (const [column, cell] of example.split("\t").entries()) {
      fields[column].value = cell;
      fields[column].dispatchEvent(new Event("input"));
    }
    form.requestSubmit();
  }
  return button(tryExample, example.replaceAll("\t", " · "));
}

/**
 * Show one input's best answers, and the attention of the one that is picked.
 * @param {HTMLElement} view
 * @param {ServedModel} model
 * @param {string} input
 * @param {AbortSignal} signal
 */
async function showAlternatives(view, model, input, signal) {
  /** @param {string} answer @param {AbortSignal} signal */
  async function showAttention(answer, signal) {
    const { source, target, attention } = await model.explain(input, answer, {}, signal);
    if (attention)
      find(view, ".attention table").replaceChildren(...attentionRows(source, target, attention));
    find(view, ".attention").hidden = !attention;
  }

  const [prediction] = await model.predict([input], { nbest: ANSWER_COUNT }, signal);
  showNotices(view, [prediction]);
  await showChoices(view, prediction.outputs, describeConfidence, showAttention, signal);
}

/**
 * Answer lines one by one into a table. A single short input gets its alternatives instead.
 * @param {HTMLElement} view
 * @param {ServedModel} model
 * @param {string[]} lines
 * @param {AbortSignal} signal
 */
async function answerLines(view, model, lines, signal) {
  const isOneLine = lines.length === 1;
  const table = find(view, ".list tbody");
  table.replaceChildren();
  const predictions = [];
  for (const line of lines) {
    try {
      const [prediction] = await model.predict([line], {}, signal);
      if (isOneLine && wasAnsweredWhole(prediction) && line.length <= LONGEST_EXPLAINED) {
        return showAlternatives(view, model, line, signal);
      }
      predictions.push(prediction);
      table.append(...predictionRows(prediction));
    } catch (error) {
      if (isOneLine || signal.aborted) throw error;
      // One bad line should not stop a list.
      const { message } = /** @type {Error} */ (error);
      table.append(tableRow("refused", line.slice(0, LONGEST_EXPLAINED), message, ""));
    }
    find(view, ".list").hidden = false;
    if (predictions.at(-1)?.unknown.length) showNotices(view, predictions);
    await yieldToBrowser();
    signal.throwIfAborted();
  }
}

/**
 * Connect a copy of the pairs template to a model.
 * @param {HTMLElement} view
 * @param {ServedModel} model
 */
export function setUpPairs(view, model) {
  const { source_units: units = [], names = [], tags = [], example = "" } = model;
  const form = find(view, "form");
  const hasOneColumn = units.length === 1;
  const titles = columnTitles(units, names);
  /** @type {Field[]} Only a single column takes a list, with an input on each line. */
  const fields = units.map(() =>
    Object.assign(document.createElement(hasOneColumn ? "textarea" : "input"), FIELD_PROPERTIES),
  );
  const labels = fields.map((field, column) => element("label", {}, titles[column], field));
  find(view, ".columns").append(...labels);

  const hint = find(view, ".hint");
  if (!hasOneColumn) {
    hint.replaceChildren();
    if (example) hint.append("For example: ", exampleButton(example, form, fields));
  }
  if (units.includes("tags")) {
    const tagsField = fields[units.indexOf("tags")];
    hint.after(tagPicker(tagsField, tags.slice(0, MAX_TAG_BUTTONS).sort()));
  }

  onSubmit(form, async (signal) => {
    hideAnswers(view);
    const cells = fields.map((field) => field.value);
    for (const [column, cell] of cells.entries()) {
      const content = units[column] === "tags" ? /[^\s;,]/ : /\S/;
      if (!content.test(cell)) throw new Error(`Fill in “${titles[column]}” first.`);
    }
    const lines = cells.join("\t").split("\n");
    const filledLines = lines.filter((line) => line.trim());
    await answerLines(view, model, filledLines, signal);
  });
}
