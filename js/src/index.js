import { CharsModel } from "./chars.js";
import { CoupletsModel } from "./couplets/model.js";
import { SeqlingError } from "./errors.js";
import { ExportFile } from "./file.js";
import { PairsModel } from "./pairs/model.js";
import { WordsModel } from "./words/model.js";

export { SeqlingError };

const JOBS = { pairs: PairsModel, couplets: CoupletsModel, words: WordsModel, chars: CharsModel };

/** @param {string | URL | ArrayBuffer | Uint8Array | Blob} source */
export async function load(source) {
  const file = new ExportFile(await bytesOf(source));
  const model = new JOBS[/** @type {keyof typeof JOBS} */ (file.metadata.job)](file);
  await model.open();
  return model;
}

/** @param {string | URL | ArrayBuffer | Uint8Array | Blob} source */
async function bytesOf(source) {
  if (source instanceof Uint8Array) return source;
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  if (typeof source !== "string" && !(source instanceof URL)) {
    throw new SeqlingError("Give load the URL of an export, or its bytes.");
  }
  if (globalThis.process?.versions?.node && !/^(https?|data|blob):/.test(String(source))) {
    const name = "node:fs/promises"; // Not a literal, so that a bundler for the web leaves it alone.
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
    return readFile(String(source).startsWith("file:") ? new URL(source) : source);
  }
  const response = await fetch(source);
  if (!response.ok) throw new SeqlingError(`Cannot fetch ${source}: status ${response.status}.`);
  return new Uint8Array(await response.arrayBuffer());
}
