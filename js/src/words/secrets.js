// Recognises codes, passwords, keys and addresses, which are never learnt.
import { characterCount, isAlpha, isLower } from "../text.js";

/** @import { WordsMetadata } from "../schema.js" */
/** @typedef {WordsMetadata["secrets"]} SecretRules */

/** So many letters in a row are more likely a key than a word. */
const KEY_LENGTH = 45;
/** What Python's `isdigit` accepts, as far as people type it. */
const DIGIT = /[\p{Nd}¹²³⁰⁴-⁹₀-₉①-⑨]/u;
/** How many tokens after "password" the "is" may come, and how many after that may be secret. */
const LINK_WINDOW = 5;
const SECRET_WINDOW = 4;

/**
 * Return whether a token starts with a letter or a digit.
 * @param {string} token
 */
export function isWord(token) {
  return /^[\p{L}\p{N}]/u.test(token);
}

/**
 * Return whether a token looks like a secret by itself.
 * @param {SecretRules} rules
 * @param {string} token
 */
export function isSecret(rules, token) {
  if (isAlpha(token) && isLower(token) && characterCount(token) < KEY_LENGTH) return false;
  if (DIGIT.test(token)) return !rules.HARMLESS_NUMBER.fullmatch(token);
  if (token === rules.HIDDEN) return true;
  return characterCount(token) > 1 && Boolean(rules.SHAPES.search(token));
}

/**
 * Return the match of each secret in a text.
 * @param {SecretRules} rules
 * @param {string} text
 */
export function findSecrets(rules, text) {
  if (!rules.MAY_HAVE_ONE.search(text)) return [];
  return rules.CANDIDATE.findAll(text).filter(([candidate]) => isSecret(rules, candidate));
}

/**
 * Return the positions of words that look harmless, but that their sentence calls a password or a
 * code, as in "my password is hunter".
 * @param {SecretRules} rules
 * @param {string[]} tokens
 */
export function announcedSecrets({ PASSWORDS, CODES, LINKS, CODE }, tokens) {
  const lowered = tokens.map((token) => token.toLowerCase());
  return lowered.flatMap((cue, cuePosition) => {
    const isPassword = PASSWORDS.includes(cue);
    if (!isPassword && !CODES.includes(cue)) return [];

    let start = cuePosition + 1;
    const ahead = lowered.slice(start, start + LINK_WINDOW);
    const linkOrStop = ahead.findIndex((token) => LINKS.includes(token) || ".!?".includes(token));
    const hasLink = LINKS.includes(ahead[linkOrStop]);
    if (hasLink) start += linkOrStop + 1;

    const window = tokens.slice(start, start + SECRET_WINDOW);
    const positions = window.flatMap((token, i) => (isWord(token) ? [start + i] : []));
    // Any word may be a password, but a code must look like one.
    if (isPassword && hasLink) return positions;
    return positions.filter((position) => CODE.fullmatch(tokens[position]));
  });
}
