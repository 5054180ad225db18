// Splits a text into words and sentences, as the training data was split.
import { tensor } from "../tensors.js";

/** @import { ExportFile } from "../file.js" */
/** @import { TagsMetadata } from "../schema.js" */
/** @typedef {{text: string, start: number, end: number}} Token Its place is in code points. */

// What the splitter's graph says of a character.
const SPACE = 0;
const START = 1;
const INSIDE = 2;
const BLANKS = " \t\r\n";

/** @param {string[]} characters */
export function codePoints(characters) {
  const codes = characters.map((character) => character.codePointAt(0) ?? 0);
  return tensor("int32", codes, [codes.length]);
}

/**
 * Return the tokens of a text, given what is at each of its characters.
 * @param {string[]} characters
 * @param {(index: number) => number} placeOf
 */
function tokensOf(characters, placeOf) {
  /** @type {Token[]} */
  const tokens = [];
  for (const [index, character] of characters.entries()) {
    const place = placeOf(index);
    if (place === SPACE) continue;
    if (place === START || tokens.at(-1)?.end !== index)
      tokens.push({ text: "", start: index, end: index });
    tokens[tokens.length - 1].text += character;
    tokens[tokens.length - 1].end += 1;
  }
  return tokens;
}

/**
 * Return the words of a text in which blanks already part them.
 * @param {string} text
 */
export function splitAtBlanks(text) {
  const characters = [...text];
  return tokensOf(characters, (index) => (BLANKS.includes(characters[index]) ? SPACE : INSIDE));
}

/**
 * Return given words with their places, as if single spaces parted them.
 * @param {string[]} words
 * @returns {Token[]}
 */
export function placed(words) {
  let end = -1;
  return words.map((text) => {
    const start = end + 1;
    end = start + [...text].length;
    return { text, start, end };
  });
}

/**
 * Return the words of a raw text. Those of a contraction share its place.
 * @param {string} text
 * @param {ExportFile} file
 * @param {TagsMetadata} metadata
 */
export async function splitRawText(text, file, metadata) {
  const { REACH, CHARACTERS_PER_RUN, ADDRESS } = metadata.rules;
  const characters = [
    ...ADDRESS.replaceAll(text.normalize("NFC"), (match) => "x".repeat(match.length)),
  ];
  const margin = Array(REACH).fill("\n");
  const padded = margin.concat(characters, margin);
  const places = new Uint8Array(characters.length);
  for (let start = 0; start < characters.length; start += CHARACTERS_PER_RUN) {
    const part = padded.slice(start, start + CHARACTERS_PER_RUN + 2 * REACH);
    const outputs = await file.run("split", { text: codePoints(part) });
    places.set(Array.from(/** @type {BigInt64Array} */ (outputs.places.data), Number), start);
  }
  // Both spellings decompose alike, which leads from a place in one to the same place in the other.
  const original = [...text];
  const byOffset = new Map(decomposedOffsets(characters).map((offset, i) => [offset, places[i]]));
  const offsets = decomposedOffsets(original);
  return tokensOf(original, (index) => byOffset.get(offsets[index]) ?? INSIDE).flatMap((token) =>
    wordsOf(token.text, metadata).map((word) => ({ ...token, text: word })),
  );
}

/** @param {string[]} characters */
function decomposedOffsets(characters) {
  let end = 0;
  return characters.map((character) => {
    const start = end;
    end += character.normalize("NFD").length;
    return start;
  });
}

/**
 * Return the words that a token stands for, in its letter case.
 * @param {string} token
 * @param {TagsMetadata} metadata
 */
function wordsOf(token, { contractions, endings }) {
  const lower = token.normalize("NFC").toLowerCase();
  const ending = endings.find((end) => lower.endsWith(end) && lower !== end);
  const words = contractions.get(lower) ?? (ending ? [lower.slice(0, -ending.length), ending] : []);
  if (words.length < 2) return [token];
  if (words.join("") === lower && lower.length === token.length) {
    let end = 0;
    return words.map((word) => token.slice(end, (end += word.length)));
  }
  return token === token.toLowerCase() ? words : [capitalised(words[0]), ...words.slice(1)];
}

/** @param {string} word */
export function capitalised(word) {
  return word.replace(/^./u, (first) => first.toUpperCase());
}

/**
 * Cut words into the pieces that the network reads. A given sentence is cut only if very long.
 * @param {string[]} words
 * @param {boolean} isOneSentence
 * @param {TagsMetadata["rules"]} rules
 */
export function pieces(words, isOneSentence, { MAX_WORDS, SENTENCE_END, CLOSER, GOES_ON }) {
  const stops = [];
  const looksForEnds = !isOneSentence || words.length > MAX_WORDS;
  for (let stop = 0; looksForEnds && stop < words.length;) {
    if (!SENTENCE_END.match(words[stop++])) continue;
    while (stop < words.length && CLOSER.match(words[stop])) stop++;
    if (stop < words.length && !GOES_ON.match(words[stop])) stops.push(stop);
  }
  const results = [];
  let start = 0;
  for (const stop of [...stops, words.length]) {
    for (; start < stop; start += MAX_WORDS)
      results.push(words.slice(start, Math.min(start + MAX_WORDS, stop)));
    start = stop;
  }
  return results;
}
