// What chars and words share: reading tokens, and drawing the next.
import { accept, string, whole } from "./errors.js";
import { ids, tensor } from "./file.js";
import { Model } from "./model.js";
import { seeded } from "./random.js";
import { END, UNKNOWN, Vocabulary } from "./text.js";

/** @import { Tensor } from "onnxruntime-web" */
/** @import { Rule } from "./errors.js" */
/** @import { LanguageMetadata } from "./schema.js" */
/** @import { ExportFile } from "./file.js" */
/** @import { GenerateOptions, Piece } from "./index.js" */
/** @typedef {{logProbs: Float32Array, state: Record<string, Tensor>}} Step */
/** @typedef {GenerateOptions & {count: number, isGreedy: boolean, draw: (logProbs: Float32Array) => number}} Sampling */

/** @type {Record<string, Rule>} */
const RULES = {
  ...{ length: whole(1), count: whole(1), top_k: whole(1), seed: whole(0) },
  temperature: ["a number, at least 0", (value) => Number.isFinite(value) && value >= 0],
  top_p: [
    "a number, above 0 and at most 1",
    (value) => Number.isFinite(value) && value > 0 && value <= 1,
  ],
};

const likeliest = (/** @type {Float32Array} */ logProbs) =>
  logProbs.reduce((best, own, id) => (own > logProbs[best] ? id : best), 0);

/** @param {Float32Array} logProbs @param {GenerateOptions} options @param {number} chance */
function drawn(logProbs, { temperature = 1, top_k: most, top_p: share = 1 }, chance) {
  const highest = logProbs[likeliest(logProbs)];
  const order = [...logProbs.keys()];
  if (most || share < 1) order.sort((a, b) => logProbs[b] - logProbs[a] || a - b);
  let total = 0;
  const totals = order
    .slice(0, most)
    .map((id) => (total += Math.exp((logProbs[id] - highest) / temperature)));
  const kept = totals[totals.findIndex((own) => own >= share * total)];
  return order[totals.findIndex((own) => own > chance * kept)];
}

/**
 * @template {LanguageMetadata} JobMetadata
 * @extends {Model<JobMetadata>}
 */
export class LanguageModel extends Model {
  /** @param {ExportFile} file @param {string[]} methods @param {Record<string, Rule>} rules Of `generate`. */
  constructor(file, methods, rules) {
    super(file, "", [...methods, "generate", "stream"]);
    this.vocabulary = new Vocabulary(this.metadata.target_symbols);
    this.rules = { ...RULES, ...rules };
  }

  /** @type {(tokens: number[], after?: Step) => Promise<Step>} */
  async read(tokens, after) {
    const forms = [...this.metadata.state];
    const state =
      after?.state ??
      Object.fromEntries(
        forms.map(([name, { type, width }]) => [
          name,
          tensor(type, Array(width).fill(0), [1, width]),
        ]),
      );
    const found = await this.file.run("", {
      tokens: ids([after ? tokens : [END, ...tokens]]),
      ...state,
    });
    return {
      logProbs: /** @type {Float32Array} */ (found.log_probs.data),
      state: Object.fromEntries(forms.map(([name]) => [name, found[`next_${name}`]])),
    };
  }

  /** @param {string[]} symbols @param {number[]} own Their ids. @param {boolean} isClosed By an END. */
  async total(symbols, own, isClosed) {
    const tokens = isClosed ? [...own, END] : own;
    let [step, total] = [/** @type {Step | undefined} */ (undefined), 0];
    for (const [at, token] of tokens.entries()) {
      step = await this.read(at ? [tokens[at - 1]] : [], step);
      total += step.logProbs[token] - (token === UNKNOWN ? this.metadata.unseen_cost : 0);
    }
    return {
      log_prob: total,
      tokens: tokens.length,
      unknown: symbols.filter((_, at) => own[at] === UNKNOWN),
    };
  }

  /** @param {GenerateOptions} options */
  stream(prompt = "", options = {}) {
    const given = accept(options, this.rules);
    const random = given.seed === undefined ? Math.random : seeded(given.seed);
    const isGreedy =
      (given.temperature ?? 1) < this.metadata.sampling.GREEDY_BELOW || given.top_k === 1;
    const draw = (/** @type {Float32Array} */ own) =>
      isGreedy ? likeliest(own) : drawn(own, given, random());
    return this.continuations(string(prompt), { count: 1, ...given, isGreedy, draw });
  }

  /** @param {GenerateOptions} options */
  async generate(prompt = "", options = {}) {
    /** @type {string[]} */
    const texts = [];
    for await (const { index, text } of this.stream(prompt, options))
      texts[index] = (texts[index] ?? "") + text;
    const found = texts.map((continuation) => ({ text: prompt + continuation, continuation }));
    return options?.count == null ? found[0] : found;
  }

  /** @type {(prompt: string, options: Sampling) => AsyncIterable<Piece>} */
  continuations(prompt, options) {
    throw new TypeError(`Each job writes ${options.count} texts after ${prompt} in its own way.`);
  }
}
