// The view of a tagger: each word above its coloured labels, and each span in a box.
import { element, find, onSubmit } from "./common.js";

/** @import { Span, TaggedWord, Tagging } from "seqling" */
/** @import { ServedModel } from "./served.js" */

const LINES_PER_REQUEST = 50;
const UNSURE_BELOW = 0.7;
const GOLDEN_ANGLE = 137.5; // Hues that are this far apart do not repeat for long.
const UNCOLOURED_COLUMNS = ["lemma", "feats"];

/**
 * Connect a copy of the tags template to a model.
 * @param {HTMLElement} view
 * @param {ServedModel} model
 */
export function setUpTags(view, model) {
  const form = find(view, "form");
  const section = find(view, ".tagged");
  const columns = model.columns ?? [];
  /** @type {Tagging[]} */
  let predictions = [];
  /** @type {Map<string, number>} */
  const hues = new Map();

  const ticks = columns.map((column) =>
    Object.assign(document.createElement("input"), {
      type: "checkbox",
      checked: column !== "feats",
    }),
  );
  const choices = find(view, "fieldset");
  choices.append(
    ...ticks.map((tick, i) => element("label", { className: "tick" }, tick, columns[i])),
  );
  choices.addEventListener("change", draw);
  choices.hidden = columns.length < 2;
  if (!ticks.some((tick) => tick.checked)) ticks[0].checked = true;

  /** @param {HTMLElement} node @param {string} label */
  function coloured(node, label) {
    if (!hues.has(label)) hues.set(label, (210 + hues.size * GOLDEN_ANGLE) % 360);
    node.style.setProperty("--hue", String(hues.get(label)));
    node.classList.add("coloured");
    return node;
  }

  /** @param {string} label @param {number} confidence @param {string} column */
  function labelNode(label, confidence, column) {
    const title = `${column}: ${Math.round(100 * confidence)}% sure`;
    const className = confidence < UNSURE_BELOW ? "unsure" : "";
    return element("small", { title, className }, label);
  }

  /** @param {TaggedWord} word @param {string[]} shown The columns whose labels go under the word. */
  function wordNode({ text, labels, confidences }, shown) {
    const labelNodes = shown
      .filter(
        (column) => !["O", "_"].includes(labels[column]) || confidences[column] < UNSURE_BELOW,
      )
      .map((column) => {
        const node = labelNode(labels[column], confidences[column], column);
        return UNCOLOURED_COLUMNS.includes(column) ? node : coloured(node, labels[column]);
      });
    return element("span", { className: "word" }, element("bdi", {}, text), ...labelNodes);
  }

  /** @param {Span} span @param {TaggedWord[]} words @param {string[]} shown */
  function spanNode({ label, column }, words, shown) {
    const confidence = Math.min(...words.map((word) => word.confidences[column]));
    const others = shown.filter((name) => name !== column);
    const children = words.map((word) => wordNode(word, others));
    const box = element("span", { className: "span" }, ...children);
    box.append(labelNode(label, confidence, column));
    return coloured(box, label);
  }

  /** @param {Tagging} prediction @param {string[]} shown */
  function sentenceNode({ words, spans }, shown) {
    // Boxes cannot overlap, so only one column's spans get them.
    const boxedColumn = spans.findLast((span) => shown.includes(span.column))?.column;
    const boxed = spans.filter((span) => span.column === boxedColumn);
    const spansByStart = new Map(boxed.map((span) => [span.start, span]));
    const sentence = element("p", { dir: "auto" });
    for (let first = 0, stop = 1; first < words.length; first = stop++) {
      const span = spansByStart.get(words[first].start);
      while (span && stop < words.length && words[stop].start < span.end) stop++;
      const node = span
        ? spanNode(span, words.slice(first, stop), shown)
        : wordNode(words[first], shown);
      sentence.append(node, " ");
    }
    return sentence;
  }

  function draw() {
    const shown = columns.filter((_, i) => ticks[i].checked);
    const sentences = predictions.map((prediction) => sentenceNode(prediction, shown));
    find(view, ".sentences").replaceChildren(...sentences);
    section.hidden = !sentences.length;
  }

  onSubmit(form, async (signal) => {
    /** @type {string[]} */
    const lines = form.text.value.split("\n").filter((/** @type {string} */ line) => line.trim());
    const options = { tokenized: form.tokenized.checked };
    section.hidden = true;
    /** @type {Tagging[]} */
    const results = [];
    for (let first = 0; first < lines.length; first += LINES_PER_REQUEST) {
      const batch = lines.slice(first, first + LINES_PER_REQUEST);
      /** @type {Tagging[]} */
      const answers = await model.predict(batch, options, signal);
      results.push(...answers);
      signal.throwIfAborted();
    }
    predictions = results;
    draw();
  });
}
