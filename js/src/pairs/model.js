// The pairs job: turns a source into a target, such as a spelling into its pronunciation.
//
// `predict` splits a line into words if the model takes single words, looks each source up in the
// lexicon, splits the others into chunks, searches those in batches, and joins the answers again.
import { checkLength, checkOptions, checkString, wholeNumber } from "../errors.js";
import { answerOneOrMany, sumScores } from "../model.js";
import { createOutput, createPrediction, Seq2SeqModel } from "../seq2seq.js";
import { paddedIds, rowsOf, tensor } from "../tensors.js";
import { characterCount, strip } from "../text.js";
import { END } from "../vocabulary.js";
import { SKIP, symbolsRead, ViterbiAligner } from "./alignment.js";
import { Chunker, combineOutputs, withOuterSpaces } from "./chunks.js";
import { Codec } from "./codec.js";
import { confidences } from "./confidence.js";
import { createWord, RunningText } from "./running-text.js";

/** @import { ExportFile } from "../file.js" */
/** @import { Explanation, Prediction, PredictOptions } from "../index.js" */
/** @import { PairsMetadata } from "../schema.js" */
/** @import { Answer } from "../seq2seq.js" */
/** @import { EncodedSource } from "./codec.js" */
/** @typedef {{beam: number, nbest: number, max_length: number}} SearchOptions */
/**
 * One finished path of the beam search.
 * @typedef {object} Hypothesis
 * @property {number[]} ids The target symbols that it wrote.
 * @property {number[]} tokens What the decoder chose: the same ids, or a transducer's actions.
 * @property {number} logProb By the network alone.
 * @property {number} score What the search ranks by, which includes the joint n-gram.
 * @property {boolean} truncated
 */

// A batch has about this many rows of the beam. A long source counts once for every 20 characters.
const ROWS_PER_BATCH = 128;
const CHARACTERS_PER_ROW = 20;
// When sentences are edited, the next word may lift a hypothesis that is far behind.
const SENTENCE_BEAM_FACTOR = 4;
const SENTENCE_MARGIN_FACTOR = 2.5;
/** How many times the longest source an answer may be. */
const LONGEST_ANSWER_RATIO = 10;

/**
 * Return a transducer's hard attention: for each symbol that it writes, and for END, a row with 1
 * at the source position where it stands.
 * @param {number[]} actions
 * @param {number} sourceLength
 */
function hardAttention(actions, sourceLength) {
  const rows = [];
  let position = 0;
  for (const action of [...actions, END]) {
    if (action !== SKIP) {
      rows.push(Array.from({ length: sourceLength + 1 }, (_, i) => (i === position ? 1 : 0)));
    }
    position += symbolsRead(action);
  }
  return rows;
}

/**
 * A model that answers words, lines or rows of columns.
 * @extends {Seq2SeqModel<PairsMetadata>}
 */
export class PairsModel extends Seq2SeqModel {
  #codec;
  #chunker;
  /** Null unless the decoder is a transducer. */
  #aligner;
  /** Null unless the model was trained on single words. */
  #runningText;

  /** @param {ExportFile} file */
  constructor(file) {
    super(file, "search");
    const {
      steps: transducer,
      word_patterns: wordPatterns,
      source_symbols: symbols,
    } = this.metadata;
    this.#codec = new Codec(this.metadata, this.sourceVocabulary, this.targetVocabulary);
    this.#chunker = new Chunker(this.metadata, this.#codec);
    this.#aligner = transducer && new ViterbiAligner(transducer, symbols);
    this.#runningText = wordPatterns && new RunningText(wordPatterns, this.#codec);
    if (this.metadata.source_units.length > 1) {
      const entries = [...this.metadata.lexicon];
      this.answersByKey = new Map(
        entries.map(([text, answers]) => [this.lexiconKey(text), answers]),
      );
    }
  }

  /**
   * Return the best answers to an input, or to each in a list.
   * @param {string | string[]} inputs
   * @param {PredictOptions} options
   */
  async predict(inputs, options = {}) {
    const { beam, max_length, limits } = this.metadata;
    const lengthRule = wholeNumber(1, LONGEST_ANSWER_RATIO * limits.PAIR_CHARACTERS);
    const checked = checkOptions(options, { ...this.searchRules, max_length: lengthRule });
    const searchOptions = { beam, max_length, nbest: 1, ...checked };
    return answerOneOrMany(inputs, (lines) => this.#predictLines(lines, searchOptions));
  }

  /**
   * Return the standard spelling of a source, or throw if the model cannot take it.
   * @param {string} source
   */
  normalizeSource(source) {
    return this.#codec.normalizeSource(source);
  }

  /**
   * Sort the tags, because tags beside a word may come in any order.
   * @param {string} spelling
   */
  lexiconKey(spelling) {
    const units = this.metadata.source_units;
    if (units.length === 1) return spelling;
    const cells = spelling.split("\t").map((cell, column) => {
      if (units[column] !== "tags") return cell;
      const tags = cell.split(";").map((tag) => strip(tag, " "));
      return tags.sort().join(";");
    });
    return cells.join("\t");
  }

  /** @param {string} text */
  #isListed(text) {
    const { lexicon, limits } = this.metadata;
    // `lookUp` would refuse a longer text.
    if (!lexicon.size || text.length > limits.PAIR_CHARACTERS) return false;
    return this.lookUp(text).length > 0;
  }

  /**
   * Predict each line, word by word where it needs that.
   * @param {string[]} lines
   * @param {SearchOptions} options
   */
  async #predictLines(lines, options) {
    const runningText = this.#runningText;
    if (!runningText) return this.#predictWhole(lines, options);

    // A line that is answered whole has null.
    const tokensByLine = lines.map((line) => {
      if (runningText.isOneInput(line) || this.#isListed(line)) return null;
      checkLength(line, this.metadata.limits.LINE_CHARACTERS);
      return runningText.tokenize(line, (text) => this.#isListed(text));
    });
    const inputs = tokensByLine.flatMap((tokens, i) => {
      if (!tokens) return [lines[i]];
      const words = tokens.filter((token) => token.isWord);
      return words.map((word) => runningText.searchForm(word.text));
    });
    const predictions = await this.#predictWhole([...new Set(inputs)], options);
    const byInput = new Map(predictions.map((prediction) => [prediction.input, prediction]));

    return lines.map((line, i) => {
      const tokens = tokensByLine[i];
      if (tokens) return runningText.joinPredictions(line, tokens, byInput, options.nbest);
      const prediction = /** @type {Prediction} */ (byInput.get(line));
      const word = strip(line);
      if (!word) return prediction;
      return { ...prediction, words: [createWord(word, line.indexOf(word), prediction)] };
    });
  }

  /**
   * Predict each input as one source.
   * @param {string[]} inputs
   * @param {SearchOptions} options
   */
  async #predictWhole(inputs, options) {
    const sources = inputs.map((input) => this.normalizeSource(input));
    for (const source of sources)
      this.checkSearchSize(source, Math.max(options.beam, options.nbest));
    const answers = await this.#answerSources(new Set(sources.filter(Boolean)), options);
    return inputs.map((input, i) => {
      if (!sources[i]) return createPrediction(input, [], []);
      const { outputs, unknown } = /** @type {Answer} */ (answers.get(sources[i]));
      if (!this.metadata.edits_only) return createPrediction(input, outputs, unknown);
      const spaced = outputs.map((output) => ({
        ...output,
        text: withOuterSpaces(input, output.text),
      }));
      return createPrediction(input, spaced, unknown);
    });
  }

  /**
   * Return each source's answer, from the lexicon or else from a search of its chunks.
   * @param {Set<string>} sources
   * @param {SearchOptions} options
   */
  async #answerSources(sources, options) {
    /** @type {Map<string, Answer>} */
    const answers = new Map();
    const unlisted = [];
    for (const source of sources) {
      const listed = await this.answerFromLexicon(source, options.nbest);
      if (listed) {
        answers.set(source, listed);
      } else {
        const chunks = this.#chunker.split(source);
        unlisted.push({ source, chunks, texts: this.#chunker.searchTexts(chunks) });
      }
    }
    const distinctTexts = new Set(unlisted.flatMap(({ texts }) => texts));
    const searched = await this.#searchInBatches([...distinctTexts], options);
    for (const { source, chunks, texts } of unlisted) {
      const chunkAnswers = texts.map((text) => /** @type {Answer} */ (searched.get(text)));
      answers.set(source, await this.#joinChunks(source, chunks, chunkAnswers, options.nbest));
    }
    return answers;
  }

  /**
   * @param {string} source
   * @param {string[]} chunks
   * @param {Answer[]} answers One for each chunk.
   * @param {number} nbest
   * @returns {Promise<Answer>}
   */
  async #joinChunks(source, chunks, answers, nbest) {
    if (chunks.length === 1) return answers[0];
    const outputsByChunk = answers.map((answer) => answer.outputs);
    const outputs = combineOutputs(outputsByChunk, nbest, (texts) =>
      this.#chunker.join(chunks, texts),
    );
    // The chunks' log-probabilities need not add up to what `score` gives for the whole.
    for (const output of outputs)
      output.log_prob = (await this.scorePair(source, output.text)).log_prob;
    return { outputs, unknown: answers.flatMap((answer) => answer.unknown) };
  }

  /**
   * Return each text's answer. Texts of like length share a batch.
   * @param {string[]} texts
   * @param {SearchOptions} options
   */
  async #searchInBatches(texts, options) {
    /** @type {Map<string, Answer>} */
    const answers = new Map();
    const beamSize = Math.max(options.beam, options.nbest);
    const longestFirst = texts.toSorted((a, b) => b.length - a.length);
    while (longestFirst.length) {
      const rowsPerText =
        beamSize * Math.ceil(characterCount(longestFirst[0]) / CHARACTERS_PER_ROW);
      const batch = longestFirst.splice(0, Math.ceil(ROWS_PER_BATCH / Math.max(rowsPerText, 1)));
      const sources = batch.map((text) => this.#codec.encodeSource(text));
      const beams = await this.#beamSearch(sources, options);
      for (const [i, text] of batch.entries()) {
        const outputs = await this.#toOutputs(text, sources[i], beams[i], options.nbest);
        answers.set(text, { outputs, unknown: sources[i].unknown });
      }
    }
    return answers;
  }

  /**
   * Return the beam size and the pruning margin for these options.
   * @param {SearchOptions} options
   */
  #beamSettings({ beam, nbest }) {
    let beamSize = beam;
    let margin = this.metadata.model.MARGIN * (1 + this.metadata.ngram_weight);
    if (this.metadata.edits_sentences && beam > 1) {
      beamSize *= SENTENCE_BEAM_FACTOR;
      margin *= SENTENCE_MARGIN_FACTOR;
    }
    // A caller who asks for alternatives gets them, however unlikely.
    if (nbest > 1) margin = Infinity;
    return { beamSize: Math.max(beamSize, nbest), margin };
  }

  /**
   * Return each source's hypotheses that are within the margin of its best, best first.
   * @param {EncodedSource[]} sources
   * @param {SearchOptions} options
   * @returns {Promise<Hypothesis[][]>}
   */
  async #beamSearch(sources, options) {
    const { beamSize, margin } = this.#beamSettings(options);
    const outputs = await this.file.run("search", {
      source: paddedIds(sources.map((source) => source.ids)),
      beam: tensor("int64", [beamSize]),
      max_length: tensor("int64", [options.max_length]),
      margin: tensor("float32", [margin]),
      ngram_weight: tensor("float32", [this.metadata.ngram_weight]),
    });
    const ids = rowsOf(outputs.ids); // [sources * beamSize, length], as is the next.
    const tokens = rowsOf(outputs.tokens);
    const scores = rowsOf(outputs.merits); // [sources, beamSize], as are the next two.
    const logProbs = rowsOf(outputs.log_probs);
    const truncated = rowsOf(outputs.truncated);
    return scores.map((beamScores, i) => {
      const withinMargin = beamScores.filter((score) => score > beamScores[0] - margin);
      return withinMargin.map((score, rank) => ({
        ids: ids[i * beamSize + rank].filter((id) => id !== END),
        tokens: tokens[i * beamSize + rank].filter((token) => token !== END),
        logProb: logProbs[i][rank],
        score,
        truncated: Boolean(truncated[i][rank]),
      }));
    });
  }

  /**
   * Return the best `nbest` different texts among a source's hypotheses, as outputs.
   * @param {string} sourceText
   * @param {EncodedSource} source
   * @param {Hypothesis[]} hypotheses Best first.
   * @param {number} nbest
   */
  async #toOutputs(sourceText, source, hypotheses, nbest) {
    /** @type {Map<string, Hypothesis>} */
    const bestByText = new Map();
    for (const hypothesis of hypotheses) {
      const text = this.#codec.decode(hypothesis.ids, source);
      if (!bestByText.has(text)) bestByText.set(text, hypothesis);
    }
    const confidenceByRank = confidences([...bestByText.values()], this.metadata.calibration);
    // A transducer walks through a source of any length.
    const isTooLong = !this.#aligner && source.ids.length > this.metadata.longest_source;

    const outputs = [];
    for (const [rank, [text, hypothesis]] of [...bestByText].slice(0, nbest).entries()) {
      let { logProb } = hypothesis;
      // A search may reach a text by other tokens than those that `score` splits it into.
      const canonical = this.#encodeTarget(source, text).tokens;
      if (canonical.join() !== hypothesis.tokens.join()) {
        logProb = (await this.scorePair(sourceText, text)).log_prob;
      }
      const { truncated } = hypothesis;
      const confidence = truncated ? 0 : confidenceByRank[rank];
      outputs.push(createOutput(text, logProb, { truncated, confidence, too_long: isTooLong }));
    }
    return outputs;
  }

  /**
   * Return a target's ids and unknown symbols, and the tokens by which the decoder writes it.
   * @param {EncodedSource} source
   * @param {string} target
   */
  #encodeTarget(source, target) {
    const { ids, unknown } = this.#codec.encodeTarget(target, source);
    const tokens = this.#aligner ? this.#aligner.align(source.ids, ids) : ids;
    return { ids, unknown, tokens };
  }

  /**
   * Return the score of an answer to a line, summed over the parts in which `predict` answers it.
   * @param {string} line
   * @param {string} answer
   */
  async scorePair(line, answer) {
    const scores = [];
    for (const [sourceText, targetText] of this.#splitPair(line, answer)) {
      const source = this.#codec.encodeSource(sourceText);
      const target = this.#encodeTarget(source, targetText);
      scores.push({
        log_prob: await this.logProb(source.ids, target.tokens),
        tokens: target.ids.length + 1,
        unknown: [...source.unknown, ...target.unknown],
      });
    }
    return sumScores(scores);
  }

  /**
   * Split a pair into pairs of words or of chunks, with normalized sources.
   * @param {string} line
   * @param {string} answer
   */
  #splitPair(line, answer) {
    if (this.#runningText && !this.#runningText.isOneInput(line)) {
      checkLength(line, this.metadata.limits.LINE_CHARACTERS);
      const pairs = this.#runningText.wordPairs(strip(line.normalize()), answer) ?? [
        [line, answer],
      ];
      return pairs.map(([source, target]) => [this.normalizeSource(source), target]);
    }
    const source = this.normalizeSource(line);
    if (!this.metadata.edits_only) return [[source, answer]];
    const chunks = this.#chunker.split(source);
    const targets = this.#chunker.splitAlike(chunks, answer);
    return targets.map((target, i) => [strip(chunks[i], " "), target]);
  }

  /**
   * Return the symbols of an input and of its answer, with the attention between them.
   * @param {string} input
   * @param {string} answer
   * @returns {Promise<Explanation>}
   */
  async explain(input, answer) {
    const { PAIR_CHARACTERS } = this.metadata.limits;
    const sourceText = checkLength(this.normalizeSource(checkString(input)), PAIR_CHARACTERS);
    checkLength(checkString(answer), LONGEST_ANSWER_RATIO * PAIR_CHARACTERS);
    const source = this.#codec.encodeSource(sourceText);
    const isWordByWord = this.#runningText && !this.#runningText.isOneInput(sourceText);
    return {
      source: source.symbols,
      target: this.#codec.splitTarget(answer),
      attention: isWordByWord ? null : await this.#attention(source, answer),
      source_tones: null,
      target_tones: null,
    };
  }

  /**
   * Return the weights [target symbols + 1, source symbols + 1], or null if the network has none.
   * @param {EncodedSource} source
   * @param {string} answer
   */
  async #attention(source, answer) {
    const { tokens } = this.#encodeTarget(source, answer);
    if (this.#aligner) return hardAttention(tokens, source.symbols.length);
    const { shares } = await this.teacherForce(source.ids, tokens);
    return shares ? rowsOf(shares) : null;
  }
}
