// Letter case, and the keys that make a word. See casing.py.
import { casefold, first, isAscii, isLower, isUpper, translated } from "../text.js";

/** @import { WordsMetadata } from "../schema.js" */

export const isShouted = (/** @type {string} */ partial) =>
  isUpper(partial) && /\p{L}.*\p{L}/u.test(partial);

export class Casing {
  /** @param {WordsMetadata} metadata */
  constructor({ casing, is_turkic: isTurkic, pressed }) {
    this.tables = casing;
    this.toLower = isTurkic ? casing.TURKIC_LOWER : new Map([["İ", "i"]]);
    this.toUpper = isTurkic ? casing.TURKIC_UPPER : new Map();
    this.pressed = pressed;
  }

  /** @param {string} token */
  visible(token) {
    return isAscii(token) ? token : translated(token, this.tables.PLAIN) || token;
  }

  /** @param {string} token */
  lower(token) {
    return this.visible(token)
      .replace(/[Iİ]/g, (own) => translated(own, this.toLower))
      .toLowerCase();
  }

  /** What is pressed to write it: a Korean syllable is its letters. @param {string} word */
  keys(word) {
    const lower = this.lower(word);
    if (isAscii(lower)) return lower;
    return casefold(lower).replace(/\p{Script=Hangul}/gu, (own) =>
      translated(own.normalize("NFD"), this.pressed),
    );
  }

  /** The same without accents and apostrophes. @param {string} word */
  bareKeys(word) {
    const keys = this.keys(word);
    const plain = isAscii(keys) ? keys : translated(keys.normalize("NFD"), this.tables.BARE);
    return this.tables.LEFT_OUT.replace(plain, "") || plain;
  }

  /** Give a word the case and the apostrophe that its typed part, or its place, asks for.
   * @param {string} spelling @param {string} partial @param {boolean} isFirst */
  asTyped(spelling, partial, isFirst) {
    const [typed, rest] = [[...partial], partial.slice(first(partial).length)];
    let word = spelling;
    if (isShouted(partial)) {
      const letters = translated(word, this.toUpper).normalize("NFD");
      word = this.tables.GREEK_ACCENT.replace(letters, "").toUpperCase().normalize();
    } else if (partial ? isUpper(typed[0]) : isFirst && isLower(word)) {
      const [capital, ...others] = translated(first(word), this.toUpper).toUpperCase();
      word = capital + others.join("").toLowerCase() + word.slice(first(word).length);
    }
    if (rest !== rest.toLowerCase() && !isShouted(partial)) {
      const keeps = (/** @type {string} */ own, /** @type {number} */ at) =>
        at in typed && isUpper(typed[at]) && this.lower(typed[at]) === this.lower(own);
      word = Array.from(word, (own, at) => (keeps(own, at) ? typed[at] : own)).join("");
    }
    if (partial.includes("’")) return word.replaceAll("'", "’");
    return partial.includes("'") ? word.replaceAll("’", "'") : word;
  }
}
