import { SeqlingError, string } from "./errors.js";
import { sum } from "./text.js";

/** @import { Metadata } from "./schema.js" */
/** @import { ExportFile } from "./file.js" */
/** @import { Score } from "./index.js" */

/**
 * One input gives one result, and a list a list.
 * @template Result
 * @param {string | string[]} inputs
 * @param {(texts: string[]) => Promise<Result[]>} work
 */
export async function oneOrEach(inputs, work) {
  return Array.isArray(inputs) ? work(inputs.map(string)) : (await work([string(inputs)]))[0];
}

/** @template {Metadata} JobMetadata */
export class Model {
  /**
   * @param {ExportFile} file
   * @param {string} program The one that nearly every call needs.
   * @param {string[]} methods
   */
  constructor(file, program, methods) {
    /** @type {JobMetadata} */
    this.metadata = file.metadata;
    this.file = file;
    this.job = this.metadata.job;
    this.description = this.metadata.description;
    this.open = () => file.session(program);
    this.release = () => file.release();
    for (const name of ["predict", "explain", "suggest", "personal", "generate", "stream"]) {
      const refuse = () => {
        const known = methods.join(", ");
        throw new SeqlingError(`A ${this.job} model has no ${name}. Use ${known} or score.`);
      };
      const isAsync = name !== "personal" && name !== "stream";
      if (!(name in this)) Object.assign(this, { [name]: isAsync ? async () => refuse() : refuse });
    }
  }

  /** @param {string | string[]} inputs */
  score(inputs) {
    return oneOrEach(inputs, async (texts) => {
      const scores = [];
      for (const input of texts) scores.push({ input, ...(await this.scoreText(input)) });
      return scores;
    });
  }

  /** @type {(text: string) => Promise<Total>} */
  scoreText(text) {
    throw new TypeError(`Each job scores ${text} in its own way.`);
  }
}

/** @typedef {Omit<Score, "input">} Total */

/** @type {(parts: Total[]) => Total} */
export const added = (parts) => ({
  log_prob: sum(parts.map((own) => own.log_prob)),
  tokens: sum(parts.map((own) => own.tokens)),
  unknown: parts.flatMap((own) => own.unknown),
});
