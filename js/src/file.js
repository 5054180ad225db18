// Reads an export's metadata, and runs the graphs in it.
import * as ort from "onnxruntime-web/wasm";
import { SeqlingError } from "./errors.js";
import { appendField, readFields } from "./protobuf.js";
import { parseMetadata } from "./schema.js";
import { fromBase64, getOrCreate } from "./text.js";

/** The name by which to run the file's own graph, as opposed to a program in its metadata. */
export const MAIN_GRAPH = "";

// Version 2 is only for a couplets export that has a lexicon.
const LIBRARY_VERSIONS = [1, 2];
// Field numbers of onnx.proto. ONNX Runtime Web does not show a model's metadata.
const MODEL_GRAPH = 7;
const MODEL_METADATA = 14;
const GRAPH_INITIALIZER = 5;
const ENTRY_KEY = 1;
const ENTRY_VALUE = 2;

// A step is too small to share out, and threads need headers that a static host may not send.
ort.env.wasm.numThreads ??= 1;

/** @param {Uint8Array} message @param {number} fieldNumber */
function readString(message, fieldNumber) {
  const [field] = readFields(message, fieldNumber);
  return new TextDecoder().decode(field?.content);
}

/**
 * Return an export's two metadata entries, merged and checked.
 * @param {Uint8Array} bytes
 */
function readMetadata(bytes) {
  /** @type {Map<string, string>} */
  const entries = new Map();
  for (const { content } of readFields(bytes, MODEL_METADATA)) {
    entries.set(readString(content, ENTRY_KEY), readString(content, ENTRY_VALUE));
  }
  const mainEntry = entries.get("seqling");
  if (!mainEntry) {
    throw new SeqlingError(
      "This is not a whole export. Give the file that `seqling export` wrote.",
    );
  }
  const library = JSON.parse(entries.get("seqling.library") ?? "{}");
  if (!LIBRARY_VERSIONS.includes(library.version)) {
    throw new SeqlingError(
      "This export is from another version of seqling. Export the model again.",
    );
  }
  return parseMetadata({ ...JSON.parse(mainEntry), ...library });
}

/** An export: its metadata, and an ONNX Runtime session for each graph that has been used. */
export class ExportFile {
  /** @type {Map<string, Promise<ort.InferenceSession>>} */
  #sessions = new Map();
  /** @type {Promise<unknown>} */
  #lastRun = Promise.resolve();
  #bytes;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
    this.metadata = readMetadata(bytes);
  }

  /**
   * Return the session of a graph, which is created on first use.
   * @param {string} name One of the programs, or MAIN_GRAPH.
   */
  session(name) {
    const options = /** @type {const} */ ({ logSeverityLevel: 3, executionProviders: ["wasm"] });
    return getOrCreate(this.#sessions, name, () => {
      const model = name === MAIN_GRAPH ? this.#bytes : this.#programWithWeights(name);
      return ort.InferenceSession.create(model, options);
    });
  }

  /** @param {string} name */
  #programWithWeights(name) {
    const programs = /** @type {Record<string, string>} */ (this.metadata.programs);
    const [mainGraph] = readFields(this.#bytes, MODEL_GRAPH);
    const weights = readFields(mainGraph.content, GRAPH_INITIALIZER).map((field) => field.encoded);
    // Protobuf merges a second graph field into the first, which gives the program the weights.
    return appendField(fromBase64(programs[name]), MODEL_GRAPH, weights);
  }

  /**
   * Run a graph, and return its outputs by name. Calls take turns, as ONNX Runtime requires.
   * @param {string} name
   * @param {Record<string, ort.Tensor>} inputs
   */
  run(name, inputs) {
    const outputs = this.#lastRun.then(async () => (await this.session(name)).run(inputs));
    // The caller hears of a failure. The next call must still get its turn.
    this.#lastRun = outputs.catch(() => {});
    return outputs;
  }

  /** Free every session, once the calls under way are over. */
  async release() {
    await this.#lastRun;
    for (const session of this.#sessions.values()) await (await session).release();
    this.#sessions.clear();
  }
}
