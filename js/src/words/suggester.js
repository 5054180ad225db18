// Fills a keyboard's suggestion bar from a language model's probabilities and the typed text.
import { casefold, characterCount, isLower, sum, withoutFirstCharacter } from "../text.js";
import { UNKNOWN } from "../vocabulary.js";
import { startsSentence } from "./tokenizer.js";
import { likeliest } from "./weighted.js";

/** @import { Suggestion } from "../index.js" */
/** @import { WordsModel } from "./model.js" */
/** @import { Typed } from "./tokenizer.js" */
/** @import { IsAllowed, Offers } from "./unknown-words.js" */
/** @import { Candidates, WordList } from "./word-list.js" */
/**
 * Returns the next token's probabilities, by id, after these tokens of a sentence.
 * @typedef {(context: string[]) => Promise<Float64Array>} NextTokenProbs
 */
/** @typedef {{id: number, probability: number}} ScoredWord */

/** A shorter word is never questioned once it is finished. */
const MIN_QUESTIONED_LENGTH = 3;
/** A model that keeps case has each word in up to about this many spellings. */
const SPELLINGS_PER_WORD = 3;

/**
 * Sort suggestions best first, and keep one of those that differ only in case.
 * @param {Suggestion[]} suggestions
 */
function distinctBestFirst(suggestions) {
  const sorted = suggestions.toSorted((a, b) => b.probability - a.probability);
  const keys = sorted.map(({ text }) => casefold(text));
  return sorted.filter((_, i) => keys.indexOf(keys[i]) === i);
}

/** @param {Offers} offers @param {number} factor @returns {Offers} */
function scaled(offers, factor) {
  return offers.map(([spelling, probability]) => [spelling, factor * probability]);
}

/** Ranks the next words, completions and corrections for a typed text. */
export class Suggester {
  #settings;
  #tokenizer;
  #casing;
  #unknownWords;
  #isAllowed;
  #suggestableIds;

  /**
   * @param {WordsModel} model
   * @param {string[]} spellings By id.
   * @param {number[]} unigramProbs By id: each word's probability in any context.
   * @param {WordList[]} wordLists The words with ids that may be suggested.
   * @param {IsAllowed} [isAllowed] Whether an unknown word has not been forgotten.
   */
  constructor(model, spellings, unigramProbs, wordLists, isAllowed = () => true) {
    this.spellings = spellings;
    this.unigramProbs = unigramProbs;
    this.wordLists = wordLists;
    this.#settings = model.metadata.suggestions;
    this.#tokenizer = model.tokenizer;
    this.#casing = model.casing;
    this.#unknownWords = model.unknownWords;
    this.#isAllowed = isAllowed;
    this.#suggestableIds = wordLists.flatMap((list) => list.entries.map((entry) => entry.id));
  }

  /**
   * Return up to `count` suggestions, best first.
   * @param {Typed} typed
   * @param {number} count
   * @param {NextTokenProbs} probsAfter
   * @returns {Promise<Suggestion[]>}
   */
  async suggest(typed, count, probsAfter) {
    const { context, partial } = typed;
    if (this.#tokenizer.isUnspaced(partial)) return this.#suggestUnspaced(typed, count, probsAfter);
    const probs = await probsAfter(context);
    if (partial) return this.#completeOrCorrect(typed, count, probs);

    const offers = this.#nextOffers(probs, count);
    const nextWords = this.#rank(offers, count, { isFirstWord: startsSentence(context) });
    const correction = count > 1 ? await this.#correctFinishedWord(typed, probsAfter) : null;
    if (!correction) return nextWords;
    // The correction takes the last place, with half the probability of the word before it.
    const kept = nextWords.slice(0, count - 1);
    const probability = (kept.at(-1)?.probability ?? 0) / 2;
    return [...kept, { ...correction, probability }];
  }

  /** @param {Float64Array} probs @param {number} count */
  #nextOffers(probs, count) {
    const words = this.#suggestableIds.map((id) => ({ id, probability: probs[id] }));
    const listed = this.#unknownWords.nextWords(count, this.#isAllowed);
    return [...this.#offers(words, count), ...scaled(listed, probs[UNKNOWN])];
  }

  /** @param {string} partial @param {boolean} allowsTypos @returns {Candidates} */
  #candidates(partial, allowsTypos) {
    const byList = this.wordLists.map((list) => list.candidates(partial, allowsTypos));
    return {
      costs: byList.flatMap(({ costs }) => costs),
      exactIds: byList.flatMap(({ exactIds }) => exactIds),
    };
  }

  /** @param {string} text */
  #isKnownWord(text) {
    const wordLists = [...this.wordLists, this.#unknownWords.wordList];
    return wordLists.some((list) => list.candidates(text, false).exactIds.length > 0);
  }

  /**
   * Return suggestions for a word that is partly typed.
   * @param {Typed} typed
   * @param {number} count
   * @param {Float64Array} probs
   */
  #completeOrCorrect({ partial, lead }, count, probs) {
    const allowsTypos = !this.#settings.NEVER_CORRECTED.search(lead + partial);
    const { costs, exactIds } = this.#candidates(partial, allowsTypos);
    // A noisy channel: the word's probability, times that of the typos.
    const weights = costs.map(([id, cost]) => {
      if (!cost) return probs[id];
      // A misspelt word is often one that its context did not expect, so its unigram counts too.
      return (probs[id] + this.#settings.USUAL_SHARE * this.unigramProbs[id]) * Math.exp(-cost);
    });
    const maxCost = allowsTypos ? Infinity : 0;
    const unknown = this.#unknownWords.match(partial, count, maxCost, this.#isAllowed);
    const completionsTotal =
      sum(weights.filter((_, i) => !costs[i][1])) + probs[UNKNOWN] * unknown.completionsTotal;
    const restTotal =
      sum(weights.filter((_, i) => costs[i][1])) + probs[UNKNOWN] * unknown.restTotal;
    const total = completionsTotal + restTotal || 1;
    const unknownScale = probs[UNKNOWN] / total;
    const words = costs.map(([id, cost], i) => ({ id, cost, probability: weights[i] / total }));

    const withoutTypos = words.filter(({ cost }) => cost === 0);
    const realWords = this.#offers(withoutTypos, count);
    realWords.push(...scaled(unknown.completions, unknownScale));
    const minProb = (this.#settings.MIN_FORM_PROB * completionsTotal) / total;
    const forms = scaled(unknown.forms, unknownScale).filter(([, prob]) => prob >= minProb);
    const completions = this.#rank([...realWords, ...forms], count, { partial });
    if (!allowsTypos) return completions;
    const withTypos = words.filter(({ cost }) => cost > 0);
    const corrected = this.#offers(withTypos, count);
    corrected.push(...scaled(unknown.corrections, unknownScale));
    const corrections = this.#rank(corrected, count, { partial, isCorrection: true });
    // Corrections take the places that real words leave, and otherwise one at most.
    const correctionCount = Math.max(count - this.#rank(realWords, count, {}).length, 1);
    const contenders = [...completions, ...corrections.slice(0, correctionCount)];
    const suggestions = distinctBestFirst(contenders).slice(0, count);

    if (count > 1 && suggestions.some(({ correction }) => correction)) {
      // A word that was typed rightly then stays in sight.
      const exactWords = words.filter(({ id }) => exactIds.includes(id));
      const offers = [...this.#offers(exactWords, 1), ...scaled(unknown.exact, unknownScale)];
      const [exact] = this.#rank(offers, 1, { partial });
      const shown = suggestions.map(({ text }) => casefold(text));
      if (exact && !shown.includes(casefold(exact.text))) suggestions[count - 1] = exact;
    }
    return suggestions;
  }

  /**
   * Return a correction for an unknown word that a space has just ended, or null. It must be likelier
   * than that the word is right.
   * @param {Typed} typed
   * @param {NextTokenProbs} probsAfter
   */
  async #correctFinishedWord({ context, finished, lead }, probsAfter) {
    const word = finished.trimEnd();
    if (characterCount(word) < MIN_QUESTIONED_LENGTH) return null;
    if (this.#settings.NEVER_CORRECTED.search(lead + word)) return null;
    if (!isLower(withoutFirstCharacter(word)) || this.#isKnownWord(word)) return null;
    const { costs } = this.#candidates(word, true);
    const probs = await probsAfter(context.slice(0, -1));
    const words = costs
      .filter(([, cost]) => cost > 0 && cost <= this.#settings.PLAIN_SLIP)
      .map(([id, cost]) => ({ id, probability: probs[id] * Math.exp(-cost) }));
    const listed = this.#unknownWords.match(word, 1, this.#settings.PLAIN_SLIP, this.#isAllowed);
    const offers = [...this.#offers(words, 1), ...scaled(listed.corrections, probs[UNKNOWN])];
    const [best] = this.#rank(offers, 1, { partial: word, isCorrection: true });
    const isLikelier = best?.probability > probs[UNKNOWN] * this.#unknownWords.unlistedProb(word);
    return isLikelier ? { ...best, replaces: finished } : null;
  }

  /**
   * Return the typed text with its last tokens joined, if together they are the start of a word.
   * The tokenizer may cut half a word as if it were several.
   * @param {Typed} typed
   */
  #rejoinHalfWord({ context, partial }) {
    for (const tokenCount of [2, 1]) {
      if (context.length < tokenCount) continue;
      const joined = context.slice(-tokenCount).join("") + partial;
      const bare = this.#casing.bareKeys(joined);
      const wordLists = [...this.wordLists, this.#unknownWords.wordList];
      const startsWord = wordLists.some((list) => list.startingWith(bare, 1).length > 0);
      if (startsWord && !this.#isKnownWord(joined)) {
        return { context: context.slice(0, -tokenCount), partial: joined };
      }
    }
    return { context, partial };
  }

  /**
   * Return suggestions in a script without spaces, where nothing says that a word is over: the
   * last one may go on, or a new one may start.
   * @param {Typed} typed
   * @param {number} count
   * @param {NextTokenProbs} probsAfter
   */
  async #suggestUnspaced(typed, count, probsAfter) {
    const { context, partial } = this.#rejoinHalfWord(typed);
    const probs = await probsAfter(context);
    const nextProbs = await probsAfter([...context, partial]);
    const { costs, exactIds } = this.#candidates(partial, false);
    const longerIds = costs.map(([id]) => id).filter((id) => !exactIds.includes(id));

    const unknown = this.#unknownWords.match(partial, count + 1, 0, this.#isAllowed);
    const longerListed = unknown.completions.filter(([word]) => word !== unknown.exact[0]?.[0]);
    const listed = scaled(longerListed, probs[UNKNOWN]);

    const unseenWordProb = probs[UNKNOWN] * this.#settings.UNSEEN_SHARE;
    const endedProb = sum(exactIds.map((id) => probs[id])) || unseenWordProb;
    const longerWords = longerIds.map((id) => ({ id, probability: probs[id] }));
    const total =
      endedProb + sum(longerIds.map((id) => probs[id])) + sum(listed.map(([, prob]) => prob));
    const longer = [...this.#offers(longerWords, count), ...listed];
    const contenders = [
      ...this.#rank(scaled(longer, 1 / total), count, { partial }),
      ...this.#rank(scaled(this.#nextOffers(nextProbs, count), endedProb / total), count, {}),
    ];
    return distinctBestFirst(contenders).slice(0, count);
  }

  /**
   * Return the likeliest of these words, and enough for `count` that differ beyond case.
   * @param {ScoredWord[]} words
   * @param {number} count
   * @returns {Offers}
   */
  #offers(words, count) {
    const probs = words.map(({ probability }) => probability);
    const best = likeliest(probs, SPELLINGS_PER_WORD * count, (index) => words[index].id);
    return best.map((index) => [this.spellings[words[index].id], probs[index]]);
  }

  /**
   * Return the best `count` words as suggestions. Spellings that differ only in case become one,
   * with their probabilities added.
   * @param {Offers} offers
   * @param {number} count
   * @param {{partial?: string, isFirstWord?: boolean, isCorrection?: boolean}} situation
   */
  #rank(offers, count, { partial = "", isFirstWord = false, isCorrection = false }) {
    /** @type {Map<string, Suggestion>} */
    const byLowerCase = new Map();
    for (const [spelling, probability] of offers) {
      const key = this.#casing.lower(spelling);
      const twin = byLowerCase.get(key);
      if (twin) {
        twin.probability += probability;
      } else if (probability) {
        // A word that has been forgotten has none.
        const text = this.#casing.matchTyped(spelling, partial, isFirstWord);
        byLowerCase.set(key, { text, probability, replaces: partial, correction: isCorrection });
      }
    }
    return [...byLowerCase.values()].sort((a, b) => b.probability - a.probability).slice(0, count);
  }
}
