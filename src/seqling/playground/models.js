// The server's models. A page from `export --page` has models-in-page.js in this file's place.
import { element, find } from "./common.js";

/** @import { Served } from "./served.js" */

/** @param {string} path @param {object} body @param {AbortSignal} signal */
async function post(path, body, signal) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, signal };
  const response = await fetch(path, { ...request, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const { error, field } = await response.json();
  throw new Error(error.replace(`${field}: `, ""));
}

/** @param {Response} response */
async function* jsonLines(response) {
  const reader = /** @type {ReadableStream} */ (response.body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** @type {(entry: Pick<Served, "name" | "job">) => Served} */
function served(entry) {
  const model = entry.name;
  /** @type {(path: string, body: object, signal: AbortSignal) => Promise<any>} */
  const ask = async (path, body, signal) => (await post(path, { model, ...body }, signal)).json();
  return {
    ...entry,
    predict: async (inputs, options, signal) =>
      (await ask("predict", { inputs, ...options }, signal)).results,
    explain: (input, output, options, signal) =>
      ask("explain", { input, output, ...options }, signal),
    suggest: async (text, signal) => (await ask("suggest", { text }, signal)).suggestions,
    check: (upper, lower, { tones }, signal) => ask("check", { upper, lower, tones }, signal),
    async *stream(prompt, options, signal) {
      for await (const line of jsonLines(
        await post("generate", { model, prompt, ...options }, signal),
      )) {
        if (line.error) throw new Error(line.error);
        if (!line.done) yield line;
      }
    },
  };
}

/** @returns {Promise<Served[]>} */
export async function openModels() {
  find(document, "footer").append(
    element("a", { href: "openapi.json" }, "The API behind this page"),
  );
  return (await (await fetch("models")).json()).models.map(served);
}
