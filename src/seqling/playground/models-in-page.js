// The model of a page from `export --page`, which runs in the browser.
import { load } from "seqling";
import { find } from "./common.js";

/** @import { Served } from "./served.js" */

const TURN_MS = 30;

/** @returns {Promise<Served[]>} */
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
        let paused = performance.now();
        for await (const piece of model.stream(prompt, options)) {
          if (performance.now() - paused > TURN_MS) {
            await new Promise((resolve) => setTimeout(resolve)); // To draw, and to hear Stop.
            paused = performance.now();
          }
          signal.throwIfAborted();
          yield piece;
        }
      },
    },
  ];
}
