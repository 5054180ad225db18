// Starts the playground: lists the models, and shows the view of the one that is chosen.
import { setUpChars } from "./chars.js";
import { cancelTask, element, find, startTask } from "./common.js";
import { setUpCouplets } from "./couplets.js";
import { openModels } from "./models.js";
import { setUpPairs } from "./pairs.js";
import { setUpTags } from "./tags.js";
import { setUpWords } from "./words.js";

/** @import { ServedModel } from "./served.js" */

const SET_UP_BY_JOB = {
  pairs: setUpPairs,
  couplets: setUpCouplets,
  words: setUpWords,
  chars: setUpChars,
  tags: setUpTags,
};
/** @type {Map<ServedModel, HTMLElement>} A view keeps its text while another is shown. */
const views = new Map();

/** @param {ServedModel} model */
function showModel(model) {
  cancelTask();
  find(document, "#problem").textContent = "";
  let view = views.get(model);
  if (!view) {
    const template = /** @type {HTMLTemplateElement} */ (find(document, `template#${model.job}`));
    view = element("div", {}, template.content.cloneNode(true));
    views.set(model, view);
    SET_UP_BY_JOB[model.job](view, model);
  }
  find(document, "#view").replaceChildren(view);
  view.dispatchEvent(new Event("shown"));
}

startTask(async () => {
  const chooser = find(document, "select");
  const models = await openModels();
  for (const { name, job } of models)
    chooser.append(element("option", { value: name }, `${name} (${job})`));
  chooser.addEventListener("change", () => showModel(models[chooser.selectedIndex]));
  showModel(models[0]);
  find(document, "#view :is(input, textarea)").focus();
});
