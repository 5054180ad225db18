import { ask, element, hideAnswers, offer, onSubmit } from "./common.js";

function row(title, className, texts, isFixed = () => false) {
  const cells = texts.map((text, place) => element("td", { className: isFixed(place) ? "fixed" : "" }, text));
  return element("tr", { className }, element("th", { scope: "row" }, title), ...cells);
}

export default function couplets(view, { name: model }) {
  const form = view.querySelector("form");
  onSubmit(form, async (signal) => {
    hideAnswers(view);
    const input = form.upper.value;
    const pattern = form.pattern.value.replace(/\s/g, "");
    const request = { model, inputs: [input], nbest: 5, pattern: pattern || null, strict_tones: form.strict.checked };
    const { results } = await ask("predict", request, signal);
    const isFixed = (place) => !"?？".includes([...pattern][place] ?? "?");
    const show = async (output, signal) => {
      const lines = await ask("explain", { model, input, output }, signal);
      view.querySelector("table").replaceChildren(
        row("", "tones", lines.source_tones),
        row("上联", "upper", lines.source),
        row("下联", "lower", lines.target, isFixed),
        row("", "tones", lines.target_tones),
      );
    };
    await offer(view, results[0], show, signal);
  });
}
