// Measures how far a typed word is from one that may have been meant.

/** @import { WordsMetadata } from "../schema.js" */

/** In nats: what a stray vowel or neighbouring key costs beyond a near substitution. */
const STRAY_KEY_SURCHARGE = 0.5;
const PRINTABLE_ASCII = /^[ -~]*$/;

/**
 * Return the index and the distance of each word that is at most `maxEdits` from `typed`. The
 * distance is optimal string alignment: Levenshtein's, with a swap of two letters as one edit.
 * @param {string} typed
 * @param {string[]} words Sorted, so that neighbours share the rows for their common prefix.
 * @param {number} maxEdits
 */
export function findWithinEdits(typed, words, maxEdits) {
  // rows[i][j] is the distance from a word's first i letters to the first j that were typed.
  const rows = Array.from({ length: typed.length + maxEdits + 2 }, (_, i) =>
    Int32Array.from({ length: typed.length + 1 }, (_, j) => i + j),
  );
  /** @type {{index: number, edits: number}[]} */
  const matches = [];
  let prefix = ""; // The letters that the rows are filled in for.
  let isHopeless = false; // Whether every word with that prefix is too far.
  words.forEach((word, index) => {
    let i = 0;
    while (i < prefix.length && word.charCodeAt(i) === prefix.charCodeAt(i)) i += 1;
    if (isHopeless && i === prefix.length) return;

    isHopeless = false;
    for (; i < word.length && !isHopeless; i++) {
      const previous = rows[i];
      const row = rows[i + 1];
      let rowMinimum = row[0];
      for (let j = 0; j < typed.length; j++) {
        const substituted = previous[j] + (word.charCodeAt(i) === typed.charCodeAt(j) ? 0 : 1);
        let edits = Math.min(substituted, previous[j + 1] + 1, row[j] + 1);
        const isSwap = i > 0 && j > 0 && word[i] === typed[j - 1] && word[i - 1] === typed[j];
        if (isSwap) edits = Math.min(edits, rows[i - 1][j - 1] + 1);
        row[j + 1] = edits;
        rowMinimum = Math.min(rowMinimum, edits);
      }
      isHopeless = rowMinimum > maxEdits;
    }
    prefix = word.slice(0, i);
    const edits = rows[i][typed.length];
    if (edits <= maxEdits) matches.push({ index, edits });
  });
  return matches;
}

/**
 * Return the stretch of each word in which the two differ, with one letter to spare at either end
 * to show doubling. At a word's edge, that letter is a space.
 * @param {string} a
 * @param {string} b
 */
function differingParts(a, b) {
  const shorter = Math.min(a.length, b.length);
  let prefixLength = 0;
  while (prefixLength < shorter && a[prefixLength] === b[prefixLength]) prefixLength += 1;
  let suffixLength = 0;
  while (
    prefixLength + suffixLength < shorter &&
    a.at(-1 - suffixLength) === b.at(-1 - suffixLength)
  ) {
    suffixLength += 1;
  }
  return [a, b].map((word) => ` ${word} `.slice(prefixLength, word.length + 2 - suffixLength));
}

/** The error model of a noisy-channel spelling corrector: what each typo costs, in nats. */
export class TypoModel {
  #neighbours;
  #confusable;
  #soundRules;

  /** @param {WordsMetadata} metadata */
  constructor({ typos, sounds }) {
    this.settings = typos;
    this.#neighbours = new Set(typos.NEIGHBOURS);
    this.#confusable = new Set([...typos.NEIGHBOURS, ...typos.ALIKE]);
    this.#soundRules = sounds.RULES;
  }

  /**
   * Return each word's phonetic key, or "" for a word that is not ASCII.
   * @param {string[]} words
   */
  phoneticKeys(words) {
    // One text with a word on each line needs each rule only once.
    let text = words.map((word) => (PRINTABLE_ASCII.test(word) ? word : "")).join("\n");
    for (const [spelling, sound] of this.#soundRules) text = spelling.replaceAll(text, sound);
    return text.split("\n");
  }

  /**
   * Return the cost of leaving out letter j of the word that was meant.
   * @param {string} meant
   * @param {number} j
   */
  #omissionCost(meant, j) {
    const isDoubled = meant[j] === meant[j - 1] || meant[j] === meant[j + 1];
    return isDoubled ? this.settings.DOUBLING : this.settings.OMISSION;
  }

  /**
   * Return the cost of typing letter i where none was meant.
   * @param {string} typed
   * @param {number} i
   */
  #insertionCost(typed, i) {
    const { OMISSION, NEAR, EXTRA } = this.settings;
    const letter = typed[i];
    const beside = [typed[i - 1], typed[i + 1]];
    if (beside.includes(letter)) return OMISSION;
    const isLikely =
      "aeiou".includes(letter) || beside.some((other) => this.#neighbours.has(letter + other));
    return isLikely ? NEAR + STRAY_KEY_SURCHARGE : EXTRA;
  }

  /** @param {string} typedLetter @param {string} meantLetter */
  #substitutionCost(typedLetter, meantLetter) {
    if (typedLetter === meantLetter) return 0;
    return this.#confusable.has(typedLetter + meantLetter)
      ? this.settings.NEAR
      : this.settings.OTHER;
  }

  /**
   * Return the cost of the cheapest typos that turn one word into the other: a weighted edit
   * distance.
   * @param {string} typedWord
   * @param {string} meantWord
   */
  cost(typedWord, meantWord) {
    const { SWAP, AT_THE_START } = this.settings;
    // What both share costs nothing. The first and last letter of each part are only context.
    const [typed, meant] = differingParts(typedWord, meantWord);

    // In row i, item j is the cost of typing letters 1 to i for letters 1 to j of `meant`.
    const omissionCosts = [0];
    let previous = [0];
    for (let j = 1; j < meant.length - 1; j++) {
      omissionCosts.push(this.#omissionCost(meant, j));
      previous.push(previous[j - 1] + omissionCosts[j]);
    }
    let beforePrevious = previous;
    for (let i = 1; i < typed.length - 1; i++) {
      const insertionCost = this.#insertionCost(typed, i);
      const row = [previous[0] + insertionCost];
      for (let j = 1; j < meant.length - 1; j++) {
        let best = Math.min(
          previous[j - 1] + this.#substitutionCost(typed[i], meant[j]),
          previous[j] + insertionCost,
          row[j - 1] + omissionCosts[j],
        );
        const isSwap = i > 1 && j > 1 && typed[i] === meant[j - 1] && typed[i - 1] === meant[j];
        if (isSwap) best = Math.min(best, beforePrevious[j - 2] + SWAP);
        row.push(best);
      }
      beforePrevious = previous;
      previous = row;
    }
    const total = previous[previous.length - 1];
    return typedWord[0] === meantWord[0] ? total : total + AT_THE_START;
  }
}
