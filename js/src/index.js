// The package's entry point. index.d.ts declares what users may rely on.
import { CharsModel } from "./chars.js";
import { CoupletsModel } from "./couplets/model.js";
import { SeqlingError } from "./errors.js";
import { ExportFile } from "./file.js";
import { PairsModel } from "./pairs/model.js";
import { TagsModel } from "./tags/model.js";
import { WordsModel } from "./words/model.js";

export { SeqlingError };

/** @typedef {string | URL | ArrayBuffer | Uint8Array | Blob} ExportSource */

const MODEL_CLASSES = {
  pairs: PairsModel,
  couplets: CoupletsModel,
  words: WordsModel,
  chars: CharsModel,
  tags: TagsModel,
};

/**
 * Open a file that `seqling export` wrote, and return a model that is ready to answer.
 * @param {ExportSource} source
 */
export async function load(source) {
  const file = new ExportFile(await readBytes(source));
  const model = new MODEL_CLASSES[file.metadata.job](file);
  await model.open();
  return model;
}

/** @param {ExportSource} source */
async function readBytes(source) {
  if (source instanceof Uint8Array) return source;
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  if (typeof source !== "string" && !(source instanceof URL)) {
    throw new SeqlingError("Give load the URL of an export, or its bytes.");
  }
  const isInNode = globalThis.process?.versions?.node;
  const canBeFetched = /^(https?|data|blob):/.test(String(source));
  if (isInNode && !canBeFetched) {
    // The name is not a literal in the import, so that a bundler for the web leaves it alone.
    const moduleName = "node:fs/promises";
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ moduleName);
    return readFile(String(source).startsWith("file:") ? new URL(source) : source);
  }
  const response = await fetch(source);
  if (!response.ok) throw new SeqlingError(`Cannot fetch ${source}: status ${response.status}.`);
  return new Uint8Array(await response.arrayBuffer());
}
