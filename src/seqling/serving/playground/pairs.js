import { ask, element, hideAnswers, offer, onSubmit } from "./common.js";

const END = "end";

// An accent is a symbol of its own, and needs something to sit on.
function visible(symbol) {
  return { " ": "␣", "\t": "⇥" }[symbol] ?? symbol.replace(/^\t/, "").replace(/^\p{M}/u, "◌$&");
}

function heading(scope, symbol) {
  const text = symbol === null ? element("small", {}, END) : visible(symbol);
  return element("th", { scope, className: scope === "col" && symbol?.length > 2 ? "upright" : "" }, text);
}

function shaded(share) {
  const cell = element("td", { title: `${Math.round(100 * share)}%` });
  cell.style.background = `color-mix(in srgb, var(--accent) ${4 + 96 * share}%, transparent)`;
  return cell;
}

function picture({ source, target, attention }) {
  const top = element("tr", {}, element("th"), ...[...source, null].map((s) => heading("col", s)));
  const rows = attention.map((shares, row) =>
    element("tr", {}, heading("row", target[row] ?? null), ...shares.map(shaded)),
  );
  return [top, ...rows];
}

export default function pairs(view, { name: model, source_units: units }) {
  const fields = units.map(() =>
    element("input", { dir: "auto", autocomplete: "off", autocapitalize: "off", spellcheck: false }),
  );
  const title = (index) => (units.length > 1 ? `Column ${index + 1} (${units[index]})` : "Input");
  view.querySelector(".columns").append(...fields.map((field, i) => element("label", {}, title(i), field)));

  onSubmit(view.querySelector("form"), async (signal) => {
    hideAnswers(view);
    const input = fields.map((field) => field.value).join("\t");
    const { results } = await ask("predict", { model, inputs: [input], nbest: 5 }, signal);
    view.querySelector(".answers").hidden = !results[0].outputs.length;
    const show = async (output, signal) => {
      const explained = await ask("explain", { model, input, output }, signal);
      if (explained.attention) view.querySelector("table").replaceChildren(...picture(explained));
      view.querySelector(".attention").hidden = !explained.attention;
    };
    await offer(view, results[0], show, signal);
  });
}
