import chars from "./chars.js";
import { cancel, element, find, latest } from "./common.js";
import couplets from "./couplets.js";
import { openModels } from "./models.js";
import pairs from "./pairs.js";
import words from "./words.js";

/** @import { Served } from "./served.js" */

const VIEWS = { pairs, couplets, words, chars };
const chooser = find(document, "select");
/** @type {Map<Served, HTMLElement>} Each keeps its text while another is shown. */
const views = new Map();

/** @param {Served} model */
function open(model) {
  cancel();
  find(document, "#problem").textContent = "";
  let view = views.get(model);
  if (!view) {
    const template = /** @type {HTMLTemplateElement} */ (find(document, `template#${model.job}`));
    views.set(model, (view = element("div", {}, template.content.cloneNode(true))));
    VIEWS[model.job](view, model);
  }
  find(document, "#view").replaceChildren(view);
  view.dispatchEvent(new Event("shown"));
}

latest(async () => {
  const models = await openModels();
  chooser.append(
    ...models.map(({ name, job }) => element("option", { value: name }, `${name} (${job})`)),
  );
  chooser.addEventListener("change", () => open(models[chooser.selectedIndex]));
  open(models[0]);
  find(document, "#view :is(input, textarea)").focus();
});
