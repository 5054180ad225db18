// What the views share. Users' text reaches the page only as text nodes.

/** @import { Output, Prediction } from "seqling" */
/** @typedef {(signal: AbortSignal) => Promise<unknown>} Task */

/**
 * A model's messages name its options. These replacements name the page's controls instead.
 * @type {[RegExp, string][]}
 */
const PAGE_WORDING = [
  [/\bpattern\b/g, "“Fixed characters”"],
  [/\bban\b/g, "“Forbidden characters”"],
  [/\bstrict_tones\b/g, "“Strict tones”"],
  [/\brule \d/g, "the form"],
  [/Raise temperature, .*/, "Raise the temperature, or tick “Allow copies”."],
  [/Split the request\.|Lower beam or nbest\./, "Give less text at a time."],
];
/** The key code of any key that an input method is handling. */
const INPUT_METHOD_KEY = 229;
const MAX_UNKNOWN_SHOWN = 40;

/**
 * Create an element with these properties and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

/**
 * Create a button that does not submit its form.
 * @param {() => unknown} onclick
 * @param {(Node | string)[]} children
 */
export function button(onclick, ...children) {
  return element("button", { type: "button", onclick }, ...children);
}

/**
 * Return the first element that matches a selector, which the page is known to have.
 * @template {string} Selector
 * @param {ParentNode} root
 * @param {Selector} selector
 * @returns {Selector extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Selector] : HTMLElement}
 */
export function find(root, selector) {
  return /** @type {any} */ (root.querySelector(selector));
}

/** Wait until the browser has had a turn to draw and to handle input. */
export function yieldToBrowser() {
  return new Promise((resolve) => setTimeout(resolve));
}

let currentTask = new AbortController();

/** Abort the task that is running, if any. */
export function cancelTask() {
  currentTask.abort();
  currentTask = new AbortController();
}

/**
 * Run a task and show its error, if it throws one. The task before it is cancelled, so that a late
 * answer never covers a newer one.
 * @param {Task} task
 */
export async function startTask(task) {
  cancelTask();
  const { signal } = currentTask;
  const problem = find(document, "#problem");
  problem.textContent = "";
  try {
    await task(signal);
  } catch (error) {
    if (signal.aborted) return;
    let { message } = /** @type {Error} */ (error);
    for (const [pattern, wording] of PAGE_WORDING) message = message.replace(pattern, wording);
    problem.textContent = message;
  }
}

/**
 * Start a task whenever a form is submitted. Enter submits it even from a text area, if that has
 * the `enterKeyHint` "go".
 * @param {HTMLFormElement} form
 * @param {Task} task
 */
export function onSubmit(form, task) {
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    // The Enter that confirms an input method's choice must not also send the form.
    if (event.isComposing || event.keyCode === INPUT_METHOD_KEY) return event.preventDefault();
    const submitsOnEnter =
      event.target instanceof HTMLElement && event.target.enterKeyHint === "go";
    if (!submitsOnEnter || event.shiftKey) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    startTask(task);
  });
}

/**
 * Return a prediction's unknown symbols, but not punctuation that passed through.
 * @param {Prediction} prediction
 */
function notableUnknown({ unknown, words }) {
  const passedThrough = words.flatMap((word) => (word.answer === null ? [...word.text] : []));
  return unknown.filter(
    (symbol) => /[\p{L}\p{N}]/u.test(symbol) || !passedThrough.includes(symbol),
  );
}

/**
 * Show the predictions' remarks and unknown symbols.
 * @param {HTMLElement} view
 * @param {Prediction[]} predictions
 */
export function showNotices(view, predictions) {
  const notices = predictions.flatMap((prediction) => prediction.remarks ?? []);
  const unknown = [...new Set(predictions.flatMap(notableUnknown))].slice(0, MAX_UNKNOWN_SHOWN);
  if (unknown.length) {
    const visible = unknown.map((symbol) => symbol.trim() || "␣");
    notices.push(`Seldom or never seen in training: ${visible.join(" ")}`);
  }
  find(view, ".notice").textContent = notices.join(". ");
}

/**
 * List outputs as buttons, and call `showDetails` for the first and for any that is picked later.
 * @param {HTMLElement} view
 * @param {Output[]} outputs
 * @param {(output: Output) => string} noteOf The small print beside an output.
 * @param {(text: string, signal: AbortSignal) => Promise<void>} showDetails
 * @param {AbortSignal} signal
 */
export async function showChoices(view, outputs, noteOf, showDetails, signal) {
  /** @type {(index: number, signal: AbortSignal) => Promise<void>} */
  const pick = (index, signal) => {
    for (const [i, choice] of choices.entries()) choice.ariaPressed = String(i === index);
    return showDetails(outputs[index].text, signal);
  };
  const choices = outputs.map((output, index) =>
    button(
      () => startTask((signal) => pick(index, signal)),
      element("span", { dir: "auto" }, output.text),
      element("small", {}, noteOf(output)),
    ),
  );
  find(view, ".choices").replaceChildren(...choices.map((choice) => element("li", {}, choice)));
  find(view, ".answers").hidden = !choices.length;
  if (choices.length) await pick(0, signal);
}

/**
 * Hide all that a view shows of its last answer.
 * @param {HTMLElement} view
 */
export function hideAnswers(view) {
  for (const section of view.querySelectorAll("section")) section.hidden = true;
  find(view, ".notice").textContent = "";
}
