// Learns what one person writes, as n-gram counts that are interpolated with an unchanged model.
import { checkString, SeqlingError } from "../errors.js";
import { casefold, characterCount, compareStrings, getOrCreate, sum } from "../text.js";
import { RESERVED, UNKNOWN } from "../vocabulary.js";
import { isSecret, isWord, withoutSecretSentences } from "./secrets.js";
import { Suggester } from "./suggester.js";
import { createEntry, WordList } from "./word-list.js";

/** @import { SuggestionCount, WordsModel } from "./model.js" */
/** @typedef {Map<string, number>} Counts How often each symbol was written. */
/**
 * A layer as JSON. Python reads and writes the same keys.
 * @typedef {object} SavedLayer
 * @property {Record<string, number>} counts
 * @property {Record<string, number>} [recency] Each word's rank. Version 0.2.0 did not save it.
 * @property {[context: string[], following: Record<string, number>][]} runs The n-grams.
 * @property {Record<string, string>} spellings
 * @property {string[]} hidden
 */

const FILE_KIND = "personal layer";
/** A safetensors file starts with the length of its JSON header, in this many bytes. */
const HEADER_OFFSET = 8;
/** Joins a context's symbols into a key. No symbol has one. */
const SEPARATOR = "\t";
/** A layer that is full is pruned to this share of its limits. */
const KEPT_SHARE = 3 / 4;
/** In pruning, being the latest word is worth this much of a log count. */
const RECENCY_WEIGHT = 3;

/**
 * @param {string | Uint8Array} saved From `save`, or a file from `seqling learn`.
 * @returns {SavedLayer}
 */
function parseSaved(saved) {
  try {
    let json = saved;
    if (typeof json !== "string") {
      // Such a file has no tensors, so its header runs to its end.
      const header = JSON.parse(new TextDecoder().decode(json.subarray(HEADER_OFFSET)));
      json = String(header.__metadata__.seqling);
    }
    const layer = JSON.parse(json);
    if (layer.kind === FILE_KIND) return layer;
  } catch {
    // Whatever does not parse is refused below.
  }
  throw new SeqlingError(
    "This is not a personal layer. Give what `save` or `seqling learn` wrote.",
  );
}

/** A cache language model of one person's unigrams, bigrams and trigrams, over a words model. */
export class PersonalLayer {
  /** @type {Counts} The least recently used symbol comes first. */
  #wordCounts = new Map();
  /** @type {Map<string, Counts>} What follows each context of one or two symbols. */
  #ngrams = new Map();
  #ngramCount = 0;
  /** @type {Map<string, string>} How the person last wrote each word. */
  #spellings = new Map();
  /** @type {Set<string>} Forgotten words that some model knows. */
  #hidden = new Set();
  /** @type {Map<string, number>} Ids, in sorted order, for the words that the model lacks. */
  #newWordIds = new Map();
  /** @type {Suggester | null} Null whenever the words have changed since it was built. */
  #suggester = null;
  #model;
  #settings;

  /** @param {WordsModel} model @param {string | Uint8Array | null} [saved] */
  constructor(model, saved) {
    this.#model = model;
    this.#settings = model.metadata.personal;
    if (!saved?.length) return;
    const { counts, recency = {}, runs, spellings, hidden } = parseSaved(saved);
    const ranks = new Map(Object.entries(recency));
    const rankOf = (/** @type {string} */ symbol) => ranks.get(symbol) ?? 0;
    this.#wordCounts = new Map(Object.entries(counts).sort(([a], [b]) => rankOf(a) - rankOf(b)));
    for (const [context, following] of runs) {
      this.#ngrams.set(context.join(SEPARATOR), new Map(Object.entries(following)));
    }
    this.#ngramCount = sum(runs.map(([, following]) => Object.keys(following).length));
    this.#spellings = new Map(Object.entries(spellings));
    for (const symbol of this.#wordCounts.keys())
      getOrCreate(this.#spellings, symbol, () => symbol);
    this.#hidden = new Set(hidden);
  }

  /**
   * Return the id of a word that the model or the layer knows.
   * @param {string} symbol
   */
  #idOf(symbol) {
    const id = this.#model.vocabulary.ids.get(symbol) ?? this.#newWordIds.get(symbol);
    return /** @type {number} */ (id);
  }

  /** Return the ids of the forgotten words that this model knows. */
  #hiddenIds() {
    return [...this.#hidden].flatMap((symbol) => this.#model.vocabulary.ids.get(symbol) ?? []);
  }

  /**
   * Count the words and n-grams of a text, but none of its secrets.
   * @param {string} text
   */
  learn(text) {
    const { MOST_WORDS, MOST_RUNS } = this.#settings;
    const { tokenizer, metadata } = this.#model;
    const paragraphs = tokenizer.paragraphs(checkString(text));
    const learnt = withoutSecretSentences(metadata.announcements, paragraphs);
    for (const tokens of tokenizer.tokenRows(learnt)) {
      this.#learnSentence(tokens);
      if (this.#wordCounts.size > MOST_WORDS || this.#ngramCount > MOST_RUNS) this.#prune();
    }
  }

  /** @param {string[]} tokens */
  #learnSentence(tokens) {
    const { START, LONGEST_WORD } = this.#settings;
    let context = [START];
    let isKnownPair = false; // Whether the two symbols of the context had been written before.
    let isFirstWord = true;
    for (const token of tokens) {
      if (characterCount(token) > LONGEST_WORD || isSecret(this.#model.metadata.secrets, token)) {
        context = []; // No n-gram reaches across it.
        isKnownPair = false;
        continue;
      }
      const symbol = this.#model.symbolOf(token);
      this.#countWord(symbol);
      this.#noteSpelling(symbol, token, isFirstWord);

      // A trigram counts only if both its bigrams recur, so a new sentence leaves only pairs.
      /** @type {boolean} */
      const followsKnownPair = isKnownPair;
      isKnownPair = context.length > 0 && this.#countNgram(context.slice(-1), symbol) > 1;
      if (followsKnownPair && isKnownPair) this.#countNgram(context, symbol);
      context = [...context.slice(-1), symbol];
      if (isWord(token)) isFirstWord = false;
    }
  }

  /** @param {string} symbol */
  #countWord(symbol) {
    const count = (this.#wordCounts.get(symbol) ?? 0) + 1;
    // Deleting the symbol first moves it to the end, as the most recent.
    this.#wordCounts.delete(symbol);
    this.#wordCounts.set(symbol, count);
    for (const spelling of [symbol, this.#model.casing.lower(symbol)]) {
      if (this.#hidden.delete(spelling)) this.#suggester = null;
    }
  }

  /** @param {string} symbol @param {string} token @param {boolean} isFirstWord */
  #noteSpelling(symbol, token, isFirstWord) {
    // A sentence's first capital says nothing, unless nothing else is known.
    if (isFirstWord && this.#spellings.has(symbol)) return;
    const spelling = this.#model.casing.plainSpelling(token);
    if (this.#spellings.get(symbol) === spelling) return;
    this.#spellings.set(symbol, spelling);
    if (!this.#model.vocabulary.ids.has(symbol)) this.#suggester = null;
  }

  /**
   * Count a symbol after a context, and return its new count.
   * @param {string[]} context
   * @param {string} symbol
   */
  #countNgram(context, symbol) {
    const following = getOrCreate(this.#ngrams, context.join(SEPARATOR), () => new Map());
    if (!following.has(symbol)) this.#ngramCount += 1;
    const count = (following.get(symbol) ?? 0) + 1;
    following.set(symbol, count);
    return count;
  }

  /** Make room: keep the best words, by use and recency, and the n-grams that have recurred. */
  #prune() {
    const { MOST_WORDS, MOST_RUNS } = this.#settings;
    const ranked = Array.from(this.#wordCounts, ([symbol, count], position) => ({
      symbol,
      worth: Math.log(count) + (RECENCY_WEIGHT * position) / this.#wordCounts.size,
    }));
    ranked.sort((a, b) => b.worth - a.worth);
    const words = new Set(ranked.slice(0, KEPT_SHARE * MOST_WORDS).map(({ symbol }) => symbol));
    let minCount = 1;
    do {
      minCount *= 2;
      this.#keepOnly(words, minCount);
    } while (this.#ngramCount > KEPT_SHARE * MOST_RUNS);
  }

  /**
   * Return the n-grams that have only these words, and were written at least `minCount` times.
   * @param {Set<string>} words
   * @param {number} minCount
   */
  #ngramsAmong(words, minCount) {
    /** @type {Map<string, Counts>} */
    const ngrams = new Map();
    for (const [key, following] of this.#ngrams) {
      const context = key.split(SEPARATOR);
      if (!context.every((symbol) => words.has(symbol) || symbol === this.#settings.START))
        continue;
      const kept = [...following].filter(
        ([symbol, count]) => count >= minCount && words.has(symbol),
      );
      if (kept.length) ngrams.set(key, new Map(kept));
    }
    return ngrams;
  }

  /**
   * Drop all other words and all rarer n-grams.
   * @param {Set<string>} words
   * @param {number} minNgramCount
   */
  #keepOnly(words, minNgramCount) {
    this.#wordCounts = new Map([...this.#wordCounts].filter(([symbol]) => words.has(symbol)));
    this.#spellings = new Map([...this.#spellings].filter(([symbol]) => words.has(symbol)));
    this.#ngrams = this.#ngramsAmong(words, minNgramCount);
    this.#ngramCount = sum([...this.#ngrams.values()].map((following) => following.size));
    this.#suggester = null;
  }

  /**
   * Stop suggesting a word, in any letter case and with its possessives, until it is written again.
   * @param {string} word
   */
  forget(word) {
    const { tokenizer, casing, vocabulary, openVocabulary } = this.#model;
    const keyOf = (/** @type {string} */ text) => casefold(casing.lower(text)).replaceAll("ı", "i");
    const tokens = tokenizer.tokenize(checkString(word).normalize());
    const forgottenKeys = tokens
      .filter((token) => tokenizer.canBeSuggested(token) && !tokenizer.isElided(token))
      .map(keyOf);
    const isForgotten = (/** @type {string} */ symbol) =>
      [symbol, ...symbol.split("'")].some((part) => forgottenKeys.includes(keyOf(part)));

    const remaining = [...this.#wordCounts.keys()].filter((symbol) => !isForgotten(symbol));
    this.#keepOnly(new Set(remaining), 1);
    for (const symbol of vocabulary.ids.keys()) {
      if (isForgotten(symbol)) this.#hidden.add(symbol);
    }
    for (const token of tokens) {
      if (openVocabulary.canOffer(token)) this.#hidden.add(casing.lower(token));
    }
  }

  /**
   * Return suggestions as the model does, with this person's words and habits mixed in.
   * @param {string} text
   * @param {SuggestionCount} [count]
   */
  async suggest(text, count) {
    this.#suggester ??= this.#buildSuggester();
    return this.#model.suggestWith(text, count, this.#suggester, async (context) =>
      this.#interpolate(await this.#model.nextTokenProbs(context), context),
    );
  }

  /** Number the words that the model lacks, and return its suggester extended by them. */
  #buildSuggester() {
    const { tokenizer, casing, typos, suggester: base } = this.#model;
    const { ids, symbols } = this.#model.vocabulary;
    const newWords = [...this.#wordCounts.keys()].filter((symbol) => !ids.has(symbol));
    newWords.sort(compareStrings);
    this.#newWordIds = new Map(newWords.map((symbol, i) => [symbol, symbols.length + i]));
    const spellings = [...base.spellings];
    const unigramProbs = [...base.unigramProbs];
    const rarest = base.unigramProbs.slice(RESERVED).reduce((a, b) => Math.min(a, b));
    const entries = [];
    for (const [symbol, id] of this.#newWordIds) {
      spellings[id] = this.#spellings.get(symbol) ?? symbol;
      unigramProbs[id] = rarest;
      if (tokenizer.canBeSuggested(spellings[id]))
        entries.push(createEntry(casing, spellings[id], id, 0));
    }
    for (const id of this.#hiddenIds()) unigramProbs[id] = 0;
    const wordLists = [...base.wordLists, new WordList(entries, casing, typos)];
    const isAllowed = (/** @type {string} */ word) => {
      const symbol = this.#model.casing.lower(word);
      return ![symbol, ...symbol.split("'")].some((part) => this.#hidden.has(part));
    };
    return new Suggester(this.#model, spellings, unigramProbs, wordLists, isAllowed);
  }

  /**
   * Return the model's probabilities, with more for the words that this person favours.
   * @param {Float64Array} modelProbs
   */
  #rescaled(modelProbs) {
    const { RESCALING_PRIOR } = this.#settings;
    const { vocabulary, suggester } = this.#model;
    const counts = new Float64Array(modelProbs.length);
    for (const [symbol, count] of this.#wordCounts) {
      const id = vocabulary.ids.get(symbol);
      if (id !== undefined) counts[id] = count;
    }
    // UNKNOWN now stands for words that the layer lacks too, as each new word once was.
    counts[UNKNOWN] = this.#newWordIds.size;
    const scaled = modelProbs.map((prob, id) => {
      const ratio = 1 + counts[id] / (RESCALING_PRIOR * suggester.unigramProbs[id]);
      return prob * ratio;
    });
    const total = sum(scaled);
    return scaled.map((prob) => prob / total);
  }

  /**
   * Return a factor for the counts' weights, since they only blur a model that suits the person.
   * It starts at 1, and falls as the person's words prove to be the model's too.
   * @param {number} tokenCount
   */
  #novelty(tokenCount) {
    const { TOKENS_PER_NEW_WORD, MIN_NOVELTY, WORDS_TO_TRUST } = this.#settings;
    let newTokenCount = 0;
    for (const symbol of this.#newWordIds.keys())
      newTokenCount += this.#wordCounts.get(symbol) ?? 0;
    const novelty =
      (TOKENS_PER_NEW_WORD * newTokenCount + WORDS_TO_TRUST) / (tokenCount + WORDS_TO_TRUST);
    return Math.min(Math.max(novelty, MIN_NOVELTY), 1);
  }

  /**
   * Return the model's probabilities with the person's unigrams, bigrams and trigrams mixed in.
   * @param {Float64Array} modelProbs
   * @param {string[]} context
   */
  #interpolate(modelProbs, context) {
    const { START, WORDS_SHARE, WORDS_TO_TRUST, SENTENCE_WORD_SHARE, DOUBT } = this.#settings;
    const probs = new Float64Array(modelProbs.length + this.#newWordIds.size);
    const tokenCount = sum(this.#wordCounts.values());
    probs.set(tokenCount ? this.#rescaled(modelProbs) : modelProbs);
    /** @type {(counts: Counts, probPerCount: number) => void} */
    const mixIn = (counts, probPerCount) => {
      const backoffWeight = 1 - probPerCount * sum(counts.values());
      for (let id = 0; id < probs.length; id++) probs[id] *= backoffWeight;
      for (const [symbol, count] of counts) probs[this.#idOf(symbol)] += probPerCount * count;
    };

    // Words come in bursts, so the latest ones count more.
    const { RECENT_SHARE, RECENT_WORDS, RECENT_OFFSET } = this.#settings;
    const recent = [...this.#wordCounts.keys()].reverse().slice(0, RECENT_WORDS);
    const shares = recent.map((_, rank) => 1 / (rank + RECENT_OFFSET));
    const countPerShare = ((RECENT_SHARE / WORDS_SHARE) * tokenCount) / sum(shares);
    const unigrams = new Map(this.#wordCounts);
    recent.forEach((symbol, rank) =>
      unigrams.set(symbol, (unigrams.get(symbol) ?? 0) + countPerShare * shares[rank]),
    );
    const novelty = this.#novelty(tokenCount);
    const trustPerToken = novelty / (tokenCount + WORDS_TO_TRUST);
    mixIn(unigrams, WORDS_SHARE * trustPerToken);

    // The sentence's own words count too, though they have not been learnt yet.
    const symbols = context.map((token) => this.#model.symbolOf(token));
    const withIds = symbols.filter(
      (symbol) => this.#model.vocabulary.ids.has(symbol) || this.#newWordIds.has(symbol),
    );
    const sentenceWords = new Map(withIds.map((symbol) => [symbol, 1]));
    const wordWeight = SENTENCE_WORD_SHARE * trustPerToken * tokenCount;
    mixIn(sentenceWords, wordWeight / (1 + wordWeight * sentenceWords.size));

    const history = [START, ...symbols].slice(-2);
    for (let length = 1; length <= history.length; length++) {
      const following = this.#ngrams.get(history.slice(-length).join(SEPARATOR));
      if (!following) continue;
      // A trigram is a phrase that has recurred, which is news to any model.
      const backoff = length === 1 ? DOUBT / novelty : DOUBT;
      // As in Witten-Bell smoothing, a context with many different followers is trusted less.
      mixIn(following, 1 / (sum(following.values()) + backoff * (following.size + 1)));
    }
    for (const id of this.#hiddenIds()) probs[id] = 0;
    return probs;
  }

  /** Return the layer as a string for `model.personal`. It is sorted, so that it shows no text. */
  save() {
    /** @type {<Value>(entries: Iterable<[string, Value]>) => [string, Value][]} */
    const sorted = (entries) => [...entries].sort(([a], [b]) => compareStrings(a, b));
    const ranks = new Map(Array.from(this.#wordCounts.keys(), (symbol, rank) => [symbol, rank]));
    const respelt = [...this.#spellings].filter(([symbol, spelling]) => spelling !== symbol);
    return JSON.stringify({
      kind: FILE_KIND,
      counts: Object.fromEntries(sorted(this.#wordCounts)),
      recency: Object.fromEntries(sorted(ranks)),
      runs: sorted(this.#ngrams).map(([key, following]) => [
        key.split(SEPARATOR),
        Object.fromEntries(sorted(following)),
      ]),
      spellings: Object.fromEntries(sorted(respelt)),
      hidden: [...this.#hidden].sort(compareStrings),
    });
  }
}
