// The couplets job: writes the line that faces a given line of a Chinese couplet.
import { checkLength, checkOptions, checkString, FLAG, TEXT } from "../errors.js";
import { answerOneOrMany } from "../model.js";
import { createOutput, createPrediction, Seq2SeqModel } from "../seq2seq.js";
import { paddedIds, rowsOf, tensor } from "../tensors.js";
import { strip } from "../text.js";
import { END, UNKNOWN } from "../vocabulary.js";
import { charactersOf, conflictError, fixedCharacters, isPunctuation } from "./constraints.js";
import { ScriptConverter } from "./script.js";

/** @import { OptionRule } from "../errors.js" */
/** @import { ExportFile } from "../file.js" */
/** @import { Explanation, Prediction, PredictOptions } from "../index.js" */
/** @import { CoupletsMetadata } from "../schema.js" */
/** @import { Answer } from "../seq2seq.js" */
/** @import { Vocabulary } from "../vocabulary.js" */
/**
 * A line with its tones.
 * @typedef {object} Reading
 * @property {string[]} line
 * @property {number[]} codes Its code points, with 0 for punctuation and a closing 0.
 * @property {number} system An index into TONE_SYSTEMS.
 * @property {number} ending The last tone that it should have.
 * @property {number[]} tones LEVEL, OBLIQUE or 0 for each character.
 * @property {number[]} wanted For each code, the facing line's tone times the cost of missing it.
 * @property {boolean} canEnd Whether either system gives it the proper last tone.
 */
/**
 * What an answer must meet.
 * @typedef {object} Constraints
 * @property {Reading} reading Of the line to be answered.
 * @property {string[]} fixed The character at each position, or "" where it is free.
 * @property {string[]} banned
 * @property {boolean} isForeign Whether the caller writes in the script that the model does not.
 */
/** @typedef {{ids: number[], logProb: number}} Hypothesis */

const TONE_SYSTEMS = /** @type {const} */ (["classical", "modern"]);
/** As a system, this asks the graph to choose the one that fits the line best. */
const ANY_SYSTEM = -1;
const LEVEL = 1;
const OBLIQUE = -1;

/** @type {Record<string, OptionRule>} */
const COUPLET_RULES = {
  pattern: TEXT,
  ban: TEXT,
  strict_tones: FLAG,
  upper: FLAG,
  tones: { expected: "classical or modern", accepts: (value) => TONE_SYSTEMS.includes(value) },
};

/** @param {number} tone */
function toneName(tone) {
  if (tone === LEVEL) return "平";
  return tone === OBLIQUE ? "仄" : "";
}

/**
 * Return a character's code for the graphs, which keep 0 for punctuation.
 * @param {string} character
 */
function codeOf(character) {
  if (isPunctuation(character)) return 0;
  return character.codePointAt(0) || 1;
}

/**
 * Return the positions whose character is chosen: neither fixed nor a repeat.
 * @param {Constraints} constraints
 */
function freePositions({ reading: { line }, fixed }) {
  return [...line.keys()].filter((i) => !fixed[i] && line.indexOf(line[i]) === i);
}

/**
 * Return the best candidate that differs from every earlier answer in half the free positions, or
 * else the one that comes nearest to that. Return undefined if all repeat an earlier answer.
 * @param {Hypothesis[]} candidates Best first.
 * @param {Hypothesis[]} earlier
 * @param {number[]} free
 */
function mostDifferent(candidates, earlier, free) {
  if (!earlier.length) return candidates.at(0);
  const distances = candidates.map(({ ids }) => {
    const differences = earlier.map((other) => free.filter((i) => ids[i] !== other.ids[i]).length);
    return Math.min(free.length / 2, ...differences);
  });
  const greatest = Math.max(...distances);
  return greatest > 0 ? candidates[distances.indexOf(greatest)] : undefined;
}

/**
 * A model that answers a line under the rules of a couplet's form and tones.
 * @extends {Seq2SeqModel<CoupletsMetadata>}
 */
export class CoupletsModel extends Seq2SeqModel {
  #script;
  #optionRules;

  /** @param {ExportFile} file */
  constructor(file) {
    super(file, "write");
    this.#script = new ScriptConverter(this.metadata);
    this.#optionRules = { ...this.searchRules, ...COUPLET_RULES };
  }

  /**
   * Return the lines that best answer a line, or do so for each in a list.
   * @param {string | string[]} inputs
   * @param {PredictOptions} options
   */
  async predict(inputs, options = {}) {
    const checked = checkOptions(options, this.#optionRules);
    return answerOneOrMany(inputs, async (texts) => {
      const predictions = [];
      for (const text of texts) predictions.push(await this.#predictOne(text, checked));
      return predictions;
    });
  }

  /**
   * Return a line without its white space.
   * @param {string} source
   */
  normalizeSource(source) {
    return charactersOf(source).join("");
  }

  /** @param {string} input @param {PredictOptions} options @returns {Promise<Prediction>} */
  async #predictOne(input, options) {
    if (!strip(input)) return createPrediction(input, [], []);
    const { beam = this.metadata.beam, nbest = 1 } = options;
    const reading = await this.#readInput(input, options);
    const source = reading.line.join("");
    this.checkSearchSize(source, Math.max(beam, nbest));
    const { outputs, unknown } =
      (await this.answerFromLexicon(source, nbest)) ??
      (await this.#answerFromNetwork(reading, beam, nbest, options));

    const remarks = [];
    if (!reading.canEnd) {
      const [looksLower, looksUpper] = this.metadata.misplaced;
      remarks.push(`${source} ${options.upper ? looksUpper : looksLower}`);
    }
    const tones = TONE_SYSTEMS[reading.system];
    return { ...createPrediction(input, outputs, unknown), tones, remarks };
  }

  /**
   * Read a line's tones. A character with two readings takes the one that its position needs.
   * @param {string[]} line
   * @param {number} system
   * @param {number} ending
   * @param {number[]} hints The tones that the facing line wants of it.
   * @returns {Promise<Reading>}
   */
  async #readTones(line, system, ending, hints = []) {
    const codes = [...line.map(codeOf), 0];
    const hintedTones = codes.map((_, i) => Math.sign(hints[i] ?? 0));
    const outputs = await this.file.run("read", {
      codes: paddedIds([codes]),
      hints: tensor("float32", hintedTones, [1, codes.length]),
      given_system: paddedIds([[system]]),
      ending: tensor("float32", [ending]),
    });
    const [tones] = rowsOf(outputs.read_tones);
    const [wanted] = rowsOf(outputs.wanted);
    return {
      line,
      codes,
      system: Number(outputs.system.data[0]),
      ending,
      tones: tones.slice(0, -1),
      wanted,
      canEnd: Boolean(outputs.can_end.data[0]),
    };
  }

  /**
   * Read the tones of the line that is to be answered.
   * @param {string} input
   * @param {PredictOptions} options
   */
  #readInput(input, options) {
    const line = charactersOf(checkLength(strip(input), this.metadata.most_characters));
    const systemName = options.tones ?? this.metadata.tones;
    const system = systemName ? TONE_SYSTEMS.indexOf(systemName) : ANY_SYSTEM;
    // With `upper` the input is a lower line, which ends on a level tone.
    return this.#readTones(line, system, options.upper ? LEVEL : OBLIQUE);
  }

  /** @param {string[]} line @param {boolean} isForeign @param {Vocabulary} vocabulary */
  #encode(line, isForeign, vocabulary) {
    const { replacements, either_case: eitherCase } = this.metadata;
    const known = this.#script.toKnown(line, isForeign);
    const symbols = known.map((character) => replacements.get(character) ?? character);
    const ids = vocabulary.encode(symbols, eitherCase && vocabulary === this.sourceVocabulary);
    return { ids, unknown: symbols.filter((_, i) => ids[i] === UNKNOWN) };
  }

  /** @param {Reading} reading @param {PredictOptions} options @returns {Promise<Constraints>} */
  async #constraints(reading, options) {
    const fixed = fixedCharacters(reading.line, options, this.metadata.function_words);
    if (options.strict_tones) await this.#checkFixedTones(reading, fixed, options);
    const isForeign = this.#script.isForeign([...reading.line, ...charactersOf(options.pattern)]);
    return { reading, fixed, banned: charactersOf(options.ban), isForeign };
  }

  /**
   * Throw if a fixed character cannot be read with the tone that its position needs.
   * @param {Reading} reading
   * @param {string[]} fixed
   * @param {PredictOptions} options
   */
  async #checkFixedTones({ line, system, wanted }, fixed, options) {
    for (const [i, character] of fixed.entries()) {
      const neededTone = Math.sign(wanted[i]);
      if (!character || !neededTone || character === line[i]) continue;
      const { tones } = await this.#readTones([character], system, neededTone);
      if (tones[0] === neededTone) continue;
      const cause =
        `by pattern position ${i + 1} must be ${character}, ` +
        `but strict_tones needs ${toneName(neededTone)} there, in ${TONE_SYSTEMS[system]} tones`;
      throw conflictError(line, options, cause);
    }
  }

  /**
   * Run one beam search under the constraints, and return its hypotheses, best first.
   * @param {Constraints} constraints
   * @param {number} beamSize
   * @param {boolean} isStrict Whether a wrong tone is forbidden, and not just costly.
   * @param {Hypothesis[]} earlier Answers whose characters are discouraged at their positions.
   * @returns {Promise<Hypothesis[]>}
   */
  async #search({ reading, fixed, banned, isForeign }, beamSize, isStrict, earlier = []) {
    const { line, codes, wanted, system } = reading;
    const source = this.#encode(line, isForeign, this.sourceVocabulary);
    // The fixed characters are converted as one line, since a phrase may decide their forms.
    const pattern = fixed.map((character) => character || "?");
    const patternIds = this.#encode(pattern, isForeign, this.targetVocabulary).ids;
    const fixedIds = patternIds.map((id, i) => (fixed[i] ? id : END));
    const bannedIds = this.targetVocabulary.encode([
      ...banned,
      ...this.#script.toKnown(banned, true),
    ]);
    // A leading END keeps an axis from being empty, here and in `banned` below.
    const earlierIds = codes.flatMap((_, i) => [END, ...earlier.map(({ ids }) => ids[i] ?? END)]);
    const outputs = await this.file.run("write", {
      source: paddedIds([source.ids]),
      codes: paddedIds([codes]),
      wanted: tensor("float32", wanted, [1, codes.length]),
      system: paddedIds([[system]]),
      fixed: paddedIds([fixedIds], codes.length),
      banned: paddedIds([[END, ...bannedIds]]),
      is_strict: tensor("bool", [Number(isStrict)]),
      earlier: tensor("int64", earlierIds, [1, codes.length, earlier.length + 1]),
      beam: tensor("int64", [beamSize]),
    });
    const idRows = rowsOf(outputs.ids);
    const [logProbs] = rowsOf(outputs.log_probs);
    return logProbs
      .map((logProb, rank) => ({ ids: idRows[rank].slice(0, line.length), logProb }))
      .filter((hypothesis) => hypothesis.logProb > -Infinity);
  }

  /**
   * Return up to `nbest` answers that differ widely. A beam's runners-up differ in one character,
   * so each answer gets a search of its own.
   * @param {Constraints} constraints
   * @param {number} beamSize
   * @param {number} nbest
   * @param {boolean} isStrict
   */
  async #searchDiverse(constraints, beamSize, nbest, isStrict) {
    const free = freePositions(constraints);
    /** @type {Hypothesis[]} */
    const chosen = [];
    while (chosen.length < nbest) {
      const candidates = await this.#search(constraints, beamSize, isStrict, chosen);
      let next = mostDifferent(candidates, chosen, free);
      if (!next) {
        // A beam wider than all the earlier answers has a new one, if any exists.
        const wider = await this.#search(constraints, beamSize + chosen.length, isStrict);
        next = mostDifferent(wider, chosen, free);
      }
      if (!next) break;
      chosen.push(next);
    }
    return chosen;
  }

  /**
   * @param {Reading} reading
   * @param {number} beamSize
   * @param {number} nbest
   * @param {PredictOptions} options
   * @returns {Promise<Answer>}
   */
  async #answerFromNetwork(reading, beamSize, nbest, options) {
    const constraints = await this.#constraints(reading, options);
    const isStrict = options.strict_tones ?? false;
    const hypotheses = await this.#searchDiverse(constraints, beamSize, nbest, isStrict);
    if (!hypotheses.length) throw await this.#noAnswerError(constraints, options);

    const outputs = [];
    for (const hypothesis of hypotheses) {
      const text = this.#decode(hypothesis.ids, constraints);
      let { logProb } = hypothesis;
      if (constraints.isForeign) {
        // Converting the answer back need not give the characters that the search wrote.
        logProb = (await this.scorePair(reading.line.join(""), text)).log_prob;
      }
      outputs.push(createOutput(text, logProb, { confidence: Math.exp(logProb) }));
    }
    const { unknown } = this.#encode(reading.line, constraints.isForeign, this.sourceVocabulary);
    return { outputs, unknown };
  }

  /** @param {Constraints} constraints @param {PredictOptions} options */
  async #noAnswerError(constraints, options) {
    const withFreeTones = await this.#search(constraints, 1, false);
    const option = withFreeTones.length ? "strict_tones" : null;
    const cause = `${option ?? "rule 3"} leaves too few characters that the model knows`;
    return conflictError(constraints.reading.line, options, cause, option);
  }

  /**
   * Return an answer's text, in the caller's script.
   * @param {number[]} ids
   * @param {Constraints} constraints
   */
  #decode(ids, { reading: { line }, fixed, isForeign }) {
    const written = ids.map((id, i) => fixed[i] || this.targetVocabulary.symbols[id]);
    const converted = isForeign ? this.#script.toForeign(written) : written;
    // A repeated character keeps one form, whichever words it stands in.
    return line.map((opposite, i) => fixed[i] || converted[line.indexOf(opposite)]).join("");
  }

  /**
   * Return the score of a line as the answer to another.
   * @param {string} input
   * @param {string} answer
   */
  async scorePair(input, answer) {
    const inputLine = charactersOf(checkLength(input, this.metadata.most_characters));
    const answerLine = charactersOf(answer);
    const isForeign = this.#script.isForeign([...inputLine, ...answerLine]);
    const source = this.#encode(inputLine, isForeign, this.sourceVocabulary);
    const target = this.#encode(answerLine, isForeign, this.targetVocabulary);
    return {
      log_prob: await this.logProb(source.ids, target.ids),
      tokens: answerLine.length + 1,
      unknown: [...source.unknown, ...target.unknown],
    };
  }

  /**
   * Return the characters of a line and of its answer, with the tone of each.
   * @param {string} input
   * @param {string} answer
   * @param {PredictOptions} options Those with which `predict` gave the answer.
   * @returns {Promise<Explanation>}
   */
  async explain(input, answer, options = {}) {
    const source = await this.#readInput(
      checkString(input),
      checkOptions(options, this.#optionRules),
    );
    const answerLine = charactersOf(
      checkLength(checkString(answer), this.metadata.most_characters),
    );
    const target = await this.#readTones(answerLine, source.system, -source.ending, source.wanted);
    return {
      source: source.line,
      target: target.line,
      attention: null,
      source_tones: source.tones.map(toneName),
      target_tones: target.tones.map(toneName),
    };
  }
}
