// Looks a word's lemma up, or else chooses it among the network's best edits.
import { sum } from "../text.js";
import { capitalised } from "./words.js";

/** @import { TagsMetadata } from "../schema.js" */
/** @typedef {TagsMetadata["columns"][number]} Column */

/**
 * Return the lemma, or "" if the word lacks what is to be cut.
 * @param {string} word
 * @param {Column["edits"][number]} edit
 */
function applyEdit(word, [letterCase, cutStart, cutEnd, newStart, newEnd]) {
  const lower = word.replaceAll("İ", "i").toLowerCase();
  const [start, stop] = [cutStart.length, word.length - cutEnd.length];
  if (start > stop || !lower.startsWith(cutStart) || !lower.endsWith(cutEnd)) return "";
  const stem = (letterCase === "keep" ? word : lower).slice(start, stop);
  return newStart + (letterCase === "title" ? capitalised(stem) : stem) + newEnd;
}

/** Chooses the labels in one column of edits. */
export class Lemmatiser {
  /** @param {Column} column @param {TagsMetadata} metadata */
  constructor(column, { lemmas, rules }) {
    this.edits = column.edits;
    this.rules = rules;
    /** @type {Map<string, Map<string, string>>} By tag, and then by word. */
    this.lookup = lemmas.get(column.name) ?? new Map();
    this.known = new Set([...this.lookup.values()].flatMap((byWord) => [...byWord.values()]));
  }

  /**
   * Return a word's lemma and its probability, given its best edits and theirs.
   * @param {string} word In NFC.
   * @param {string} tag
   * @param {number[]} edits
   * @param {number[]} probs
   */
  choose(word, tag, edits, probs) {
    const { LOOKUP_CONFIDENCE, MIN_EDIT_PROB, KNOWN_LEMMA_ODDS } = this.rules;
    const seen = this.lookup.get(tag)?.get(word);
    if (seen) return { label: seen, prob: LOOKUP_CONFIDENCE };
    /** @type {Map<string, number>} */
    const weights = new Map();
    for (const [i, edit] of edits.entries()) {
      const lemma = probs[i] >= MIN_EDIT_PROB && applyEdit(word, this.edits[edit]);
      if (!lemma) continue;
      const weight = probs[i] * (this.known.has(lemma) ? KNOWN_LEMMA_ODDS : 1);
      weights.set(lemma, (weights.get(lemma) ?? 0) + weight);
    }
    const [[label, weight] = [word, 0]] = [...weights].sort(([, a], [, b]) => b - a);
    return { label, prob: weight && weight / (sum([...weights.values()]) + 1 - sum(probs)) };
  }
}
