// Finds the words that a typed text may stand for, each with the cost of the typos that it takes.
import { compareStrings, getOrCreate } from "../text.js";
import { isAllCaps } from "./casing.js";
import { findWithinEdits } from "./typos.js";
import { startingWith } from "./weighted.js";

/** @import { Casing } from "./casing.js" */
/** @import { TypoModel } from "./typos.js" */
/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {number} logPrior The word's rough log-probability.
 * @property {string} keys What is pressed to type it.
 * @property {string} bare The same without accents and apostrophes.
 */
/**
 * @typedef {object} Candidates
 * @property {[id: number, cost: number][]} costs In nats. A word that begins as typed has 0.
 * @property {number[]} exactIds The typed word itself, in each of its spellings.
 */

/** An exact match sorts before its completions, so it is among this many first entries. */
const MAX_EXACT_MATCHES = 8;
/** For choosing which candidates to weigh, an edit costs about this many nats. */
const ROUGH_EDIT_COST = 5;
/** A word that sounds like the typed one counts as at most this many edits away. */
const SOUND_ALIKE_EDITS = 2;
const MIN_SOUND_ALIKE_LENGTH = 4;
/** In a longer list, so many words are three edits away that the search is slow and tells little. */
const LONG_LIST_WORDS = 50_000;
/** A correction is at most this many letters shorter than what was typed. */
const MAX_EXTRA_LETTERS = 2;
/** A typo in an unfinished word is looked for once this many letters are typed. */
const MIN_PREFIX_LENGTH = 3;
const MAX_WORDS_PER_PREFIX = 200;

/** @param {number} length @param {number} wordCount */
function maxEditsFor(length, wordCount) {
  if (length < 4) return 1;
  return length < 7 || wordCount > LONG_LIST_WORDS ? 2 : 3;
}

/**
 * Return a word's entry for a WordList.
 * @param {Casing} casing
 * @param {string} spelling
 * @param {number} id
 * @param {number} logPrior
 * @returns {Entry}
 */
export function createEntry(casing, spelling, id, logPrior) {
  return { id, logPrior, bare: casing.bareKeys(spelling), keys: casing.keys(spelling) };
}

/** Words, sorted by the keys that type them, to be searched by prefix, by edits and by sound. */
export class WordList {
  /** @type {Map<number, string[]>} */
  #prefixesByLength = new Map();
  /** @type {Map<string, Entry[]>} */
  #entriesBySound = new Map();
  #bareWords;
  #casing;
  #typos;

  /** @param {Entry[]} entries @param {Casing} casing @param {TypoModel} typos */
  constructor(entries, casing, typos) {
    this.entries = entries.toSorted(
      (a, b) => compareStrings(a.bare, b.bare) || compareStrings(a.keys, b.keys),
    );
    this.#bareWords = this.entries.map((entry) => entry.bare);
    this.#casing = casing;
    this.#typos = typos;
    const sounds = typos.phoneticKeys(this.#bareWords);
    this.entries.forEach((entry, i) => {
      if (sounds[i]) getOrCreate(this.#entriesBySound, sounds[i], () => []).push(entry);
    });
  }

  /**
   * Return the first entries whose bare keys start with these.
   * @param {string} bare
   */
  startingWith(bare, maxCount = Infinity) {
    const [start, stop] = startingWith(this.#bareWords, bare);
    return this.entries.slice(start, Math.min(stop, start + maxCount));
  }

  /**
   * Return the words that complete a partly typed one and, with `allowsTypos`, its corrections.
   * @param {string} partial
   * @param {boolean} allowsTypos
   * @returns {Candidates}
   */
  candidates(partial, allowsTypos) {
    const { MARKS, UNFINISHED, LONGEST_WORD } = this.#typos.settings;
    const bare = this.#casing.bareKeys(partial);
    const keys = this.#casing.keys(partial);
    const canCorrect = allowsTypos && bare.length > 1 && bare.length <= LONGEST_WORD;
    /** @type {Map<number, number>} */
    const costs = canCorrect ? this.#corrections(bare) : new Map();

    // Greek in capitals is rightly written without accents.
    const ignoresAccents = isAllCaps(partial) && /^\p{Script=Greek}/u.test(partial);
    const completions = this.startingWith(bare);
    for (const entry of completions) {
      if (ignoresAccents || entry.keys.startsWith(keys)) costs.set(entry.id, 0);
      else if (entry.bare === bare) costs.set(entry.id, MARKS);
      else costs.set(entry.id, MARKS + UNFINISHED / 2);
    }
    const exact = completions.slice(0, MAX_EXACT_MATCHES).filter((entry) => entry.keys === keys);
    return { costs: [...costs], exactIds: exact.map((entry) => entry.id) };
  }

  /**
   * Return the cost, by id, of each word that may have been mistyped so.
   * @param {string} bare
   */
  #corrections(bare) {
    const costs = this.#wholeWordCorrections(bare);
    if (bare.length < MIN_PREFIX_LENGTH) return costs;

    // The text may also be the start of a longer word, with one typo.
    const { WEIGHED, UNFINISHED } = this.#typos.settings;
    const prefixes = this.#prefixesNear(bare.length);
    const mistyped = findWithinEdits(bare, prefixes, 1).filter(({ edits }) => edits > 0);
    for (const { index } of mistyped.slice(0, 2 * WEIGHED)) {
      const cost = this.#typos.cost(bare, prefixes[index]) + UNFINISHED;
      for (const { id } of this.startingWith(prefixes[index], MAX_WORDS_PER_PREFIX)) {
        costs.set(id, Math.min(costs.get(id) ?? cost, cost));
      }
    }
    return costs;
  }

  /** @param {string} bare */
  #wholeWordCorrections(bare) {
    const { WEIGHED, BY_SOUND } = this.#typos.settings;
    /** @type {Map<Entry, number>} */
    const editCounts = new Map();
    for (const { index, edits } of findWithinEdits(
      bare,
      this.#bareWords,
      maxEditsFor(bare.length, this.entries.length),
    )) {
      const entry = this.entries[index];
      if (entry.bare.length >= bare.length - MAX_EXTRA_LETTERS) editCounts.set(entry, edits);
    }
    const soundAlikes = this.#soundAlikes(bare);
    for (const entry of soundAlikes) {
      editCounts.set(entry, Math.min(editCounts.get(entry) ?? Infinity, SOUND_ALIKE_EDITS));
    }

    // The true cost is slow to work out, so only the likeliest by a rough one are weighed.
    const ranked = Array.from(editCounts, ([entry, edits]) => ({
      entry,
      roughCost: ROUGH_EDIT_COST * edits - entry.logPrior,
    }));
    ranked.sort((a, b) => a.roughCost - b.roughCost);
    /** @type {Map<number, number>} */
    const costs = new Map();
    for (const { entry } of ranked.slice(0, WEIGHED)) {
      const cost = this.#typos.cost(bare, entry.bare);
      costs.set(entry.id, soundAlikes.includes(entry) ? cost * BY_SOUND : cost);
    }
    return costs;
  }

  /** @param {string} bare */
  #soundAlikes(bare) {
    if (bare.length < MIN_SOUND_ALIKE_LENGTH) return [];
    const [sound] = this.#typos.phoneticKeys([bare]);
    return this.#entriesBySound.get(sound) ?? [];
  }

  /**
   * Return the words' proper prefixes within one letter of this length, sorted.
   * @param {number} length
   */
  #prefixesNear(length) {
    return getOrCreate(this.#prefixesByLength, length, () => {
      const shortest = Math.max(length - 1, MIN_PREFIX_LENGTH);
      const prefixes = new Set();
      for (const word of this.#bareWords) {
        const longest = Math.min(length + 1, word.length - 1);
        for (let stop = shortest; stop <= longest; stop++) prefixes.add(word.slice(0, stop));
      }
      return [...prefixes].sort();
    });
  }
}
