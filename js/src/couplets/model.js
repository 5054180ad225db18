import { accept, FLAG, string, TEXT, within } from "../errors.js";
import { ids, rowsOf, tensor } from "../file.js";
import { oneOrEach } from "../model.js";
import { output, prediction, Seq2SeqModel } from "../seq2seq.js";
import { END, strip, UNKNOWN } from "../text.js";
import { conflict, fixedCharacters, isPunctuation, unspaced } from "./demands.js";
import { Script } from "./script.js";

/** @import { Rule } from "../errors.js" */
/** @import { CoupletsMetadata } from "../schema.js" */
/** @import { ExportFile } from "../file.js" */
/** @import { Explanation, Prediction, PredictOptions } from "../index.js" */
/** @import { Vocabulary } from "../text.js" */
/** @typedef {{line: string[], codes: number[], system: number, ending: number, tones: number[], wanted: number[], canEnd: boolean}} Reading */
/** @typedef {{given: Reading, fixed: string[], banned: string[], isForeign: boolean}} Demands */
/** @typedef {{ids: number[], logProb: number}} Line */

const SYSTEMS = /** @type {const} */ (["classical", "modern"]);
const [LEVEL, OBLIQUE] = [1, -1];
const named = (/** @type {number} */ tone) => ["仄", "", "平"][tone + 1];
/** @type {Record<string, Rule>} */
const RULES = {
  ...{ pattern: TEXT, ban: TEXT, strict_tones: FLAG, upper: FLAG },
  tones: ["classical or modern", (value) => SYSTEMS.includes(value)],
};

/**
 * The best that differs from each earlier answer in half its free places, or the next thing.
 * @param {Line[]} candidates @param {Line[]} earlier @param {number[]} free
 */
function mostDifferent(candidates, earlier, free) {
  if (!earlier.length) return candidates.at(0);
  const distances = candidates.map((own) =>
    Math.min(
      free.length / 2,
      ...earlier.map((other) => free.filter((at) => own.ids[at] !== other.ids[at]).length),
    ),
  );
  return distances.some(Boolean)
    ? candidates[distances.indexOf(Math.max(...distances))]
    : undefined;
}

/** @extends {Seq2SeqModel<CoupletsMetadata>} */
export class CoupletsModel extends Seq2SeqModel {
  /** @param {ExportFile} file */
  constructor(file) {
    super(file, "write");
    this.script = new Script(this.metadata);
    Object.assign(this.rules, RULES);
  }

  /** @param {string | string[]} inputs @param {PredictOptions} options */
  async predict(inputs, options = {}) {
    const given = accept(options, this.rules);
    return oneOrEach(inputs, async (texts) => {
      const found = [];
      for (const text of texts)
        found.push(strip(text) ? await this.#answer(text, given) : prediction(text, [], []));
      return found;
    });
  }

  /** @type {(line: string[], system: number, ending: number, hints?: number[]) => Promise<Reading>} */
  async #read(line, system, ending, hints = []) {
    const codes = [...line.map((own) => (isPunctuation(own) ? 0 : own.codePointAt(0) || 1)), 0];
    const found = await this.file.run("read", {
      codes: ids([codes]),
      hints: tensor(
        "float32",
        codes.map((_, at) => Math.sign(hints[at] ?? 0)),
        [1, codes.length],
      ),
      given_system: ids([[system]]),
      ending: tensor("float32", [ending]),
    });
    const [[chosen], tones, wanted] = ["system", "read_tones", "wanted"].map(
      (name) => rowsOf(found[name])[0],
    );
    return {
      line,
      codes,
      system: chosen,
      ending,
      tones: tones.slice(0, -1),
      wanted,
      canEnd: Boolean(found.can_end.data[0]),
    };
  }

  /** @param {string} text @param {PredictOptions} options */
  #readGiven(text, { tones = this.metadata.tones ?? undefined, upper }) {
    const line = unspaced(within(strip(text), this.metadata.most_characters));
    return this.#read(line, tones ? SYSTEMS.indexOf(tones) : -1, upper ? LEVEL : OBLIQUE);
  }

  /** @param {string[]} line @param {boolean} isForeign @param {Vocabulary} vocabulary */
  #encoded(line, isForeign, vocabulary) {
    const symbols = this.script
      .asKnown(line, isForeign)
      .map((own) => this.metadata.replacements.get(own) ?? own);
    const found = vocabulary.encode(
      symbols,
      vocabulary === this.source && this.metadata.either_case,
    );
    return { ids: found, unknown: symbols.filter((_, at) => found[at] === UNKNOWN) };
  }

  /** @type {(given: Reading, options: PredictOptions) => Promise<Demands>} */
  async #demands(given, options) {
    const fixed = fixedCharacters(given.line, options, this.metadata.function_words);
    for (const [at, own] of options.strict_tones ? fixed.entries() : []) {
      const tone = Math.sign(given.wanted[at]);
      if (!own || !tone || own === given.line[at]) continue;
      if ((await this.#read([own], given.system, tone)).tones[0] === tone) continue;
      const needs = `strict_tones needs ${named(tone)} there, in ${SYSTEMS[given.system]} tones`;
      throw conflict(
        given.line,
        options,
        `by pattern position ${at + 1} must be ${own}, but ${needs}`,
      );
    }
    const isForeign = this.script.isForeign([...given.line, ...unspaced(options.pattern)]);
    return { given, fixed, banned: unspaced(options.ban), isForeign };
  }

  /** @type {(asked: Demands, beam: number, isStrict: boolean, earlier?: Line[]) => Promise<Line[]>} */
  async #search({ given, fixed, banned, isForeign }, beam, isStrict, earlier = []) {
    const { line, codes, wanted, system } = given;
    const pattern = this.#encoded(
      fixed.map((own) => own || "?"),
      isForeign,
      this.target,
    ).ids;
    const discouraged = codes.flatMap((_, at) => [
      END,
      ...earlier.map((own) => own.ids[at] ?? END),
    ]);
    const found = await this.file.run("write", {
      source: ids([this.#encoded(line, isForeign, this.source).ids]),
      codes: ids([codes]),
      wanted: tensor("float32", wanted, [1, codes.length]),
      system: ids([[system]]),
      fixed: ids([pattern.map((id, at) => (fixed[at] ? id : END))], codes.length),
      banned: ids([
        [END, ...this.target.encode([...banned, ...this.script.asKnown(banned, true)])],
      ]),
      is_strict: tensor("bool", [Number(isStrict)]),
      earlier: tensor("int64", discouraged, [1, codes.length, earlier.length + 1]),
      beam: tensor("int64", [beam]),
    });
    const [rows, [logProbs]] = [rowsOf(found.ids), rowsOf(found.log_probs)];
    const lines = logProbs.map((logProb, n) => ({ ids: rows[n].slice(0, line.length), logProb }));
    return lines.filter((own) => own.logProb > -Infinity);
  }

  /** A beam's runners-up differ in one character, so each alternative gets its own search.
   * @param {Demands} asked @param {PredictOptions} options */
  async #alternatives(
    asked,
    { beam = this.metadata.beam, nbest = 1, strict_tones: isStrict = false },
  ) {
    const { line } = asked.given;
    const free = line.flatMap((own, at) =>
      !asked.fixed[at] && line.indexOf(own) === at ? [at] : [],
    );
    /** @type {Line[]} */
    const lines = [];
    while (lines.length < nbest) {
      const best =
        mostDifferent(await this.#search(asked, beam, isStrict, lines), lines, free) ??
        mostDifferent(await this.#search(asked, beam + lines.length, isStrict), lines, free);
      if (!best) break;
      lines.push(best);
    }
    return lines;
  }

  /** @type {(input: string, options: PredictOptions) => Promise<Prediction>} */
  async #answer(input, options) {
    const given = await this.#readGiven(input, options);
    const { beam = this.metadata.beam, nbest = 1 } = options;
    this.checkWork(given.line.join(""), Math.max(beam, nbest));
    const listed = await this.lexiconOutputs(given.line.join(""), nbest);
    const { outputs, unknown } = listed.length
      ? { outputs: listed, unknown: [] }
      : await this.#write(input, given, options);
    const remarks = given.canEnd
      ? []
      : [`${given.line.join("")} ${this.metadata.misplaced[options.upper ? 1 : 0]}`];
    return { ...prediction(input, outputs, unknown), tones: SYSTEMS[given.system], remarks };
  }

  /** @param {string} source */
  tidy(source) {
    return unspaced(source).join("");
  }

  /** @param {string} input @param {Reading} given @param {PredictOptions} options */
  async #write(input, given, options) {
    const asked = await this.#demands(given, options);
    const [{ fixed, isForeign }, lines] = [asked, await this.#alternatives(asked, options)];
    if (!lines.length) {
      const isForTones = (await this.#search(asked, 1, false)).length > 0;
      const cause = `${isForTones ? "strict_tones" : "rule 3"} leaves too few characters that the model knows`;
      throw conflict(given.line, options, cause, isForTones ? "strict_tones" : null);
    }
    const outputs = [];
    for (const { ids: written, logProb } of lines) {
      const own = written.map((id, at) => fixed[at] || this.target.symbols[id]);
      const shown = isForeign ? this.script.asForeign(own) : own;
      const text = given.line
        .map((above, at) => fixed[at] || shown[given.line.indexOf(above)])
        .join("");
      const scored = isForeign ? (await this.scorePair(input, text)).log_prob : logProb;
      outputs.push(output(text, scored, { confidence: Math.exp(scored) }));
    }
    return { outputs, unknown: this.#encoded(given.line, isForeign, this.source).unknown };
  }

  /** @param {string} given @param {string} answer */
  async scorePair(given, answer) {
    const [upper, lower] = [
      unspaced(within(given, this.metadata.most_characters)),
      unspaced(answer),
    ];
    const isForeign = this.script.isForeign([...upper, ...lower]);
    const [source, target] = [
      this.#encoded(upper, isForeign, this.source),
      this.#encoded(lower, isForeign, this.target),
    ];
    const log_prob = await this.logProb(source.ids, target.ids);
    return { log_prob, tokens: lower.length + 1, unknown: [...source.unknown, ...target.unknown] };
  }

  /** @type {(input: string, answer: string, options?: PredictOptions) => Promise<Explanation>} */
  async explain(input, answer, options = {}) {
    const given = await this.#readGiven(string(input), accept(options, this.rules));
    const target = unspaced(within(string(answer), this.metadata.most_characters));
    const { tones } = await this.#read(target, given.system, -given.ending, given.wanted);
    return {
      source: given.line,
      target,
      attention: null,
      source_tones: given.tones.map(named),
      target_tones: tones.map(named),
    };
  }
}
