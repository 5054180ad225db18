// Codes, passwords, keys and addresses, which are never learnt. See secrets.py.
import { isAlpha, isLower, size } from "../text.js";

/** @import { WordsMetadata } from "../schema.js" */
/** @typedef {WordsMetadata["secrets"]} Rules */

export const isWord = (/** @type {string} */ token) => /^[\p{L}\p{N}]/u.test(token);

/** @param {Rules} rules @param {string} token */
export function isSecret(rules, token) {
  if (isAlpha(token) && isLower(token) && size(token) < 45) return false;
  if (/[\p{Nd}¹²³⁰⁴-⁹₀-₉①-⑨]/u.test(token)) return !rules.HARMLESS_NUMBER.fullmatch(token);
  return token === rules.HIDDEN || (size(token) > 1 && Boolean(rules.SHAPES.search(token)));
}

/** @param {Rules} rules @param {string} text */
export function secretsIn(rules, text) {
  return rules.MAY_HAVE_ONE.search(text)
    ? rules.CANDIDATE.all(text).filter((own) => isSecret(rules, own[0]))
    : [];
}

/** The places of words that look harmless, but that their sentence calls a password or code.
 * @param {Rules} rules @param {string[]} tokens */
export function announced({ PASSWORDS, CODES, LINKS, CODE }, tokens) {
  const lower = tokens.map((own) => own.toLowerCase());
  return lower.flatMap((cue, at) => {
    if (!PASSWORDS.includes(cue) && !CODES.includes(cue)) return [];
    const ahead = lower.slice(at + 1, at + 6);
    const link = ahead.findIndex((own) => LINKS.includes(own) || ".!?".includes(own));
    const start = at + 1 + (LINKS.includes(ahead[link]) ? link + 1 : 0);
    const words = [0, 1, 2, 3]
      .map((n) => start + n)
      .filter((n) => n in tokens && isWord(tokens[n]));
    return PASSWORDS.includes(cue) && start > at + 1
      ? words
      : words.filter((n) => CODE.fullmatch(tokens[n]));
  });
}
