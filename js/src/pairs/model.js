import { accept, string, whole, within } from "../errors.js";
import { ids, rowsOf, tensor } from "../file.js";
import { added, oneOrEach } from "../model.js";
import { output, prediction, Seq2SeqModel } from "../seq2seq.js";
import { END, size, strip, sum } from "../text.js";
import { Aligner, SKIP } from "./alignment.js";
import { Codec } from "./codec.js";
import { combined, Pieces, withMargins } from "./pieces.js";
import { RunningText, wordOf } from "./running-text.js";

/** @import { PairsMetadata } from "../schema.js" */
/** @import { ExportFile } from "../file.js" */
/** @import { Explanation, Output, Prediction, PredictOptions } from "../index.js" */
/** @import { Source } from "./codec.js" */
/** @typedef {{beam: number, nbest: number, max_length: number}} Search */
/** @typedef {{ids: number[], tokens: number[], logProb: number, merit: number, truncated: boolean}} Found */
/** @typedef {[outputs: Output[], unknown: string[]]} Answered */

const ROWS_AT_ONCE = 128;

/** @extends {Seq2SeqModel<PairsMetadata>} */
export class PairsModel extends Seq2SeqModel {
  /** @param {ExportFile} file */
  constructor(file) {
    super(file, "search");
    const { metadata } = this;
    this.codec = new Codec(metadata, this.source, this.target);
    this.pieces = new Pieces(metadata, this.codec);
    this.aligner = metadata.steps && new Aligner(metadata.steps, metadata.source_symbols);
    this.text = metadata.word_patterns && new RunningText(metadata.word_patterns, this.codec);
  }

  /** @param {string} source */
  tidy(source) {
    return this.codec.tidy(source);
  }

  /** @param {string | string[]} inputs @param {PredictOptions} options */
  async predict(inputs, options = {}) {
    const { beam, max_length, limits } = this.metadata;
    const rules = { ...this.rules, max_length: whole(1, 10 * limits.PAIR_CHARACTERS) };
    const search = { beam, max_length, nbest: 1, ...accept(options, rules) };
    return oneOrEach(inputs, (lines) => this.#answerLines(lines, search));
  }

  /** @param {string[]} lines @param {Search} search */
  async #answerLines(lines, search) {
    const [{ text }, { PAIR_CHARACTERS, LINE_CHARACTERS }] = [this, this.metadata.limits];
    if (!text) return this.#answerAll(lines, search);
    const isListed = (/** @type {string} */ own) =>
      this.metadata.lexicon.size > 0 &&
      own.length <= PAIR_CHARACTERS &&
      this.lookUp(own).length > 0;
    const split = lines.map((line) =>
      text.isOneInput(line) || isListed(line)
        ? null
        : text.tokens(within(line, LINE_CHARACTERS), isListed),
    );
    const asked = lines.flatMap(
      (line, n) =>
        split[n]?.flatMap((own) => (own.isWord ? [text.asSearched(own.text)] : [])) ?? [line],
    );
    const answers = await this.#answerAll([...new Set(asked)], search);
    const known = new Map(answers.map((own) => [own.input, own]));
    return lines.map((line, n) => {
      if (split[n]) return text.answer(line, split[n], known, search.nbest);
      const [found, word] = [/** @type {Prediction} */ (known.get(line)), strip(line)];
      return word ? { ...found, words: [wordOf(word, line.indexOf(word), found)] } : found;
    });
  }

  /** @param {string[]} texts @param {Search} search */
  async #answerAll(texts, search) {
    const sources = texts.map((own) => this.codec.tidy(own));
    sources.forEach((own) => this.checkWork(own, Math.max(search.beam, search.nbest)));
    /** @type {Map<string, Answered>} */
    const found = new Map([["", [[], []]]]);
    /** @type {Map<string, string[]>} */
    const cut = new Map();
    for (const source of new Set(sources.filter(Boolean))) {
      const outputs = await this.lexiconOutputs(source, search.nbest);
      if (outputs.length) found.set(source, [outputs, []]);
      else cut.set(source, this.pieces.of(source));
    }
    const asked = [...cut.values()].flatMap((own) => this.pieces.asked(own));
    const searched = await this.#searchAll([...new Set(asked)], search);
    for (const [source, pieces] of cut) {
      const each = this.pieces
        .asked(pieces)
        .map((own) => /** @type {Answered} */ (searched.get(own)));
      found.set(
        source,
        pieces.length > 1 ? await this.#joined(source, pieces, each, search.nbest) : each[0],
      );
    }
    return texts.map((input, n) => {
      const [outputs, unknown] = /** @type {Answered} */ (found.get(sources[n]));
      const indented = (/** @type {Output} */ own) => ({
        ...own,
        text: withMargins(input, own.text),
      });
      return prediction(input, this.metadata.edits_only ? outputs.map(indented) : outputs, unknown);
    });
  }

  /** @type {(source: string, pieces: string[], each: Answered[], nbest: number) => Promise<Answered>} */
  async #joined(source, pieces, each, nbest) {
    const outputs = combined(
      each.map((own) => own[0]),
      nbest,
      (texts) => this.pieces.joined(pieces, texts),
    );
    for (const own of outputs) own.log_prob = (await this.scorePair(source, own.text)).log_prob;
    return [outputs, each.flatMap((own) => own[1])];
  }

  /** @param {string[]} texts @param {Search} search */
  async #searchAll(texts, search) {
    /** @type {Map<string, Answered>} */
    const found = new Map();
    const waiting = texts.toSorted((a, b) => b.length - a.length);
    while (waiting.length) {
      const rows = Math.max(search.beam, search.nbest) * Math.ceil(size(waiting[0]) / 20);
      const batch = waiting.splice(0, Math.ceil(ROWS_AT_ONCE / Math.max(rows, 1)));
      const sources = batch.map((own) => this.codec.encodeSource(own));
      for (const [n, each] of (await this.#search(sources, search)).entries()) {
        found.set(batch[n], [
          await this.#outputs(batch[n], sources[n], each, search.nbest),
          sources[n].unknown,
        ]);
      }
    }
    return found;
  }

  /** @type {(sources: Source[], search: Search) => Promise<Found[][]>} */
  async #search(sources, search) {
    const { ngram_weight: weight, edits_sentences: editsSentences, model } = this.metadata;
    const isWide = editsSentences && search.beam > 1;
    const beam = Math.max(search.beam * (isWide ? 4 : 1), search.nbest);
    const margin = search.nbest > 1 ? Infinity : model.MARGIN * (1 + weight) * (isWide ? 2.5 : 1);
    const found = await this.file.run("search", {
      source: ids(sources.map((own) => own.ids)),
      beam: tensor("int64", [beam]),
      max_length: tensor("int64", [search.max_length]),
      margin: tensor("float32", [margin]),
      ngram_weight: tensor("float32", [weight]),
    });
    const [written, tokens, logProbs, merits, truncated] = [
      "ids",
      "tokens",
      "log_probs",
      "merits",
      "truncated",
    ].map((name) => rowsOf(found[name]));
    return merits.map((row, n) =>
      row
        .filter((merit) => merit > row[0] - margin)
        .map((merit, rank) => ({
          ids: written[n * beam + rank].filter((id) => id !== END),
          tokens: tokens[n * beam + rank].filter((id) => id !== END),
          logProb: logProbs[n][rank],
          merit,
          truncated: Boolean(truncated[n][rank]),
        })),
    );
  }

  /** @param {string} text @param {Source} source @param {Found[]} each @param {number} nbest */
  async #outputs(text, source, each, nbest) {
    /** @type {Map<string, Found>} */
    const distinct = new Map();
    for (const own of each) {
      const answer = this.codec.decode(own.ids, source);
      if (!distinct.has(answer)) distinct.set(answer, own);
    }
    // See confidence.py.
    const [[sharpness, base, forNats, forTokens], [best]] = [this.metadata.calibration, each];
    const odds = [...distinct.values()].map((own) =>
      Math.exp(Math.max(sharpness, 0.05) * (own.merit - best.merit)),
    );
    const none = base - forNats * best.logProb + forTokens * (best.tokens.length + 1);
    const total = sum(odds) + Math.exp(Math.min(none, 50));

    const too_long = !this.aligner && source.ids.length > this.metadata.longest_source;
    /** @type {Output[]} */
    const outputs = [];
    for (const [answer, { tokens, logProb, truncated }] of [...distinct].slice(0, nbest)) {
      // A search may find other tokens than those that `score` splits the answer into.
      const isUsual = String(this.#tokens(source, answer).tokens) === String(tokens);
      const own = isUsual ? logProb : (await this.scorePair(text, answer)).log_prob;
      const confidence = truncated ? 0 : odds[outputs.length] / total;
      outputs.push(output(answer, own, { truncated, confidence, too_long }));
    }
    return outputs;
  }

  /** What the decoder must write to give this target. @param {Source} source @param {string} target */
  #tokens(source, target) {
    const own = this.codec.encodeTarget(target, source);
    return { ...own, tokens: this.aligner?.actions(source.ids, own.ids) ?? own.ids };
  }

  /** A line is scored in the words or pieces in which it is answered. @param {string} line @param {string} target */
  async scorePair(line, target) {
    const parts = [];
    for (const [text, answer] of this.#asAnswered(line, target)) {
      const source = this.codec.encodeSource(text);
      const own = this.#tokens(source, answer);
      parts.push({
        log_prob: await this.logProb(source.ids, own.tokens),
        tokens: own.ids.length + 1,
        unknown: [...source.unknown, ...own.unknown],
      });
    }
    return added(parts);
  }

  /** @param {string} line @param {string} target */
  #asAnswered(line, target) {
    const { text, codec } = this;
    if (text && !text.isOneInput(line)) {
      const words = text.wordPairs(
        strip(within(line, this.metadata.limits.LINE_CHARACTERS).normalize()),
        target,
      );
      return (words ?? [[line, target]]).map(([own, part]) => [codec.tidy(own), part]);
    }
    if (!this.metadata.edits_only) return [[codec.tidy(line), target]];
    const pieces = this.pieces.of(codec.tidy(line));
    return this.pieces.cutAlike(pieces, target).map((part, n) => [strip(pieces[n], " "), part]);
  }

  /** @type {(input: string, answer: string) => Promise<Explanation>} */
  async explain(input, answer) {
    const text = within(this.codec.tidy(string(input)), this.metadata.limits.PAIR_CHARACTERS);
    const source = this.codec.encodeSource(text);
    const target = this.codec.splitTarget(
      within(string(answer), 10 * this.metadata.limits.PAIR_CHARACTERS),
    );
    const found = {
      source: source.symbols,
      target,
      attention: null,
      source_tones: null,
      target_tones: null,
    };
    if (this.text && !this.text.isOneInput(text)) return found;
    const { tokens } = this.#tokens(source, answer);
    if (!this.aligner) {
      const { shares } = await this.forced(source.ids, tokens);
      return { ...found, attention: shares ? rowsOf(shares) : null };
    }
    let place = 0;
    const attention = [...tokens, END].flatMap((action) => {
      const row = [...source.symbols, END].map((_, at) => Number(at === place));
      place += action % 2;
      return action === SKIP ? [] : [row];
    });
    return { ...found, attention };
  }
}
