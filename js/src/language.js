// What chars and words models share: reading tokens, scoring them, and sampling the next.
import { checkOptions, checkString, wholeNumber } from "./errors.js";
import { MAIN_GRAPH } from "./file.js";
import { Model } from "./model.js";
import { seededRandom } from "./random.js";
import { paddedIds, tensor } from "./tensors.js";
import { END, UNKNOWN, Vocabulary } from "./vocabulary.js";

/** @import { Tensor } from "onnxruntime-web" */
/** @import { OptionRule } from "./errors.js" */
/** @import { ExportFile } from "./file.js" */
/** @import { GenerateOptions, Piece } from "./index.js" */
/** @import { TextScore } from "./model.js" */
/** @import { LanguageMetadata } from "./schema.js" */
/**
 * Where the network stands after some tokens.
 * @typedef {object} Step
 * @property {Float32Array} logProbs Of the next token, by id.
 * @property {Record<string, Tensor>} state
 */
/**
 * Checked options, with a function that picks the next token as they ask.
 * @typedef {GenerateOptions & {count: number, isGreedy: boolean, pickToken: PickToken}} Sampling
 */
/** @typedef {(logProbs: Float32Array) => number} PickToken */

/** @type {Record<string, OptionRule>} */
const GENERATE_RULES = {
  length: wholeNumber(1),
  count: wholeNumber(1),
  top_k: wholeNumber(1),
  seed: wholeNumber(0),
  temperature: {
    expected: "a number, at least 0",
    accepts: (value) => Number.isFinite(value) && value >= 0,
  },
  top_p: {
    expected: "a number, above 0 and at most 1",
    accepts: (value) => Number.isFinite(value) && value > 0 && value <= 1,
  },
};

/** @param {Float32Array} logProbs */
function argmax(logProbs) {
  return logProbs.reduce((best, logProb, id) => (logProb > logProbs[best] ? id : best), 0);
}

/**
 * Sample a token, with temperature, top-k and nucleus sampling (Holtzman et al. 2020).
 * @param {Float32Array} logProbs
 * @param {GenerateOptions} options
 * @param {number} uniform A random number in [0, 1).
 */
function sampleToken(logProbs, { temperature = 1, top_k: topK, top_p: topP = 1 }, uniform) {
  const highest = logProbs[argmax(logProbs)];
  const ids = [...logProbs.keys()];
  if (topK || topP < 1) ids.sort((a, b) => logProbs[b] - logProbs[a] || a - b);
  let total = 0;
  const runningTotals = ids.slice(0, topK).map((id) => {
    total += Math.exp((logProbs[id] - highest) / temperature);
    return total;
  });
  const nucleusTotal = runningTotals.find((running) => running >= topP * total) ?? total;
  return ids[runningTotals.findIndex((running) => running > uniform * nucleusTotal)];
}

/**
 * A model that predicts the next token from those before it.
 * @template {LanguageMetadata} JobMetadata
 * @extends {Model<JobMetadata>}
 */
export class LanguageModel extends Model {
  #generateRules;

  /**
   * @param {ExportFile} file
   * @param {string[]} extraMethods The job's methods besides those of this class.
   * @param {Record<string, OptionRule>} extraRules The job's further options of `generate`.
   */
  constructor(file, extraMethods, extraRules) {
    super(file, MAIN_GRAPH, [...extraMethods, "generate", "stream"]);
    this.vocabulary = new Vocabulary(this.metadata.target_symbols);
    this.#generateRules = { ...GENERATE_RULES, ...extraRules };
  }

  #startState() {
    /** @type {Step["state"]} */
    const state = {};
    for (const [name, { type, width }] of this.metadata.state) {
      state[name] = tensor(type, Array(width).fill(0), [1, width]);
    }
    return state;
  }

  /**
   * Run the network over some ids, from an earlier step or else from the start of a text.
   * @param {number[]} ids
   * @param {Step} [previous]
   * @returns {Promise<Step>}
   */
  async read(ids, previous) {
    const outputs = await this.file.run(MAIN_GRAPH, {
      tokens: paddedIds([previous ? ids : [END, ...ids]]),
      ...(previous?.state ?? this.#startState()),
    });
    /** @type {Step["state"]} */
    const state = {};
    for (const name of this.metadata.state.keys()) state[name] = outputs[`next_${name}`];
    return { logProbs: /** @type {Float32Array} */ (outputs.log_probs.data), state };
  }

  /**
   * Return the score of a sequence of symbols.
   * @param {string[]} symbols
   * @param {number[]} ids One for each symbol.
   * @param {boolean} scoresEnd Whether the END after them counts too.
   * @returns {Promise<TextScore>}
   */
  async scoreSymbols(symbols, ids, scoresEnd) {
    const targets = scoresEnd ? [...ids, END] : ids;
    /** @type {Step | undefined} */
    let step;
    let logProb = 0;
    for (const [i, id] of targets.entries()) {
      step = await this.read(i > 0 ? [targets[i - 1]] : [], step);
      // UNKNOWN stands for all unseen symbols, so one of them gets only a share of it.
      const unseenCost = id === UNKNOWN ? this.metadata.unseen_cost : 0;
      logProb += step.logProbs[id] - unseenCost;
    }
    const unknown = symbols.filter((_, i) => ids[i] === UNKNOWN);
    return { log_prob: logProb, tokens: targets.length, unknown };
  }

  /**
   * Return an async iterator over the pieces of a prompt's continuations, as they are made.
   * @param {GenerateOptions} options
   */
  stream(prompt = "", options = {}) {
    const checked = checkOptions(options, this.#generateRules);
    const { seed, temperature = 1, top_k: topK } = checked;
    const random = seed === undefined ? Math.random : seededRandom(seed);
    const isGreedy = temperature < this.metadata.sampling.GREEDY_BELOW || topK === 1;
    /** @type {PickToken} */
    const pickToken = isGreedy ? argmax : (logProbs) => sampleToken(logProbs, checked, random());
    return this.continuations(checkString(prompt), { count: 1, ...checked, isGreedy, pickToken });
  }

  /**
   * Continue a prompt, and return the text, or a list of texts if `count` is given.
   * @param {GenerateOptions} options
   */
  async generate(prompt = "", options = {}) {
    /** @type {string[]} */
    const continuations = [];
    for await (const { index, text } of this.stream(prompt, options)) {
      continuations[index] = (continuations[index] ?? "") + text;
    }
    const results = continuations.map((continuation) => ({
      text: prompt + continuation,
      continuation,
    }));
    return options?.count == null ? results[0] : results;
  }

  /**
   * Yield the pieces of each continuation in turn. Every job overrides this.
   * @param {string} prompt
   * @param {Sampling} sampling
   * @returns {AsyncIterable<Piece>}
   */
  continuations(prompt, sampling) {
    throw new TypeError(
      `A subclass must implement continuations, to write ${sampling.count} after ${prompt}.`,
    );
  }
}
