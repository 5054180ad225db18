// Converts lines between traditional and simplified characters, for a model that knows one script.

/** @import { CoupletsMetadata } from "../schema.js" */

const TRADITIONAL = 1;
const LONGEST_PHRASE = 4;

/**
 * Parse entries that are each a phrase and then its converted form.
 * @param {string} entries
 */
function parseConversions(entries) {
  /** @type {Map<string, string>} */
  const conversions = new Map();
  for (const entry of entries.split(" ")) {
    const middle = entry.length / 2;
    conversions.set(entry.slice(0, middle), entry.slice(middle));
  }
  return conversions;
}

/**
 * Convert a line from left to right, taking the longest phrase that has a conversion.
 * @param {string[]} line
 * @param {Map<string, string>} conversions None changes a phrase's length.
 */
function convert(line, conversions) {
  const text = line.join("");
  let converted = "";
  while (converted.length < text.length) {
    let phrase = text.slice(converted.length, converted.length + LONGEST_PHRASE);
    while (phrase.length > 1 && !conversions.has(phrase)) phrase = phrase.slice(0, -1);
    converted += conversions.get(phrase) ?? phrase;
  }
  return [...converted];
}

/** Converts between the script that the model writes and the other one, here called foreign. */
export class ScriptConverter {
  #native;
  #foreign;
  #knownCharacters;

  /** @param {CoupletsMetadata} metadata */
  constructor(metadata) {
    const simplified = {
      exclusive: new Set(metadata.only_simplified),
      conversions: parseConversions(metadata.to_simplified),
    };
    const traditional = {
      exclusive: new Set(metadata.only_traditional),
      conversions: parseConversions(metadata.to_traditional),
    };
    const isTraditional = metadata.script === TRADITIONAL;
    this.#native = isTraditional ? traditional : simplified;
    this.#foreign = isTraditional ? simplified : traditional;
    this.#knownCharacters = new Set([...metadata.source_symbols, ...metadata.target_symbols]);
  }

  /**
   * Return whether a line has more signs of the foreign script than of the model's.
   * @param {string[]} line
   */
  isForeign(line) {
    const foreign = line.filter((character) => this.#foreign.exclusive.has(character));
    const native = line.filter((character) => this.#native.exclusive.has(character));
    return foreign.length > native.length;
  }

  /**
   * Return a line in characters that the model knows, as far as converting helps. A line in the
   * model's script changes only where the model does not know it.
   * @param {string[]} line
   * @param {boolean} isForeign
   */
  toKnown(line, isForeign) {
    const known = this.#knownCharacters;
    return convert(line, this.#native.conversions).map((converted, i) => {
      const needsConverting = isForeign || !known.has(line[i]);
      return needsConverting && known.has(converted) ? converted : line[i];
    });
  }

  /**
   * Return a line in the foreign script.
   * @param {string[]} line
   */
  toForeign(line) {
    return convert(line, this.#foreign.conversions);
  }
}
