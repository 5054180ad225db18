// Opens the model of a page from `export --page`, which runs in the browser.
import { load } from "seqling";
import { find, yieldToBrowser } from "./common.js";

/** @import { ServedModel } from "./served.js" */

/** How long generating may go on before the page gets to draw, and to hear Stop. */
const MAX_BUSY_MS = 30;

/**
 * Load the page's one model, and return it in a list.
 * @returns {Promise<ServedModel[]>}
 */
export async function openModels() {
  find(document, "footer").append(
    "The model runs in your browser. Nothing that you type is sent anywhere.",
  );
  const model = await load("model.onnx");
  return [
    {
      ...model.description,
      name: document.title,
      job: model.job,
      predict: (inputs, options) => model.predict(inputs, options),
      explain: (input, output, options) => model.explain(input, output, options),
      suggest: (text) => model.suggest(text),
      async *stream(prompt, options, signal) {
        let busySince = performance.now();
        for await (const piece of model.stream(prompt, options)) {
          if (performance.now() - busySince > MAX_BUSY_MS) {
            await yieldToBrowser();
            busySince = performance.now();
          }
          signal.throwIfAborted();
          yield piece;
        }
      },
    },
  ];
}
