// What pairs and couplets share.
import { SeqlingError, whole, within } from "./errors.js";
import { rowsOf, tensor } from "./file.js";
import { Model, added } from "./model.js";
import { casefold, END, size, strip, sum, Vocabulary } from "./text.js";

/** @import { Seq2SeqMetadata } from "./schema.js" */
/** @import { ExportFile } from "./file.js" */
/** @import { Output, Prediction } from "./index.js" */
/** @import { Total } from "./model.js" */

/** @type {(text: string, log_prob: number, rest?: Partial<Output>) => Output} */
export const output = (text, log_prob, rest) => ({
  ...{ text, log_prob, truncated: false, from_lexicon: false, confidence: 1, too_long: false },
  ...rest,
});

/** @type {(input: string, outputs: Output[], unknown: string[]) => Prediction} */
export const prediction = (input, outputs, unknown) => ({
  input,
  outputs,
  unknown: [...new Set(unknown)],
  words: [],
});

/**
 * @template {Seq2SeqMetadata} JobMetadata
 * @extends {Model<JobMetadata>}
 */
export class Seq2SeqModel extends Model {
  /** @param {ExportFile} file @param {string} program */
  constructor(file, program) {
    super(file, program, ["predict", "explain"]);
    this.source = new Vocabulary(this.metadata.source_symbols);
    this.target = new Vocabulary(this.metadata.target_symbols);
    this.rules = {
      beam: whole(1, this.metadata.limits.BEAM),
      nbest: whole(1, this.metadata.limits.BEAM),
    };
  }

  /** @param {string} source @param {number} rows */
  checkWork(source, rows) {
    const { PAIR_CHARACTERS, SEARCHED } = this.metadata.limits;
    if (rows * Math.min(size(source), PAIR_CHARACTERS) <= SEARCHED) return;
    const limit = SEARCHED.toLocaleString("en");
    throw new SeqlingError(
      `Its length times the beam is past the limit of ${limit}. Lower beam or nbest.`,
    );
  }

  /** Return the one spelling of a source. @type {(source: string) => string} */
  tidy(source) {
    throw new TypeError(`Each job tidies ${source} in its own way.`);
  }

  /** Return the lexicon's answers to a source, which are none if it is not listed.
   * @param {string} source */
  lookUp(source) {
    const { lexicon, lexicon_ignores_case: ignoresCase } = this.metadata;
    const key = this.tidy(source).replaceAll("’", "'");
    return lexicon.get(ignoresCase ? casefold(key) : key) ?? [];
  }

  /** Return the lexicon's first answers to a source, each with the network's log-probability.
   * @param {string} source @param {number} nbest */
  async lexiconOutputs(source, nbest) {
    const outputs = [];
    for (const text of this.lookUp(source).slice(0, nbest)) {
      const { log_prob } = await this.scorePair(source, text);
      outputs.push(output(text, log_prob, { from_lexicon: true }));
    }
    return outputs;
  }

  /** Each token's log-probability, and any attention. @param {number[]} source @param {number[]} tokens */
  forced(source, tokens) {
    const column = (/** @type {number[]} */ ids) =>
      tensor("int64", [...ids, END], [ids.length + 1, 1]);
    return this.file.run("score", { source: column(source), targets: column(tokens) });
  }

  /** @param {number[]} source @param {number[]} tokens */
  async logProb(source, tokens) {
    return sum(rowsOf((await this.forced(source, tokens)).log_probs).flat());
  }

  /** @param {string} text */
  async scoreText(text) {
    if (!strip(text)) return added([]);
    const tab = text.lastIndexOf("\t");
    if (tab < 0) throw new SeqlingError("Found no tab. Write the source, a tab, then the target.");
    const [source, target] = [text.slice(0, tab), strip(text.slice(tab + 1))];
    if (!strip(source)) throw new SeqlingError("The source is empty. Write it before the tab.");
    return this.scorePair(source, within(target, 100 * this.metadata.most_characters));
  }

  /** @type {(source: string, target: string) => Promise<Total>} */
  scorePair(source, target) {
    throw new TypeError(`Each job scores ${source} and ${target} in its own way.`);
  }
}
