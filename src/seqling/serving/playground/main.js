import chars from "./chars.js";
import { cancel, element, latest } from "./common.js";
import couplets from "./couplets.js";
import pairs from "./pairs.js";
import words from "./words.js";

const VIEWS = { pairs, couplets, words, chars };
const chooser = document.querySelector("#model");
const view = document.querySelector("#view");

function open(model) {
  cancel();
  document.querySelector("#problem").textContent = "";
  view.replaceChildren(document.querySelector(`template#${model.job}`).content.cloneNode(true));
  VIEWS[model.job](view, model);
}

latest(async () => {
  const { models } = await (await fetch("models")).json();
  chooser.append(...models.map(({ name, job }) => element("option", { value: name }, `${name} (${job})`)));
  chooser.addEventListener("change", () => open(models[chooser.selectedIndex]));
  open(models[0]);
  view.querySelector("input, textarea").focus();
});
