// Opens the server's models. A page from `export --page` has models-in-page.js instead.
import { element, find } from "./common.js";

/** @import { ServedModel } from "./served.js" */

/**
 * Post JSON and return the response, or throw the server's reason for refusing.
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} signal
 */
async function post(path, body, signal) {
  const headers = { "content-type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(body), signal };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const { error, field } = await response.json();
  // The name of a request's field means nothing to someone who uses the page.
  throw new Error(error.replace(`${field}: `, ""));
}

/**
 * Yield each line of a response as JSON, as soon as it has arrived.
 * @param {Response} response
 */
async function* jsonLines(response) {
  const body = /** @type {ReadableStream} */ (response.body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinishedLine + chunk.value).split("\n");
    unfinishedLine = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
}

/**
 * Return a model whose methods call the server.
 * @param {Pick<ServedModel, "name" | "job">} listing Its entry in the server's list of models.
 * @returns {ServedModel}
 */
function remoteModel(listing) {
  const model = listing.name;
  /** @type {(path: string, body: object, signal: AbortSignal) => Promise<any>} */
  const call = async (path, body, signal) => (await post(path, { model, ...body }, signal)).json();
  return {
    ...listing,
    async predict(inputs, options, signal) {
      const { results } = await call("predict", { inputs, ...options }, signal);
      return results;
    },
    explain(input, output, options, signal) {
      return call("explain", { input, output, ...options }, signal);
    },
    async suggest(text, signal) {
      const { suggestions } = await call("suggest", { text }, signal);
      return suggestions;
    },
    check(upper, lower, { tones }, signal) {
      return call("check", { upper, lower, tones }, signal);
    },
    async *stream(prompt, options, signal) {
      const response = await post("generate", { model, prompt, ...options }, signal);
      for await (const line of jsonLines(response)) {
        if (line.error) throw new Error(line.error);
        if (!line.done) yield line;
      }
    },
  };
}

/**
 * Return the models that the server has.
 * @returns {Promise<ServedModel[]>}
 */
export async function openModels() {
  find(document, "footer").append(
    element("a", { href: "openapi.json" }, "The API behind this page"),
  );
  const response = await fetch("models");
  const { models } = await response.json();
  return models.map(remoteModel);
}
