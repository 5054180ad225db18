// The words job: a language model over words, for a keyboard's suggestions.
import { checkOptions, checkString, SeqlingError, wholeNumber } from "../errors.js";
import { LanguageModel } from "../language.js";
import { sumScores } from "../model.js";
import { lastCharacter, sum } from "../text.js";
import { END, RESERVED, UNKNOWN } from "../vocabulary.js";
import { Casing } from "./casing.js";
import { OpenVocabulary } from "./open-vocabulary.js";
import { PersonalLayer } from "./personal.js";
import { splice } from "./splice.js";
import { Suggester } from "./suggester.js";
import { startsSentence, Tokenizer } from "./tokenizer.js";
import { TypoModel } from "./typos.js";
import { UnknownWords } from "./unknown-words.js";
import { createEntry, WordList } from "./word-list.js";

/** @import { ExportFile } from "../file.js" */
/** @import { Sampling, Step } from "../language.js" */
/** @import { WordsMetadata } from "../schema.js" */
/** @import { NextTokenProbs } from "./suggester.js" */
/** @typedef {number | {n?: number}} SuggestionCount */

const DEFAULT_SUGGESTION_COUNT = 3;

/**
 * A model that suggests, scores and generates words.
 * @extends {LanguageModel<WordsMetadata>}
 */
export class WordsModel extends LanguageModel {
  /** @type {{ids: number[], step: Step, probs: Float64Array}[]} Recent contexts, oldest first. */
  #cache = [];
  #casedWords;

  /** @param {ExportFile} file */
  constructor(file) {
    super(file, ["suggest", "splice", "personal"], {});
    const { cased, usual, spellings, suggestable } = this.metadata;
    this.tokenizer = new Tokenizer(this.metadata);
    this.casing = new Casing(this.metadata);
    this.typos = new TypoModel(this.metadata);
    this.openVocabulary = new OpenVocabulary(this.metadata, this.casing);
    /** @type {UnknownWords} */
    this.unknownWords = new UnknownWords(this);
    this.#casedWords = new Set(cased);
    const unigramProbs = usual.places.map((place) => usual.levels[place]);
    const entries = suggestable.map((id) =>
      createEntry(this.casing, spellings[id], id, Math.log(unigramProbs[id])),
    );
    const wordList = new WordList(entries, this.casing, this.typos);
    /** @type {Suggester} */
    this.suggester = new Suggester(this, spellings, unigramProbs, [wordList]);
  }

  /**
   * Return the spelling under which the vocabulary would list a token.
   * @param {string} token
   */
  symbolOf(token) {
    const { lowercase } = this.metadata;
    if (this.tokenizer.isFormat1)
      return (lowercase ? token.toLowerCase() : token).replaceAll("’", "'");
    if (lowercase && !this.#casedWords.has(token)) return this.casing.lower(token);
    return this.casing.plainSpelling(token);
  }

  /** @param {string[]} tokens */
  #encode(tokens) {
    const symbols = tokens.map((token) => this.symbolOf(token));
    return this.vocabulary.encode(symbols, this.metadata.either_case);
  }

  /**
   * Read a sentence's first tokens, going on from their longest cached prefix.
   * @param {string[]} context
   */
  async #readContext(context) {
    const ids = this.#encode(context);
    const prefixes = this.#cache.filter((cached) => cached.ids.every((id, i) => id === ids[i]));
    const longest = prefixes.sort((a, b) => a.ids.length - b.ids.length).at(-1);
    if (longest?.ids.length === ids.length) return longest;
    const step = await this.read(ids.slice(longest?.ids.length ?? 0), longest?.step);
    const entry = { ids, step, probs: new Float64Array(step.logProbs).map(Math.exp) };
    this.#cache = [...this.#cache, entry].slice(-this.metadata.model.REMEMBERED_CONTEXTS);
    return entry;
  }

  /**
   * Return the next token's probabilities, by id, after a sentence's first tokens.
   * @param {string[]} context
   */
  async nextTokenProbs(context) {
    const { probs } = await this.#readContext(context);
    return probs;
  }

  /**
   * Return the likeliest next words after a space, or completions and corrections inside a word.
   * @param {string} text
   * @param {SuggestionCount} [count]
   */
  suggest(text, count) {
    return this.suggestWith(text, count, this.suggester, (context) => this.nextTokenProbs(context));
  }

  /**
   * Return what `suggest` does, but from these words and probabilities, as a personal layer needs.
   * @param {string} text
   * @param {SuggestionCount | undefined} count
   * @param {Suggester} suggester
   * @param {NextTokenProbs} probsAfter
   */
  async suggestWith(text, count, suggester, probsAfter) {
    const options = typeof count === "object" ? count : { n: count };
    const checked = checkOptions(options, { n: wholeNumber(1) });
    const typed = this.tokenizer.readTyped(checkString(text));
    return suggester.suggest(typed, checked.n ?? DEFAULT_SUGGESTION_COUNT, probsAfter);
  }

  /**
   * Put a suggestion for the text before the caret into the text. Return the new text and caret.
   * @param {string} text
   * @param {number} caret
   * @param {{text: string, replaces: string}} suggestion
   */
  splice(text, caret, suggestion) {
    const isCaret = Number.isInteger(caret) && caret >= 0 && caret <= checkString(text).length;
    const { separator } = this.metadata.description;
    const spliced = isCaret && splice(text, caret, suggestion, separator);
    if (spliced) return spliced;
    throw new SeqlingError(
      "This suggestion is not for the text before the caret. Call `suggest` with that text.",
    );
  }

  /**
   * Return a layer that learns one person's words, either new or as it was saved.
   * @param {string | Uint8Array | null} [saved]
   */
  personal(saved) {
    return new PersonalLayer(this, saved);
  }

  /**
   * Return the score of a text, summed over its sentences.
   * @param {string} text
   */
  async scoreText(text) {
    const scores = [];
    for (const tokens of this.tokenizer.tokenRows(this.tokenizer.paragraphs(text).flat())) {
      scores.push(await this.scoreSymbols(tokens, this.#encode(tokens), true));
    }
    const score = sumScores(scores);
    // A listed word has its share of UNKNOWN's probability, on top of an unseen word's.
    const shares = score.unknown.map((token) => this.openVocabulary.listedShare(token));
    const unseenOdds = Math.exp(this.metadata.unseen_cost);
    return {
      ...score,
      log_prob: score.log_prob + sum(shares.map((share) => Math.log1p(share * unseenOdds))),
      unknown: score.unknown.filter((_, i) => !shares[i]),
    };
  }

  /**
   * Yield each continuation one token at a time, with the space before it.
   * @param {string} prompt
   * @param {Sampling} sampling
   */
  async *continuations(prompt, sampling) {
    if (this.metadata.blocked.length === this.metadata.spellings.length - RESERVED) {
      throw new SeqlingError("Every word that the model knows is blocked.");
    }
    // The space makes the prompt's last word a finished one.
    const { context } = this.tokenizer.readTyped(`${prompt} `);
    for (let index = 0; index < sampling.count; index++) {
      for await (const text of this.#sampleTokens(context, lastCharacter(prompt), sampling)) {
        yield { index, text };
      }
    }
  }

  /**
   * Yield tokens to the end of a sentence or, if a length is given, until there are so many.
   * @param {string[]} sentence The tokens of the sentence so far.
   * @param {string} previousCharacter The last of the text so far.
   * @param {Sampling} sampling
   */
  async *#sampleTokens(sentence, previousCharacter, sampling) {
    const { spellings, splitting, model } = this.metadata;
    const maxTokens = sampling.length ?? model.LONGEST_GENERATED_SENTENCE;
    let tokenCount = 0;
    let typed = sentence;
    while (tokenCount < maxTokens) {
      const id = sampling.pickToken(await this.#allowedLogProbs(sentence));
      if (id === END) {
        if (tokenCount > 0 && !sampling.length) return;
        sentence = typed = [];
        continue;
      }
      const token = this.casing.matchTyped(spellings[id], "", startsSentence(sentence));
      if (!this.#isPairedMark(token)) {
        // A mark at the end of the prompt is written, and decides the first space.
        const written = tokenCount ? sentence.filter((other) => !this.#isPairedMark(other)) : typed;
        yield this.#spaceBefore(token, written, previousCharacter) + token;
        previousCharacter = lastCharacter(token);
        tokenCount += 1;
      }
      sentence = [...sentence, token];
      if (sentence.length >= splitting.LONGEST_SENTENCE) sentence = [];
    }
  }

  /**
   * Return whether a token is a quotation mark or a bracket, which is drawn but not written.
   * @param {string} token
   */
  #isPairedMark(token) {
    return token.length === 1 && this.metadata.model.PAIRED_MARKS.includes(token);
  }

  /**
   * Return the next token's log-probabilities, with none for what may not be written.
   * @param {string[]} sentence
   */
  async #allowedLogProbs(sentence) {
    const { step } = await this.#readContext(sentence);
    const logProbs = step.logProbs.with(UNKNOWN, -Infinity);
    for (const id of this.metadata.blocked) logProbs[id] = -Infinity;
    if (sentence.every((token) => this.#isPairedMark(token))) logProbs[END] = -Infinity;
    // Or the model might write nothing.
    if (this.#isPairedMark(sentence.at(-1) ?? "")) {
      for (const [id, spelling] of this.metadata.spellings.entries()) {
        if (this.#isPairedMark(spelling)) logProbs[id] = -Infinity;
      }
    }
    return logProbs;
  }

  /** @param {string} token @param {string[]} sentence @param {string} previousCharacter */
  #spaceBefore(token, sentence, previousCharacter) {
    if (!previousCharacter.trim()) return "";
    if (sentence.length) return this.tokenizer.spaceBetween(sentence, token);
    // A new sentence is spaced as it would be after the full stop of its script.
    const fullStop = this.metadata.prose.UNSPACED.match(previousCharacter) ? "。" : ".";
    return this.tokenizer.spaceBetween([fullStop], token);
  }
}
