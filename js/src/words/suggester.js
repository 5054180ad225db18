// A distribution over words + what has been typed -> the suggestion bar. See suggestions.py.
import { casefold, first, isLower, size, sum, UNKNOWN } from "../text.js";
import { startsSentence } from "./bounds.js";

/** @import { Suggestion } from "../index.js" */
/** @import { Typed } from "./bounds.js" */
/** @import { WordsModel } from "./model.js" */
/** @import { WordList } from "./word-list.js" */
/** @typedef {(context: string[]) => Promise<Float64Array>} Distribution */
/** @typedef {[id: number, share: number][]} Shares */

/** @param {Suggestion[]} found */
function bestFirst(found) {
  const sorted = found.toSorted((a, b) => b.probability - a.probability);
  const keys = sorted.map((own) => casefold(own.text));
  return sorted.filter((_, n) => keys.indexOf(keys[n]) === n);
}

export class Suggester {
  /**
   * @param {WordsModel} model
   * @param {string[]} spellings By id, as is `usual`.
   * @param {number[]} usual
   * @param {WordList[]} lists
   */
  constructor({ metadata, bounds, casing }, spellings, usual, lists) {
    this.rules = metadata.suggestions;
    this.bounds = bounds;
    this.casing = casing;
    this.spellings = spellings;
    this.usual = usual;
    this.lists = lists;
    this.ids = lists.flatMap((list) => list.entries.map((own) => own.id));
  }

  /** @type {(typed: Typed, count: number, after: Distribution) => Promise<Suggestion[]>} */
  async suggest(typed, count, after) {
    const { context, partial } = typed;
    if (this.bounds.isUnspaced(partial)) return this.#unspaced(context, partial, count, after);
    const following = await after(context);
    if (partial) return this.#completed(partial, count, following);
    const found = this.#ranked(
      this.ids.map((id) => [id, following[id]]),
      count,
      "",
      startsSentence(context),
    );
    const mended = count > 1 && (await this.#mended(typed, after));
    if (!mended) return found;
    const probability = ((found[count - 2] ?? found.at(-1))?.probability ?? 0) / 2;
    return [...found.slice(0, count - 1), { ...mended, probability }];
  }

  /** @param {string} partial @param {boolean} withSlips */
  #readings(partial, withSlips) {
    const each = this.lists.map((own) => own.readings(partial, withSlips));
    return { costs: each.flatMap((own) => own.costs), exact: each.flatMap((own) => own.exact) };
  }

  /** @param {string} partial @param {number} count @param {Float64Array} following */
  #completed(partial, count, following) {
    const { costs, exact } = this.#readings(partial, true);
    const odds = costs.map(
      ([id, cost]) =>
        (following[id] + (cost ? this.rules.USUAL_SHARE * this.usual[id] : 0)) * Math.exp(-cost),
    );
    const total = sum(odds) || 1;
    /** @type {(isKept: (id: number, cost: number) => unknown) => Shares} */
    const shares = (isKept) =>
      costs.flatMap(([id, cost], n) => (isKept(id, cost) ? [[id, odds[n] / total]] : []));
    const plain = this.#ranked(
      shares((_, cost) => !cost),
      count,
      partial,
      false,
    );
    const others = this.#ranked(
      shares((_, cost) => cost),
      count,
      partial,
      false,
      true,
    );
    // Corrections take the places that completions leave, and otherwise one at most.
    const found = bestFirst([
      ...plain,
      ...others.slice(0, Math.max(count - plain.length, 1)),
    ]).slice(0, count);
    if (count > 1 && found.some((own) => own.correction)) {
      // A word that was typed rightly then stays in sight.
      const [right] = this.#ranked(
        shares((id) => exact.includes(id)),
        1,
        partial,
        false,
      );
      if (right && !found.some((own) => casefold(own.text) === casefold(right.text)))
        found[count - 1] = right;
    }
    return found;
  }

  /** A correction for an unknown word that a space has just ended. @param {Typed} typed @param {Distribution} after */
  async #mended({ context, finished }, after) {
    const word = finished.trimEnd();
    if (
      size(word) < 3 ||
      !isLower(word.slice(first(word).length)) ||
      this.#readings(word, false).exact.length
    )
      return null;
    const plain = this.#readings(word, true).costs.filter(
      ([, cost]) => cost > 0 && cost <= this.rules.PLAIN_SLIP,
    );
    const following = await after(context.slice(0, -1));
    const [best] = this.#ranked(
      plain.map(([id, cost]) => [id, following[id] * Math.exp(-cost)]),
      1,
      word,
      false,
      true,
    );
    return best && { ...best, replaces: finished };
  }

  /** No space says that a word is over: it may go on, or a new one may start.
   * @param {string[]} tokens @param {string} end @param {number} count @param {Distribution} after */
  async #unspaced(tokens, end, count, after) {
    // Half a word may have been cut as if it were several.
    const joined = (/** @type {number} */ back) =>
      tokens.slice(tokens.length - back).join("") + end;
    const isHalf = (/** @type {string} */ own) =>
      this.lists.some((list) => list.span(this.casing.bareKeys(own), 1).length) &&
      !this.#readings(own, false).exact.length;
    const back = [2, 1].find((n) => tokens.length >= n && isHalf(joined(n))) ?? 0;
    const [context, partial] = [tokens.slice(0, tokens.length - back), joined(back)];
    const [following, next] = [await after(context), await after([...context, partial])];
    const { costs, exact } = this.#readings(partial, false);
    const ids = costs.map(([id]) => id).filter((id) => !exact.includes(id));
    const ended =
      sum(exact.map((id) => following[id])) || following[UNKNOWN] * this.rules.UNSEEN_SHARE;
    const total = ended + sum(ids.map((id) => following[id]));
    return bestFirst([
      ...this.#ranked(
        ids.map((id) => [id, following[id] / total]),
        count,
        partial,
        false,
      ),
      ...this.#ranked(
        this.ids.map((id) => [id, next[id] * (ended / total)]),
        count,
        "",
        false,
      ),
    ]).slice(0, count);
  }

  /** @type {(shares: Shares, count: number, partial: string, isFirst: boolean, correction?: boolean) => Suggestion[]} */
  #ranked(shares, count, partial, isFirst, correction = false) {
    const spare = 3 * count; // A model that keeps case has each word in up to a few spellings.
    /** @type {Shares} */
    const best = [];
    for (const own of shares) {
      if (!own[1] || own[1] < best[spare - 1]?.[1]) continue;
      const at = best.findIndex(
        ([id, share]) => share < own[1] || (share === own[1] && id > own[0]),
      );
      best.splice(at < 0 ? best.length : at, 0, own);
    }
    /** @type {Map<string, Suggestion>} */
    const twins = new Map();
    for (const [id, share] of best.slice(0, spare)) {
      const key = this.casing.lower(this.spellings[id]);
      const { text = this.casing.asTyped(this.spellings[id], partial, isFirst), probability = 0 } =
        twins.get(key) ?? {};
      twins.set(key, { text, probability: probability + share, replaces: partial, correction });
    }
    return [...twins.values()].sort((a, b) => b.probability - a.probability).slice(0, count);
  }
}
