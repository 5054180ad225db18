import { element, find, hideAnswers, latest, nameUnknown, offer, onSubmit } from "./common.js";

/** @import { Remark, Served } from "./served.js" */
/** @typedef {{text: string[], tones: string[], marks: (place: number) => string}} Line */

const SYSTEMS = {
  classical: "Read in classical tones (平水韵).",
  modern: "Read in modern tones (普通话).",
};

/** Each place is a column of its own, so that a long couplet wraps.
 * @param {HTMLElement} view @param {Line} upper @param {Line} lower @param {keyof typeof SYSTEMS} system */
function draw(view, upper, lower, system) {
  /** @type {(className: string, text?: string) => HTMLElement} */
  const cell = (className, text = "") => element("span", { className }, text);
  const places = Array.from({ length: Math.max(upper.text.length, lower.text.length) }, (_, at) =>
    element(
      "div",
      {},
      cell("upper-tone", upper.tones[at]),
      cell(`upper ${upper.marks(at)}`, upper.text[at]),
      cell(`lower ${lower.marks(at)}`, lower.text[at]),
      cell("lower-tone", lower.tones[at]),
    ),
  );
  find(view, ".couplet").replaceChildren(...places);
  find(view, ".system").textContent = SYSTEMS[system];
  find(view, ".both").hidden = false;
}

/** @param {HTMLElement} view @param {Served} model */
export default function couplets(view, model) {
  const form = find(view, "form");
  const unspaced = (/** @type {string} */ name) => form[name].value.replace(/\s/g, "");

  onSubmit(form, async (signal) => {
    hideAnswers(view);
    const [upper, pattern] = [!unspaced("upper"), unspaced("pattern")];
    const input = unspaced(upper ? "lower" : "upper");
    if (!input) throw new Error("Write an upper line first, or a lower one to get its upper line.");
    const reading = { tones: form.tones.value || undefined, upper };
    const options = {
      ...reading,
      nbest: 5,
      pattern,
      ban: unspaced("ban"),
      strict_tones: form.strict.checked,
    };
    const [found] = await model.predict([input], options, signal);
    nameUnknown(view, [found]);
    const marks = (/** @type {number} */ at) =>
      "?？".includes([...pattern][at] ?? "?") ? "" : "fixed";
    await offer(
      view,
      found.outputs,
      () => "",
      async (output, signal) => {
        const own = await model.explain(input, output, reading, signal);
        const given = { text: own.source, tones: own.source_tones ?? [], marks: () => "" };
        const written = { text: own.target, tones: own.target_tones ?? [], marks };
        draw(view, upper ? written : given, upper ? given : written, found.tones ?? "classical");
      },
      signal,
    );
  });

  /** @param {Remark} remark */
  function remarked({ kind, line, position, message, replacements }) {
    const take = (/** @type {string} */ text) => {
      const own = [...unspaced(line)];
      const other = [...unspaced(line === "upper" ? "lower" : "upper")];
      // A character that faces a repeated one is replaced at each repeat.
      const changed = own.map((old, at) => (other[at] === other[position - 1] ? text : old));
      form[line].value = kind === "length" ? text : changed.join("");
      latest(check);
    };
    const isAllowed = (/** @type {string} */ text) =>
      [...unspaced("ban")].every((own) => !text.includes(own));
    const buttons = replacements
      .filter(isAllowed)
      .map((text) => element("button", { type: "button", onclick: () => take(text) }, text));
    return element(
      "li",
      {},
      `Position ${position}: ${message}`,
      element("div", { className: "tags" }, ...buttons),
    );
  }

  /** @param {AbortSignal} signal */
  async function check(signal) {
    hideAnswers(view);
    const found = await model.check?.(
      unspaced("upper"),
      unspaced("lower"),
      { tones: form.tones.value || undefined },
      signal,
    );
    if (!found) return;
    const [upper, lower] = /** @type {const} */ (["upper", "lower"]).map((side) => ({
      text: [...found[side]],
      tones: found[`${side}_tones`],
      marks: (/** @type {number} */ at) =>
        found.faults.some((own) => own.line === side && own.position === at + 1) ? "fault" : "",
    }));
    draw(view, upper, lower, found.tones);
    find(view, ".faults").replaceChildren(
      ...(found.faults.length ? found.faults.map(remarked) : [element("li", {}, "None.")]),
    );
    for (const kind of /** @type {const} */ (["readings", "weakest"])) {
      find(view, `.${kind} ul`).replaceChildren(...found[kind].map(remarked));
      find(view, `.${kind}`).hidden = !found[kind].length;
    }
    find(view, ".verdict").hidden = false;
  }

  form.addEventListener("input", () => (find(view, ".verdict").hidden = true));
  form.check.hidden = !model.check;
  form.check.addEventListener("click", () => latest(check));
}
