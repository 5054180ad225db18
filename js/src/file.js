// An export's bytes -> its metadata, and sessions for the graphs in it.
import * as ort from "onnxruntime-web/wasm";
import { SeqlingError } from "./errors.js";
import { parseMetadata } from "./schema.js";
import { fromBase64, kept, sum } from "./text.js";

// Field numbers of onnx.proto. ONNX Runtime Web does not show a model's metadata.
const [GRAPH, METADATA, CONSTANT] = [7, 14, 5];
const VERSION = 1;
// A step is too small to share out, and threads need headers that a static host may not send.
ort.env.wasm.numThreads ??= 1;

/**
 * The fields of a protobuf message that have this number and hold bytes.
 * @param {Uint8Array} message
 * @param {number} number
 */
function fields(message, number) {
  let at = 0;
  const varint = () => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      value += (message[at] & 127) * scale;
      if (!(message[at++] & 128)) return value;
    }
  };
  const found = [];
  while (at < message.length) {
    const [start, tag, size] = [at, varint(), varint()];
    if (tag % 8 !== 2) continue;
    const content = message.subarray(at, (at += size));
    if (tag >> 3 === number) found.push({ content, whole: message.subarray(start, at) });
  }
  return at === message.length ? found : [];
}

/** @type {(value: number) => number[]} */
const varintOf = (value) =>
  value < 128 ? [value] : [128 | (value % 128), ...varintOf(value >>> 7)];

/** @type {(rows: number[][], width?: number) => ort.Tensor} */
export function ids(rows, width = Math.max(...rows.map((row) => row.length))) {
  const data = new BigInt64Array(rows.length * width);
  rows.forEach((row, n) => data.set(row.map(BigInt), n * width));
  return new ort.Tensor("int64", data, [rows.length, width]);
}

/** @type {(type: "int64" | "float32" | "bool", values: number[], shape?: number[]) => ort.Tensor} */
export function tensor(type, values, shape = []) {
  if (type === "int64") return new ort.Tensor(type, BigInt64Array.from(values, BigInt), shape);
  if (type === "bool") return new ort.Tensor(type, Uint8Array.from(values), shape);
  return new ort.Tensor(type, Float32Array.from(values), shape);
}

/** The rows along a tensor's last axis. @param {ort.Tensor} found */
export function rowsOf(found) {
  const values = Array.from(/** @type {Float32Array} */ (found.data), Number);
  const width = found.dims[found.dims.length - 1];
  return Array.from({ length: values.length / width }, (_, n) =>
    values.slice(n * width, (n + 1) * width),
  );
}

export class ExportFile {
  /** @type {Map<string, Promise<ort.InferenceSession>>} */
  #sessions = new Map();
  /** @type {Promise<unknown>} */
  #latest = Promise.resolve();
  #bytes;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
    const metadata = new Map(
      fields(bytes, METADATA).map(({ content }) => {
        const [key, value] = [1, 2].map((n) =>
          new TextDecoder().decode(fields(content, n)[0]?.content),
        );
        return [key, value];
      }),
    );
    const [facts, library] = [metadata.get("seqling"), metadata.get("seqling.library")];
    if (!facts) {
      throw new SeqlingError(
        "This is not a whole export. Give the file that `seqling export` wrote.",
      );
    }
    const tables = JSON.parse(library ?? "{}");
    if (tables.version !== VERSION) {
      throw new SeqlingError(
        "This export is from another version of seqling. Export the model again.",
      );
    }
    /** @type {any} Each job knows its own kind. */
    this.metadata = parseMetadata({ ...JSON.parse(facts), ...tables });
  }

  /** @param {string} name One of the programs, or "" for the file's own graph. */
  session(name) {
    const options = /** @type {const} */ ({ logSeverityLevel: 3, executionProviders: ["wasm"] });
    return kept(this.#sessions, name, () =>
      ort.InferenceSession.create(name ? this.#program(name) : this.#bytes, options),
    );
  }

  /** A second graph field merges into the first, which gives it the weights. @param {string} name */
  #program(name) {
    const constants = fields(fields(this.#bytes, GRAPH)[0].content, CONSTANT).map(
      (own) => own.whole,
    );
    const size = sum(constants.map((own) => own.length));
    const parts = [
      fromBase64(this.metadata.programs[name]),
      [8 * GRAPH + 2, ...varintOf(size)],
      ...constants,
    ];
    const joined = new Uint8Array(parts[0].length + parts[1].length + size);
    parts.reduce((at, part) => (joined.set(part, at), at + part.length), 0);
    return joined;
  }

  /**
   * Calls take turns, as ONNX Runtime requires.
   * @param {string} name
   * @param {Record<string, ort.Tensor>} feed
   */
  run(name, feed) {
    const done = this.#latest.then(async () => (await this.session(name)).run(feed));
    this.#latest = done.catch(() => {});
    return done;
  }

  async release() {
    await this.#latest;
    for (const session of this.#sessions.values()) await (await session).release();
    this.#sessions.clear();
  }
}
