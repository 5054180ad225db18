// What was typed -> the words that may have been meant, each with its cost. See typos.py.
import { inOrder, kept } from "../text.js";
import { isShouted } from "./casing.js";
import { nearTo } from "./slips.js";

/** @import { Casing } from "./casing.js" */
/** @import { Slips } from "./slips.js" */
/** @typedef {{id: number, prior: number, bare: string, keys: string}} Entry */
/** @typedef {{costs: [id: number, cost: number][], exact: number[]}} Readings */

/** @type {(casing: Casing, spelling: string, id: number, prior: number) => Entry} */
export const entryOf = (casing, spelling, id, prior) => ({
  id,
  prior,
  bare: casing.bareKeys(spelling),
  keys: casing.keys(spelling),
});

export class WordList {
  /** @type {Map<number, string[]>} */
  #starts = new Map();
  /** @type {Map<string, Entry[]>} */
  #sounds = new Map();

  /** @param {Entry[]} entries @param {Casing} casing @param {Slips} slips */
  constructor(entries, casing, slips) {
    this.entries = entries.toSorted((a, b) => inOrder(a.bare, b.bare) || inOrder(a.keys, b.keys));
    this.casing = casing;
    this.slips = slips;
    this.words = this.entries.map((own) => own.bare);
    const sounds = slips.soundsOf(this.words);
    this.entries.forEach(
      (own, n) => sounds[n] && kept(this.#sounds, sounds[n], () => []).push(own),
    );
  }

  /** The entries that begin so. @param {string} bare */
  span(bare, most = Infinity) {
    const { entries } = this;
    let [start, stop] = [0, entries.length];
    while (start < stop) {
      const middle = (start + stop) >> 1;
      if (entries[middle].bare < bare) start = middle + 1;
      else stop = middle;
    }
    while (stop - start < most && entries[stop]?.bare.startsWith(bare)) stop += 1;
    return entries.slice(start, stop);
  }

  /** @type {(partial: string, withSlips: boolean) => Readings} */
  readings(partial, withSlips) {
    const { MARKS, UNFINISHED, LONGEST_WORD } = this.slips.costs;
    const [bare, keys] = [this.casing.bareKeys(partial), this.casing.keys(partial)];
    const [span, isLoose] = [
      this.span(bare),
      isShouted(partial) && /^\p{Script=Greek}/u.test(partial),
    ];
    const costs =
      withSlips && bare.length > 1 && bare.length <= LONGEST_WORD ? this.#slipped(bare) : new Map();
    for (const own of span) {
      const unmarked = MARKS + (own.bare === bare ? 0 : UNFINISHED / 2);
      costs.set(own.id, isLoose || own.keys.startsWith(keys) ? 0 : unmarked);
    }
    return {
      costs: [...costs],
      exact: span.slice(0, 8).flatMap((own) => (own.keys === keys ? [own.id] : [])),
    };
  }

  /** @param {string} bare */
  #slipped(bare) {
    const [{ slips }, { WEIGHED, BY_SOUND, UNFINISHED }] = [this, this.slips.costs];
    const most = bare.length < 4 ? 1 : bare.length < 7 ? 2 : 3;
    const each = nearTo(bare, this.words, most).filter(
      ([n]) => this.words[n].length >= bare.length - 2,
    );
    const near = new Map(each.map(([n, count]) => [this.entries[n], count]));
    const alike = (bare.length > 3 && this.#sounds.get(slips.soundsOf([bare])[0])) || [];
    for (const own of alike) near.set(own, Math.min(near.get(own) ?? 2, 2));
    const likeliest = [...near]
      .sort(([a, m], [b, n]) => 5 * m - a.prior - (5 * n - b.prior))
      .slice(0, WEIGHED);
    const costs = new Map(
      likeliest.map(([own]) => [
        own.id,
        slips.cost(bare, own.bare) * (alike.includes(own) ? BY_SOUND : 1),
      ]),
    );
    const starts = bare.length > 2 ? this.#beginnings(bare.length) : [];
    for (const [n] of nearTo(bare, starts, 1)
      .filter(([, count]) => count)
      .slice(0, 2 * WEIGHED)) {
      const [start, cost] = [starts[n], slips.cost(bare, starts[n]) + UNFINISHED];
      for (const { id } of this.span(start, 200))
        costs.set(id, Math.min(costs.get(id) ?? cost, cost));
    }
    return costs;
  }

  /** @param {number} length */
  #beginnings(length) {
    return kept(this.#starts, length, () => {
      const found = new Set();
      for (const { bare } of this.entries) {
        for (let n = Math.max(length - 1, 3); n <= length + 1 && n < bare.length; n++)
          found.add(bare.slice(0, n));
      }
      return [...found].sort();
    });
  }
}
