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
 * Return the sentences that neither announce a secret nor may be one. A mention of a password also
 * covers the next sentence in its paragraph, and any list after that. If it has no full stop, the
 * next sentence is covered even in another paragraph.
 * @param {WordsMetadata["announcements"]} rules
 * @param {string[][]} paragraphs
 */
export function withoutSecretSentences(rules, paragraphs) {
  let isAwaited = false; // The next sentence may be the secret.
  let isNear = false; // It may be, if it is an item in a list.
  return paragraphs.flatMap((sentences) =>
    sentences.filter((sentence, i) => {
      const visible = sentence.normalize("NFKC").replace(/\p{Cf}/gu, "");
      const plain = visible.replaceAll("İ", "i").toLowerCase();
      const isCovered = isAwaited || (isNear && Boolean(rules.LIST_ITEM.match(sentence)));
      const isMention = Boolean(rules.PASSWORD.search(plain));
      const givesCode = rules.CODE_WORD.search(plain) && rules.CODE_SHAPE.search(sentence);
      isAwaited = isMention && (i + 1 < sentences.length || !rules.CLOSED.search(sentence));
      isNear = isCovered || isMention;
      return !(isNear || givesCode || rules.SPELT_ADDRESS.search(plain));
    }),
  );
}
