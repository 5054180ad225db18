// Looks a word's lemma up, or else chooses it among the network's best edits.
import { sum } from "../text.js";
import { capitalised } from "./words.js";

/** @import { TagsMetadata } from "../schema.js" */
/** @typedef {TagsMetadata["columns"][number]} Column */

/**
 * Apply a pair of edits, as the graph numbers them. Return "" if they do not fit.
 * @param {string} word
 * @param {Column} column
 * @param {number} pairNumber
 */
function edited(word, { start_edits, end_edits }, pairNumber) {
  const [cutStart, newStart, letterCase] = start_edits[Math.floor(pairNumber / end_edits.length)];
  const [cutEnd, newEnd] = end_edits[pairNumber % end_edits.length];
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
    this.column = column;
    this.rules = rules;
    /** @type {Map<string, Map<string, string[]>>} By tag, and then by word. */
    this.lookup = lemmas.get(column.name) ?? new Map();
    this.known = new Set(
      [...this.lookup.values()].flatMap((byWord) => [...byWord.values()].flat()),
    );
  }

  /**
   * Return a word's lemma and its probability, given its best edits and theirs.
   * @param {string} word In NFC.
   * @param {string} tag
   * @param {number[]} edits
   * @param {number[]} probs
   */
  choose(word, tag, edits, probs) {
    const { LOOKUP_CONFIDENCE, COMMONEST_LEMMA_BONUS, MIN_EDIT_PROB, KNOWN_LEMMA_ODDS } =
      this.rules;
    const seen = this.lookup.get(tag)?.get(word) ?? this.lookup.get("")?.get(word);
    if (seen?.length === 1) return { label: seen[0], prob: LOOKUP_CONFIDENCE };
    /** @type {Map<string, number>} */
    const candidates = new Map();
    for (const [i, edit] of edits.entries()) {
      const lemma = probs[i] >= MIN_EDIT_PROB && edited(word, this.column, edit);
      if (lemma) candidates.set(lemma, (candidates.get(lemma) ?? 0) + probs[i]);
    }
    const choices = (seen ?? [...candidates.keys()]).map((label, rank) => {
      const prob = candidates.get(label) ?? 0;
      if (seen) return { label, weight: rank ? prob : prob + COMMONEST_LEMMA_BONUS };
      return { label, weight: this.known.has(label) ? prob * KNOWN_LEMMA_ODDS : prob };
    });
    const [best] = choices.sort((one, other) => other.weight - one.weight);
    if (!best) return { label: word, prob: 0 };
    const total = sum(choices.map(({ weight }) => weight)) + 1 - sum([...candidates.values()]);
    return { label: best.label, prob: best.weight / total };
  }
}
