import { accept, SeqlingError, string, whole } from "../errors.js";
import { LanguageModel } from "../language.js";
import { added } from "../model.js";
import { END, last, RESERVED, UNKNOWN } from "../text.js";
import { Bounds, startsSentence } from "./bounds.js";
import { Casing } from "./casing.js";
import { Personal } from "./personal.js";
import { Slips } from "./slips.js";
import { Suggester } from "./suggester.js";
import { entryOf, WordList } from "./word-list.js";

/** @import { WordsMetadata } from "../schema.js" */
/** @import { ExportFile } from "../file.js" */
/** @import { Sampling, Step } from "../language.js" */
/** @import { Distribution } from "./suggester.js" */

/** @extends {LanguageModel<WordsMetadata>} */
export class WordsModel extends LanguageModel {
  /** @type {{ids: number[], step: Step, shares: Float64Array}[]} */
  #recent = [];

  /** @param {ExportFile} file */
  constructor(file) {
    super(file, ["suggest", "personal"], {});
    const { metadata } = this;
    this.bounds = new Bounds(metadata);
    this.casing = new Casing(metadata);
    this.slips = new Slips(metadata);
    this.cased = new Set(metadata.cased);
    const usual = metadata.usual.places.map((place) => metadata.usual.levels[place]);
    const entries = metadata.suggestable.map((id) =>
      entryOf(this.casing, metadata.spellings[id], id, Math.log(usual[id])),
    );
    /** @type {Suggester} */
    this.suggester = new Suggester(this, metadata.spellings, usual, [
      new WordList(entries, this.casing, this.slips),
    ]);
  }

  /** @param {string} token */
  symbol(token) {
    const { lowercase } = this.metadata;
    if (this.bounds.isOld) return (lowercase ? token.toLowerCase() : token).replaceAll("’", "'");
    return lowercase && !this.cased.has(token)
      ? this.casing.lower(token)
      : this.casing.visible(token);
  }

  /** @param {string[]} tokens */
  #encode(tokens) {
    return this.vocabulary.encode(
      tokens.map((own) => this.symbol(own)),
      this.metadata.either_case,
    );
  }

  /** What may follow a sentence's first tokens. Only the new ones are read. @param {string[]} tokens */
  async #after(tokens) {
    const ids = this.#encode(tokens);
    const starts = this.#recent.filter((own) => own.ids.every((id, at) => id === ids[at]));
    const known = starts.sort((a, b) => a.ids.length - b.ids.length).at(-1);
    if (known?.ids.length === ids.length) return known;
    const step = await this.read(ids.slice(known?.ids.length), known?.step);
    const found = { ids, step, shares: new Float64Array(step.logProbs).map(Math.exp) };
    this.#recent = [...this.#recent, found].slice(-this.metadata.model.REMEMBERED_CONTEXTS);
    return found;
  }

  /** @type {Distribution} */
  distribution = async (tokens) => (await this.#after(tokens)).shares;

  /** @param {string} text @param {number | {n?: number}} [n] */
  suggest(text, n) {
    return this.suggestOver(text, n, this.suggester, this.distribution);
  }

  /** @param {string} text @param {number | {n?: number} | undefined} size @param {Suggester} suggester @param {Distribution} after */
  async suggestOver(text, size, suggester, after) {
    const { n = 3 } = accept(typeof size === "object" ? size : { n: size }, { n: whole(1) });
    return suggester.suggest(this.bounds.readTyped(string(text)), n, after);
  }

  /** @param {string | Uint8Array | null} [saved] */
  personal(saved) {
    return new Personal(this, saved);
  }

  /** @param {string} text */
  async scoreText(text) {
    const parts = [];
    for (const tokens of this.bounds.sentences(text))
      parts.push(await this.total(tokens, this.#encode(tokens), true));
    return added(parts);
  }

  /** @param {string} prompt @param {Sampling} options */
  async *continuations(prompt, options) {
    if (this.metadata.blocked.length === this.metadata.spellings.length - RESERVED) {
      throw new SeqlingError("Every word that the model knows is blocked.");
    }
    const { context } = this.bounds.readTyped(`${prompt} `);
    for (let index = 0; index < options.count; index++) {
      for await (const text of this.#sample(context, last(prompt), options)) yield { index, text };
    }
  }

  /** Finish `sentence` or, given a length, write on.
   * @param {string[]} sentence @param {string} end The text's last character. @param {Sampling} options */
  async *#sample(sentence, end, options) {
    const { blocked, spellings, prose, splitting, model } = this.metadata;
    for (let written = 0; written < (options.length ?? model.LONGEST_GENERATED_SENTENCE);) {
      const logProbs = (await this.#after(sentence)).step.logProbs.slice();
      for (const id of [UNKNOWN, ...blocked, ...(sentence.length ? [] : [END])])
        logProbs[id] = -Infinity;
      const token = options.draw(logProbs);
      if (token === END) {
        if (written && !options.length) return;
        sentence = [];
        continue;
      }
      const word = this.casing.asTyped(spellings[token], "", startsSentence(sentence));
      const before = sentence.length ? sentence : [prose.UNSPACED.match(end) ? "。" : "."];
      yield (end.trim() ? this.bounds.spaceBetween(before, word) : "") + word;
      sentence = sentence.length + 1 < splitting.LONGEST_SENTENCE ? [...sentence, word] : [];
      [end, written] = [last(word), written + 1];
    }
  }
}
