// The view of a chars model: text, or a list of items, that appears as it is generated.
import { cancelTask, element, find, onSubmit } from "./common.js";

/** @import { ServedModel } from "./served.js" */

const ITEM_COUNT = 20;
const TEXT_LENGTH = 1000;

/**
 * Connect a copy of the chars template to a model.
 * @param {HTMLElement} view
 * @param {ServedModel} model
 */
export function setUpChars(view, model) {
  const form = find(view, "form");
  const written = find(view, ".written");
  const hasItems = model.read_as === "items";
  // A cancelled run may end after the next one has begun, so Stop goes by a count.
  let activeRuns = 0;

  find(view, ".tick").hidden = !hasItems;
  form.temperature.addEventListener("input", () => {
    find(form, "output").value = form.temperature.value;
  });
  form.stop.addEventListener("click", cancelTask);

  function generateOptions() {
    const temperature = Number(form.temperature.value);
    if (!hasItems) return { temperature, length: TEXT_LENGTH };
    // At 0 there is only one item to be had, and it may well be a copy.
    if (temperature === 0) return { temperature, count: 1, allow_copies: true };
    return { temperature, count: ITEM_COUNT, allow_copies: form.copies.checked };
  }

  onSubmit(form, async (signal) => {
    const prompt = form.prompt.value;
    written.replaceChildren();
    activeRuns += 1;
    form.stop.disabled = false;
    try {
      let currentIndex = null;
      for await (const { index, text } of model.stream(prompt, generateOptions(), signal)) {
        if (index !== currentIndex) {
          if (currentIndex !== null) written.append("\n");
          written.append(element("b", {}, prompt));
          currentIndex = index;
        }
        written.append(text);
      }
    } finally {
      activeRuns -= 1;
      form.stop.disabled = activeRuns === 0;
    }
  });
}
