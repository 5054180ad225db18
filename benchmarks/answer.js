/** Answer the cases of parity.py, each with its time in milliseconds. */
export async function answer(model, cases) {
  let layer = model.job === "words" ? model.personal() : null;
  const found = [];
  for (const [name, text, options] of cases) {
    const [owner, method] = name.startsWith("layer.") ? [layer, name.slice(6)] : [model, name];
    const started = performance.now();
    let result = null;
    try {
      if (method === "reopen") layer = model.personal(layer.save());
      else result = (await owner[method](...[text].flat(), options)) ?? null;
    } catch (error) {
      if (error.name !== "SeqlingError") throw error;
      result = "refused";
    }
    found.push([result, performance.now() - started]);
  }
  return found;
}
