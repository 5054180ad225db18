// What the four views share. Users' text reaches the page only as text nodes.

/** @import { Output, Prediction } from "seqling" */
/** @typedef {(signal: AbortSignal) => Promise<unknown>} Work */

/** A model's messages name its options, which the page shows as these controls.
 * @type {[RegExp, string][]} */
const IN_THE_PAGE = [
  [/\bpattern\b/g, "“Fixed characters”"],
  [/\bban\b/g, "“Forbidden characters”"],
  [/\bstrict_tones\b/g, "“Strict tones”"],
  [/\brule \d/g, "the form"],
  [/Raise temperature, .*/, "Raise the temperature, or tick “Allow copies”."],
  [/Split the request\.|Lower beam or nbest\./, "Give less text at a time."],
];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {<Tag extends string>(root: ParentNode, selector: Tag) => Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement} */
export const find = (root, selector) => /** @type {any} */ (root.querySelector(selector));

let current = new AbortController();

export function cancel() {
  current.abort();
  current = new AbortController();
}

/** Starting one piece of work cancels the last, so that a late answer never covers a newer one.
 * @param {Work} work */
export async function latest(work) {
  cancel();
  const [{ signal }, problem] = [current, find(document, "#problem")];
  problem.textContent = "";
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) return;
    const { message } = /** @type {Error} */ (error);
    problem.textContent = IN_THE_PAGE.reduce(
      (own, [name, label]) => own.replace(name, label),
      message,
    );
  }
}

/** @param {HTMLFormElement} form @param {Work} work */
export function onSubmit(form, work) {
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    // The Enter that confirms an input method's choice must not also send the form.
    if (event.isComposing || event.keyCode === 229) return event.preventDefault();
    if (
      event.shiftKey ||
      !(event.target instanceof HTMLElement && event.target.enterKeyHint === "go")
    )
      return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    latest(work);
  });
}

/** @param {HTMLElement} view @param {Prediction[]} predictions */
export function nameUnknown(view, predictions) {
  const unknown = predictions.flatMap(({ unknown, words }) => {
    const passed = words.flatMap((own) => (own.answer === null ? [...own.text] : []));
    return unknown.filter((own) => /[\p{L}\p{N}]/u.test(own) || !passed.includes(own));
  });
  const shown = [...new Set(unknown)].slice(0, 40).map((own) => own.trim() || "␣");
  const notices = predictions.flatMap((own) => own.remarks ?? []);
  if (shown.length) notices.push(`Seldom or never seen in training: ${shown.join(" ")}`);
  find(view, ".notice").textContent = notices.join(". ");
}

/**
 * List outputs, and call `show` for the first and for any that is picked later.
 * @param {HTMLElement} view
 * @param {Output[]} outputs
 * @param {(output: Output) => string} note
 * @param {(text: string, signal: AbortSignal) => Promise<void>} show
 * @param {AbortSignal} signal
 */
export async function offer(view, outputs, note, show, signal) {
  /** @type {(index: number, signal: AbortSignal) => Promise<void>} */
  const pick = (index, signal) => {
    buttons.forEach((button, own) => (button.ariaPressed = String(own === index)));
    return show(outputs[index].text, signal);
  };
  const buttons = outputs.map((output, index) =>
    element(
      "button",
      { type: "button", onclick: () => latest((signal) => pick(index, signal)) },
      element("span", { dir: "auto" }, output.text),
      element("small", {}, note(output)),
    ),
  );
  find(view, ".choices").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  find(view, ".answers").hidden = !buttons.length;
  if (buttons.length) await pick(0, signal);
}

/** @param {HTMLElement} view */
export function hideAnswers(view) {
  view.querySelectorAll("section").forEach((section) => (section.hidden = true));
  find(view, ".notice").textContent = "";
}
