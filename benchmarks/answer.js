const LAYER_PREFIX = "layer.";

/**
 * Answer the cases of parity.py, and return each result with its time in milliseconds. A case whose
 * name starts with "layer." calls a personal layer, and any other calls the model.
 */
export async function answer(model, cases) {
  let layer = model.job === "words" ? model.personal() : null;
  const timedResults = [];
  for (const [name, input, options] of cases) {
    const receiver = name.startsWith(LAYER_PREFIX) ? layer : model;
    const method = name.replace(LAYER_PREFIX, "");
    const texts = [input].flat(); // `explain` takes two.
    const started = performance.now();
    let result = null;
    try {
      if (method === "reopen") layer = model.personal(layer.save());
      else result = (await receiver[method](...texts, options)) ?? null;
    } catch (error) {
      if (error.name !== "SeqlingError") throw error;
      result = "refused";
    }
    timedResults.push([result, performance.now() - started]);
  }
  return timedResults;
}
