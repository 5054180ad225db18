// Handles letter case as each language has it, and spells a word as the keys that type it.
import {
  casefold,
  firstCharacter,
  isAscii,
  isLower,
  isUpper,
  translate,
  withoutFirstCharacter,
} from "../text.js";

/** @import { WordsMetadata } from "../schema.js" */

/**
 * Return whether a text has two letters or more, all of them capitals.
 * @param {string} text
 */
export function isAllCaps(text) {
  return isUpper(text) && /\p{L}.*\p{L}/u.test(text);
}

/** Changes letter case by the rules of the model's language. */
export class Casing {
  #rules;
  #koreanKeys;
  // Exceptions to apply before `toLowerCase` and `toUpperCase`.
  #lowerExceptions;
  #upperExceptions;

  /** @param {WordsMetadata} metadata */
  constructor({ casing, is_turkic: isTurkic, pressed }) {
    this.#rules = casing;
    this.#koreanKeys = pressed;
    this.#lowerExceptions = isTurkic ? casing.TURKIC_LOWER : new Map([["İ", "i"]]);
    this.#upperExceptions = isTurkic ? casing.TURKIC_UPPER : new Map();
  }

  /**
   * Return a token with straight apostrophes, and without invisible marks.
   * @param {string} token
   */
  plainSpelling(token) {
    if (isAscii(token)) return token;
    return translate(token, this.#rules.PLAIN) || token;
  }

  /**
   * Return a token's plain spelling in lower case.
   * @param {string} token
   */
  lower(token) {
    return this.plainSpelling(token)
      .replace(/[Iİ]/g, (letter) => translate(letter, this.#lowerExceptions))
      .toLowerCase();
  }

  /** @param {string} word */
  #upper(word) {
    const decomposed = translate(word, this.#upperExceptions).normalize("NFD");
    // Greek in capitals has no accents.
    return this.#rules.GREEK_ACCENT.replaceAll(decomposed, "").toUpperCase().normalize();
  }

  /** @param {string} word */
  #capitalize(word) {
    // One letter may have two capitals, as ß has SS. Only the first stays a capital.
    const [capital, ...others] = translate(
      firstCharacter(word),
      this.#upperExceptions,
    ).toUpperCase();
    return capital + others.join("").toLowerCase() + withoutFirstCharacter(word);
  }

  /**
   * Return the keys that type a word, without case. A Korean syllable is its letters.
   * @param {string} word
   */
  keys(word) {
    const lowered = this.lower(word);
    if (isAscii(lowered)) return lowered;
    return casefold(lowered).replace(/\p{Script=Hangul}/gu, (syllable) =>
      translate(syllable.normalize("NFD"), this.#koreanKeys),
    );
  }

  /**
   * Return a word's keys without the accents and apostrophes that people leave out.
   * @param {string} word
   */
  bareKeys(word) {
    let keys = this.keys(word);
    if (!isAscii(keys)) keys = translate(keys.normalize("NFD"), this.#rules.BARE);
    return this.#rules.LEFT_OUT.replaceAll(keys, "") || keys;
  }

  /**
   * Return a word with the case and the apostrophe that its typed part, or its place, asks for.
   * @param {string} spelling
   * @param {string} partial What has been typed of it, if anything.
   * @param {boolean} startsSentence
   */
  matchTyped(spelling, partial, startsSentence) {
    let word = spelling;
    if (isAllCaps(partial)) {
      word = this.#upper(word);
    } else {
      const needsCapital = partial
        ? isUpper(firstCharacter(partial))
        : startsSentence && isLower(word);
      if (needsCapital) word = this.#capitalize(word);
      const rest = withoutFirstCharacter(partial);
      const hasInnerCapital = rest !== rest.toLowerCase();
      if (hasInnerCapital && !this.#rules.LATE_SHIFT.fullmatch(partial))
        word = this.#keepTypedCapitals(word, partial);
    }
    if (partial.includes("’")) return word.replaceAll("'", "’");
    return partial.includes("'") ? word.replaceAll("’", "'") : word;
  }

  /**
   * Give a word the capitals that were typed inside it, as in "McD".
   * @param {string} word
   * @param {string} partial
   */
  #keepTypedCapitals(word, partial) {
    const typed = [...partial];
    const letters = Array.from(word, (letter, i) => {
      const isTypedAsCapital =
        i < typed.length && isUpper(typed[i]) && this.lower(typed[i]) === this.lower(letter);
      return isTypedAsCapital ? typed[i] : letter;
    });
    return letters.join("");
  }
}
