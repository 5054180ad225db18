// What the models of all the jobs share.
import { checkString, SeqlingError } from "./errors.js";
import { sum } from "./text.js";

/** @import { ExportFile } from "./file.js" */
/** @import { Score } from "./index.js" */
/** @import { Metadata } from "./schema.js" */
/** @typedef {Omit<Score, "input">} TextScore */

// The methods that only some jobs have.
const ASYNC_METHODS = ["predict", "explain", "suggest", "generate"];
const SYNC_METHODS = ["splice", "personal", "stream"];

/**
 * Answer one input with one result, or a list of inputs with a list.
 * @template Result
 * @param {string | string[]} inputs
 * @param {(texts: string[]) => Promise<Result[]>} answerAll
 */
export async function answerOneOrMany(inputs, answerAll) {
  if (Array.isArray(inputs)) return answerAll(inputs.map(checkString));
  const [result] = await answerAll([checkString(inputs)]);
  return result;
}

/**
 * Return the score of a text from the scores of its parts.
 * @param {TextScore[]} parts
 * @returns {TextScore}
 */
export function sumScores(parts) {
  return {
    log_prob: sum(parts.map((part) => part.log_prob)),
    tokens: sum(parts.map((part) => part.tokens)),
    unknown: parts.flatMap((part) => part.unknown),
  };
}

/**
 * The base of every job's model: it can score text, and it refuses the methods of other jobs.
 * @template {Metadata} JobMetadata
 */
export class Model {
  #mainGraph;

  /**
   * @param {ExportFile} file
   * @param {string} mainGraph The graph that nearly every call needs.
   * @param {string[]} methods This job's methods besides `score`, to name in an error.
   */
  constructor(file, mainGraph, methods) {
    this.file = file;
    /** @type {JobMetadata} `load` chose the class by the job that the metadata names. */
    this.metadata = /** @type {any} */ (file.metadata);
    this.job = this.metadata.job;
    this.description = this.metadata.description;
    this.#mainGraph = mainGraph;
    this.#refuseMissingMethods(methods);
  }

  /** @param {string[]} methods */
  #refuseMissingMethods(methods) {
    for (const name of [...ASYNC_METHODS, ...SYNC_METHODS]) {
      if (name in this) continue;
      const refuse = () => {
        const choices = methods.join(", ");
        throw new SeqlingError(`A ${this.job} model has no ${name}. Use ${choices} or score.`);
      };
      const method = ASYNC_METHODS.includes(name) ? async () => refuse() : refuse;
      Object.assign(this, { [name]: method });
    }
  }

  /** Compile the graph that nearly every call needs, so that the first answer does not wait. */
  async open() {
    await this.file.session(this.#mainGraph);
  }

  /** Free the memory that the model holds. This is bound, so it can be passed as a callback. */
  release = () => this.file.release();

  /**
   * Return the log-probability of a text, or of each in a list.
   * @param {string | string[]} inputs
   */
  score(inputs) {
    return answerOneOrMany(inputs, async (texts) => {
      const scores = [];
      for (const input of texts) scores.push({ input, ...(await this.scoreText(input)) });
      return scores;
    });
  }

  /**
   * Return the score of one text. Every job overrides this.
   * @param {string} text
   * @returns {Promise<TextScore>}
   */
  scoreText(text) {
    throw new TypeError(`A subclass must implement scoreText, to score ${text}.`);
  }
}
