// Recognises codes, passwords, keys and addresses, which are never learnt.
import { characterCount, isAlpha, isLower } from "../text.js";

/** @import { WordsMetadata } from "../schema.js" */
/** @typedef {WordsMetadata["secrets"]} SecretRules */

/** So many letters in a row are more likely a key than a word. */
const KEY_LENGTH = 45;
/** What Python's `isdigit` accepts, as far as people type it. */
const DIGIT = /[\p{Nd}¹²³⁰⁴-⁹₀-₉①-⑨]/u;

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
 * Return the sentences that neither announce a secret nor may be the secret. An announcement with
 * no full stop also covers the next sentence, and any list that follows.
 * @param {WordsMetadata["announcements"]} rules
 * @param {string[]} sentences
 */
export function withoutSecretSentences(rules, sentences) {
  let isAwaited = false;
  let wasAwaited = false;
  return sentences.filter((sentence) => {
    const lowered = sentence.replaceAll("İ", "i").toLowerCase();
    const isAnnouncement = Boolean(
      rules.PASSWORD.search(lowered) ||
      (rules.CODE_WORD.search(lowered) && rules.CODE_SHAPE.search(sentence)),
    );
    wasAwaited = isAwaited || (wasAwaited && Boolean(rules.LIST_ITEM.match(sentence)));
    isAwaited = isAnnouncement && !rules.CLOSED.search(sentence);
    return !isAnnouncement && !wasAwaited;
  });
}
