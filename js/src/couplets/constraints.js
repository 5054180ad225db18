// Works out which characters an answer must have, and reports options that cannot all be met.
//
// Messages number the rules of a couplet's form as the manual does:
//   1. The two lines have the same length.
//   2. They have punctuation in the same places.
//   3. One repeats a character exactly where the other does.
//   4. They share no character.
import { SeqlingError } from "../errors.js";

/** @import { PredictOptions } from "../index.js" */

/** In the option `pattern`, these leave a position to the model. */
const WILDCARDS = "?？";

/** Return a line's characters, without any white space. */
export function charactersOf(line = "") {
  return [...line.normalize().replace(/\p{White_Space}/gu, "")];
}

/**
 * Return whether a character is punctuation or a symbol.
 * @param {string} character
 */
export function isPunctuation(character) {
  return /[\p{P}\p{S}]/u.test(character);
}

/**
 * Return the error for a line that cannot be answered with these options.
 * @param {string[]} line
 * @param {PredictOptions} options
 * @param {string} cause
 * @param {string | null} option The one to blame.
 */
export function conflictError(line, options, cause, option = "pattern") {
  const side = options.upper ? "upper" : "lower";
  return new SeqlingError(`No ${side} line can answer ${line.join("")}: ${cause}.`, option);
}

/**
 * Return the reason why `character` cannot face `opposite`, or null if it can.
 * @param {string} character
 * @param {string} opposite
 * @param {string[]} line The line that `opposite` is in.
 * @param {Map<string, string>} partners What faces the line's characters so far.
 * @param {string} functionWords
 */
function brokenRule(character, opposite, line, partners, functionWords) {
  if (isPunctuation(character) !== isPunctuation(opposite)) {
    return "rule 2 keeps punctuation in the same places, and only ? is free";
  }
  if (isPunctuation(character)) return null;
  const mayFaceItself = character === opposite && functionWords.includes(character);
  if (line.includes(character) && !mayFaceItself)
    return "rule 4 forbids the other line's characters";
  const partner = partners.get(opposite);
  if (partner) return partner === character ? null : `rule 3 needs ${partner} repeated there`;
  return [...partners.values()].includes(character) ? "rule 3 allows no repeat there" : null;
}

/**
 * Return the character that the answer must have at each position, or "" where it is free. Throw
 * if `pattern` breaks a rule of the form, or has a banned character.
 * @param {string[]} line
 * @param {PredictOptions} options
 * @param {string} functionWords These may face themselves.
 */
export function fixedCharacters(line, options, functionWords) {
  const pattern = charactersOf(options.pattern).map((character) =>
    WILDCARDS.includes(character) ? "" : character,
  );
  const patternLength = pattern.findLastIndex(Boolean) + 1;
  if (patternLength > line.length) {
    const cause = `pattern has ${patternLength} characters, and rule 1 allows ${line.length}`;
    throw conflictError(line, options, cause);
  }

  /** @type {Map<string, string>} */
  const partners = new Map();
  for (const [i, character] of pattern.entries()) {
    if (!character) continue;
    const reason = brokenRule(character, line[i], line, partners, functionWords);
    if (reason) {
      const cause = `pattern puts ${character} at position ${i + 1}, but ${reason}`;
      throw conflictError(line, options, cause);
    }
    if (!isPunctuation(character)) partners.set(line[i], character);
  }

  const fixed = line.map((opposite, i) => {
    if (isPunctuation(opposite)) return pattern[i] || opposite;
    return partners.get(opposite) ?? "";
  });
  // Punctuation in `ban` only parts the items of a list.
  const banned = charactersOf(options.ban).filter((character) => !isPunctuation(character));
  for (const [i, character] of fixed.entries()) {
    if (!banned.includes(character)) continue;
    const cause = `by pattern position ${i + 1} must be ${character}, but ban forbids it`;
    throw conflictError(line, options, cause);
  }
  return fixed;
}
