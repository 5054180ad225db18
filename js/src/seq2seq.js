// What pairs and couplets models share: the lexicon, scoring a pair, and the shape of an answer.
import { checkLength, SeqlingError, wholeNumber } from "./errors.js";
import { Model, sumScores } from "./model.js";
import { rowsOf, tensor } from "./tensors.js";
import { casefold, characterCount, strip, sum } from "./text.js";
import { END, Vocabulary } from "./vocabulary.js";

/** @import { ExportFile } from "./file.js" */
/** @import { Output, Prediction } from "./index.js" */
/** @import { TextScore } from "./model.js" */
/** @import { Seq2SeqMetadata } from "./schema.js" */
/**
 * The outputs for one source, best first, and the source's unknown symbols.
 * @typedef {{outputs: Output[], unknown: string[]}} Answer
 */

/** How many times the longest source a scored target may be. */
const LONGEST_TARGET_RATIO = 100;

/**
 * Return an output, with the usual value in every field that `overrides` lacks.
 * @param {string} text
 * @param {number} logProb
 * @param {Partial<Output>} overrides
 * @returns {Output}
 */
export function createOutput(text, logProb, overrides) {
  return {
    text,
    log_prob: logProb,
    truncated: false,
    from_lexicon: false,
    confidence: 1,
    too_long: false,
    ...overrides,
  };
}

/**
 * Return what `predict` gives for an input, with each unknown symbol named once.
 * @param {string} input
 * @param {Output[]} outputs
 * @param {string[]} unknown
 * @returns {Prediction}
 */
export function createPrediction(input, outputs, unknown) {
  return { input, outputs, unknown: [...new Set(unknown)], words: [] };
}

/**
 * An encoder-decoder model, with a lexicon in front of its network.
 * @template {Seq2SeqMetadata} JobMetadata
 * @extends {Model<JobMetadata>}
 */
export class Seq2SeqModel extends Model {
  /** @param {ExportFile} file @param {string} searchProgram */
  constructor(file, searchProgram) {
    super(file, searchProgram, ["predict", "explain"]);
    this.sourceVocabulary = new Vocabulary(this.metadata.source_symbols);
    this.targetVocabulary = new Vocabulary(this.metadata.target_symbols);
    this.answersByKey = this.metadata.lexicon;
    const beamRule = wholeNumber(1, this.metadata.limits.BEAM);
    this.searchRules = { beam: beamRule, nbest: beamRule };
  }

  /**
   * Throw if searching this source with so wide a beam would take too long.
   * @param {string} source
   * @param {number} beamSize
   */
  checkSearchSize(source, beamSize) {
    const { PAIR_CHARACTERS, SEARCHED } = this.metadata.limits;
    // A longer source is searched in chunks.
    const length = Math.min(characterCount(source), PAIR_CHARACTERS);
    if (beamSize * length <= SEARCHED) return;
    const limit = SEARCHED.toLocaleString("en");
    throw new SeqlingError(
      `This input's length times the beam is past the limit of ${limit}. Lower beam or nbest.`,
    );
  }

  /**
   * Return the standard spelling of a source, by which the lexicon lists it. Every job overrides
   * this.
   * @param {string} source
   * @returns {string}
   */
  normalizeSource(source) {
    throw new TypeError(`A subclass must implement normalizeSource, to read ${source}.`);
  }

  /**
   * Return the lexicon's answers to a source, which may be none.
   * @param {string} source
   */
  lookUp(source) {
    const spelling = this.normalizeSource(source).replaceAll("’", "'");
    const key = this.lexiconKey(this.metadata.lexicon_ignores_case ? casefold(spelling) : spelling);
    return this.answersByKey.get(key) ?? [];
  }

  /**
   * Return the key by which a source is looked up, given its standard spelling.
   * @param {string} spelling
   */
  lexiconKey(spelling) {
    return spelling;
  }

  /**
   * Return the lexicon's first answers to a source, each with the network's log-probability, or
   * null if the source is not listed.
   * @param {string} source
   * @param {number} nbest
   * @returns {Promise<Answer | null>}
   */
  async answerFromLexicon(source, nbest) {
    const outputs = [];
    for (const text of this.lookUp(source).slice(0, nbest)) {
      const score = await this.scorePair(source, text);
      outputs.push(createOutput(text, score.log_prob, { from_lexicon: true }));
    }
    return outputs.length ? { outputs, unknown: [] } : null;
  }

  /**
   * Run the decoder over these tokens with teacher forcing. Return each token's log-probability as
   * `log_probs`, and the attention weights as `shares` if the network has them.
   * @param {number[]} sourceIds
   * @param {number[]} tokens
   */
  teacherForce(sourceIds, tokens) {
    const column = (/** @type {number[]} */ ids) =>
      tensor("int64", [...ids, END], [ids.length + 1, 1]);
    return this.file.run("score", { source: column(sourceIds), targets: column(tokens) });
  }

  /**
   * Return the log-probability that the decoder writes these tokens and then END.
   * @param {number[]} sourceIds
   * @param {number[]} tokens
   */
  async logProb(sourceIds, tokens) {
    const outputs = await this.teacherForce(sourceIds, tokens);
    return sum(rowsOf(outputs.log_probs).flat());
  }

  /**
   * Return the score of a source, a tab and a target.
   * @param {string} text
   */
  async scoreText(text) {
    if (!strip(text)) return sumScores([]);
    const lastTab = text.lastIndexOf("\t");
    if (lastTab < 0)
      throw new SeqlingError("Found no tab. Write the source, a tab, then the target.");
    const source = text.slice(0, lastTab);
    const target = strip(text.slice(lastTab + 1));
    if (!strip(source)) throw new SeqlingError("The source is empty. Write it before the tab.");
    checkLength(target, LONGEST_TARGET_RATIO * this.metadata.most_characters);
    return this.scorePair(source, target);
  }

  /**
   * Return the score of a target, given its source. Every job overrides this.
   * @param {string} source
   * @param {string} target
   * @returns {Promise<TextScore>}
   */
  scorePair(source, target) {
    throw new TypeError(`A subclass must implement scorePair, to score ${source} and ${target}.`);
  }
}
