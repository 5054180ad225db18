// What one person has written, as counts mixed over an unchanged model. See personal.py.
import { SeqlingError, string } from "../errors.js";
import { casefold, inOrder, kept, RESERVED, size, sum } from "../text.js";
import { announced, isSecret, isWord } from "./secrets.js";
import { Suggester } from "./suggester.js";
import { entryOf, WordList } from "./word-list.js";

/** @import { WordsModel } from "./model.js" */
/** @typedef {Map<string, number>} Counts */
/**
 * @typedef {object} Saved
 * @property {Record<string, number>} counts
 * @property {[string[], Record<string, number>][]} runs
 * @property {Record<string, string>} spellings
 * @property {string[]} hidden
 */

const [KIND, JOINT] = ["personal layer", "\t"];

/** @param {string | Uint8Array} saved From `save`, or a file from `seqling learn`. @returns {Saved} */
function parsed(saved) {
  try {
    // Such a file is the length of a safetensors header, and that header.
    const own =
      typeof saved === "string"
        ? saved
        : JSON.parse(new TextDecoder().decode(saved.subarray(8))).__metadata__.seqling;
    const found = JSON.parse(own);
    if (found.kind === KIND) return found;
  } catch {
    // It is refused below.
  }
  throw new SeqlingError(
    "This is not a personal layer. Give what `save` or `seqling learn` wrote.",
  );
}

export class Personal {
  /** @type {Counts} The least lately used first. */
  #counts = new Map();
  /** @type {Map<string, Counts>} What follows one token, or two. */
  #runs = new Map();
  /** @type {Map<string, string>} */
  #spellings = new Map();
  /** @type {Set<string>} Forgotten words that the model itself knows. */
  #hidden = new Set();
  /** @type {Counts} The ids, after the model's own, of the words that it lacks. */
  #ids = new Map();
  /** @type {Suggester | null} */
  #suggester = null;
  #runCount = 0;
  #model;

  /** @param {WordsModel} model @param {string | Uint8Array | null} [saved] */
  constructor(model, saved) {
    this.#model = model;
    if (!saved?.length) return;
    const { counts, runs, spellings, hidden } = parsed(saved);
    this.#counts = new Map(Object.entries(counts));
    this.#runs = new Map(
      runs.map(([context, own]) => [context.join(JOINT), new Map(Object.entries(own))]),
    );
    this.#spellings = new Map(Object.entries(spellings));
    this.#hidden = new Set(hidden.filter((own) => model.vocabulary.ids.has(own)));
    this.#keep(new Set(this.#counts.keys()), 1);
  }

  /** @param {string} symbol */
  #id(symbol) {
    const { ids, symbols } = this.#model.vocabulary;
    return ids.get(symbol) ?? kept(this.#ids, symbol, () => symbols.length + this.#ids.size);
  }

  /** @param {string} text */
  learn(text) {
    const { MOST_WORDS, MOST_RUNS } = this.#model.metadata.personal;
    for (const tokens of this.#model.bounds.sentences(string(text))) {
      this.#learnTokens(tokens);
      if (this.#counts.size <= MOST_WORDS && this.#runCount <= MOST_RUNS) continue;
      // Keep three quarters of the words, by use and recency, and the runs that have recurred.
      const worth = [...this.#counts].map(([symbol, count], n, all) => ({
        symbol,
        own: Math.log(count) + (3 * n) / all.length,
      }));
      const best = worth.sort((a, b) => b.own - a.own).slice(0, (MOST_WORDS * 3) / 4);
      for (let least = 2; least === 2 || this.#runCount > (MOST_RUNS * 3) / 4; least *= 2) {
        this.#keep(new Set(best.map((own) => own.symbol)), least);
      }
    }
  }

  /** @param {string[]} tokens */
  #learnTokens(tokens) {
    const { metadata, casing, vocabulary } = this.#model;
    const secrets = announced(metadata.secrets, tokens);
    let [before, isFirst] = [[metadata.personal.START], true];
    for (const [at, token] of tokens.entries()) {
      if (
        secrets.includes(at) ||
        size(token) > metadata.personal.LONGEST_WORD ||
        isSecret(metadata.secrets, token)
      ) {
        before = [];
        continue;
      }
      const symbol = this.#model.symbol(token);
      const count = (this.#counts.get(symbol) ?? 0) + 1;
      this.#counts.delete(symbol);
      this.#counts.set(symbol, count);
      if (this.#hidden.delete(symbol)) this.#suggester = null;
      // A sentence's first capital says nothing, unless nothing else is known.
      const isTelling =
        this.#id(symbol) >= vocabulary.symbols.length && !(isFirst && this.#spellings.has(symbol));
      if (isTelling && this.#spellings.get(symbol) !== casing.visible(token)) {
        this.#spellings.set(symbol, casing.visible(token));
        this.#suggester = null;
      }
      for (const start of before.keys()) {
        const following = kept(this.#runs, before.slice(start).join(JOINT), () => new Map());
        this.#runCount += Number(!following.has(symbol));
        following.set(symbol, (following.get(symbol) ?? 0) + 1);
      }
      [before, isFirst] = [[...before.slice(-1), symbol], isFirst && !isWord(token)];
    }
  }

  /** @param {Set<string>} words @param {number} least */
  #runsAmong(words, least) {
    const isKept = (/** @type {string} */ own) =>
      words.has(own) || own === this.#model.metadata.personal.START;
    return [...this.#runs].flatMap(([context, following]) => {
      const own = new Map(
        [...following].filter(([symbol, count]) => count >= least && words.has(symbol)),
      );
      return own.size && context.split(JOINT).every(isKept)
        ? [/** @type {const} */ ([context, own])]
        : [];
    });
  }

  /** @param {Set<string>} words @param {number} least */
  #keep(words, least) {
    this.#counts = new Map([...this.#counts].filter(([own]) => words.has(own)));
    this.#spellings = new Map([...this.#spellings].filter(([own]) => words.has(own)));
    this.#runs = new Map(this.#runsAmong(words, least));
    this.#runCount = sum([...this.#runs.values()].map((own) => own.size));
    [this.#ids, this.#suggester] = [new Map(), null];
    for (const symbol of this.#counts.keys()) this.#id(symbol);
  }

  /** Forget it in any letter case, with its possessives. @param {string} word */
  forget(word) {
    const { bounds, casing, vocabulary } = this.#model;
    const keyOf = (/** @type {string} */ own) => casefold(casing.lower(own)).replaceAll("ı", "i");
    const tokens = bounds.tokenize(string(word).normalize());
    const gone = tokens
      .filter((own) => bounds.canBeOffered(own) && !bounds.isElided(own))
      .map(keyOf);
    const isGone = (/** @type {string} */ own) =>
      [own, ...own.split("'")].some((part) => gone.includes(keyOf(part)));
    this.#keep(new Set([...this.#counts.keys()].filter((own) => !isGone(own))), 1);
    for (const own of vocabulary.ids.keys()) if (isGone(own)) this.#hidden.add(own);
  }

  /** @param {string} text @param {number | {n?: number}} [n] */
  async suggest(text, n) {
    const model = this.#model;
    return model.suggestOver(text, n, (this.#suggester ??= this.#newSuggester()), async (context) =>
      this.#mixed(await model.distribution(context), context),
    );
  }

  #newSuggester() {
    const { bounds, casing, slips, suggester: plain } = this.#model;
    const spellings = [...this.#ids.keys()].map((own) => this.#spellings.get(own) ?? own);
    const entries = spellings.flatMap((own, n) =>
      bounds.canBeOffered(own) ? [entryOf(casing, own, plain.usual.length + n, 0)] : [],
    );
    const rare = plain.usual.slice(RESERVED).reduce((a, b) => Math.min(a, b));
    const usual = [...plain.usual, ...spellings.map(() => rare)];
    for (const own of this.#hidden) usual[this.#id(own)] = 0;
    const lists = [...plain.lists, new WordList(entries, casing, slips)];
    return new Suggester(this.#model, [...plain.spellings, ...spellings], usual, lists);
  }

  /** @param {Float64Array} plain @param {string[]} context */
  #mixed(plain, context) {
    const { START, WORDS_SHARE, WORDS_TO_TRUST, DOUBT } = this.#model.metadata.personal;
    const found = new Float64Array(plain.length + this.#ids.size);
    found.set(plain);
    /** @type {(counts: Counts, each: number) => void} */
    const mixIn = (counts, each) => {
      const left = 1 - each * sum(counts.values());
      for (let id = 0; id < found.length; id++) found[id] *= left;
      for (const [symbol, count] of counts) found[this.#id(symbol)] += each * count;
    };
    mixIn(this.#counts, WORDS_SHARE / (sum(this.#counts.values()) + WORDS_TO_TRUST));
    const before = [START, ...context.slice(-2).map((own) => this.#model.symbol(own))].slice(-2);
    for (const start of [...before.keys()].reverse()) {
      const following = this.#runs.get(before.slice(start).join(JOINT));
      if (following) mixIn(following, 1 / (sum(following.values()) + DOUBT * (following.size + 1)));
    }
    for (const own of this.#hidden) found[this.#id(own)] = 0;
    return found;
  }

  /** Runs written only once stay out, and words are sorted, so that no sentence can be rebuilt. */
  save() {
    const runs = this.#runsAmong(new Set(this.#counts.keys()), 2).sort((a, b) =>
      inOrder(a[0], b[0]),
    );
    return JSON.stringify({
      kind: KIND,
      counts: Object.fromEntries([...this.#counts].sort()),
      runs: runs.map(([context, own]) => [context.split(JOINT), Object.fromEntries(own)]),
      spellings: Object.fromEntries([...this.#spellings].sort()),
      hidden: [...this.#hidden],
    });
  }
}
