// Converts a pair's text to ids, and ids back to text. docs/export.md describes each step.
import { checkLength, SeqlingError } from "../errors.js";
import { compareStrings, strip, translate } from "../text.js";
import { UNKNOWN } from "../vocabulary.js";

/** @import { PairsMetadata } from "../schema.js" */
/** @import { Vocabulary } from "../vocabulary.js" */
/**
 * @typedef {object} EncodedSource
 * @property {number[]} ids
 * @property {string[]} symbols One for each id.
 * @property {string[]} unknown The symbols that the vocabulary lacks.
 * @property {string[]} copied What each UNKNOWN in an answer stands for, in order.
 */

/** The symbol between two source columns, and the prefix that tells a tag from a letter. */
export const COLUMN_MARK = "\t";
/** Starts a word's first subword. */
const WORD_START = "▁";

/** @param {number} expected @param {number} actual */
function columnCountError(expected, actual) {
  const columns =
    expected > 1 ? `${expected} source columns, separated by tabs` : "1 source column";
  const remedy = expected > 1 ? "each of them, and no target" : "nothing after a tab";
  return new SeqlingError(
    `The model takes ${columns}, but this input has ${actual}. Give ${remedy}.`,
  );
}

/** Tokenizes and encodes sources and targets as training did. */
export class Codec {
  #mergeRanks;
  #knownTags;

  /**
   * @param {PairsMetadata} metadata
   * @param {Vocabulary} sourceVocabulary
   * @param {Vocabulary} targetVocabulary
   */
  constructor(metadata, sourceVocabulary, targetVocabulary) {
    this.metadata = metadata;
    this.sourceVocabulary = sourceVocabulary;
    this.targetVocabulary = targetVocabulary;
    this.#mergeRanks = new Map(metadata.subwords.map((subword, rank) => [subword, rank]));
    this.#knownTags = new Set(metadata.description.tags);
  }

  /**
   * Return the standard spelling of an input, which is "" if it is blank. Throw if it is too long
   * or has the wrong number of columns.
   * @param {string} text
   */
  normalizeSource(text) {
    const { source_units: units, replacements, most_characters: maxLength } = this.metadata;
    const cells = text
      .normalize()
      .split("\t")
      .map((cell) => strip(cell));
    if (!cells.some(Boolean)) return "";
    const hasExtraCells = cells.slice(units.length).some(Boolean);
    if (cells.length < units.length || hasExtraCells)
      throw columnCountError(units.length, cells.length);
    const normalized = units.map((unit, column) =>
      unit === "tags" ? this.#normalizeTags(cells[column]) : translate(cells[column], replacements),
    );
    return checkLength(normalized.join("\t"), maxLength);
  }

  /**
   * Respell tags as in training. People also part them by spaces or commas, and leave out their
   * capitals.
   * @param {string} cell
   */
  #normalizeTags(cell) {
    const isKnown = (/** @type {string} */ tag) => this.#knownTags.has(tag);
    const tags = cell.split(";").flatMap((tag) => {
      if (isKnown(strip(tag, " "))) return [tag];
      const parts = tag.match(/[^ ,]+/g) ?? [];
      const respelt = parts.map((part) => [part, part.toUpperCase()].find(isKnown) ?? part);
      return respelt.some(isKnown) ? respelt : [tag];
    });
    return tags.join(";");
  }

  /** @param {string} cell @param {PairsMetadata["target_unit"]} unit */
  #splitCell(cell, unit) {
    if (unit === "characters") return [...strip(cell, " ").normalize("NFD")];
    const parts = cell.normalize().split(this.metadata.units.SEPARATORS[unit]);
    const tokens = parts.map((part) => strip(part, " ")).filter(Boolean);
    return unit === "subwords" ? tokens.flatMap((word) => this.#splitIntoSubwords(word)) : tokens;
  }

  /**
   * Apply byte-pair encoding (Sennrich et al. 2016) to one word.
   * @param {string} word
   */
  #splitIntoSubwords(word) {
    const subwords = [WORD_START, ...word];
    while (true) {
      const merges = subwords.slice(1).map((following, i) => subwords[i] + following);
      const ranks = merges.map((merged) => this.#mergeRanks.get(merged) ?? Infinity);
      const bestRank = Math.min(...ranks);
      if (bestRank === Infinity) return subwords;
      const position = ranks.indexOf(bestRank);
      subwords.splice(position, 2, merges[position]);
    }
  }

  /**
   * Split a normalized source into symbols, with a mark between its columns.
   * @param {string} source
   */
  splitSource(source) {
    const {
      source_units: units,
      target_unit: targetUnit,
      copy_unseen: copiesUnseen,
    } = this.metadata;
    if (units.length === 1) return this.#splitCell(source, units[0]);
    return source.split("\t").flatMap((cell, column) => {
      const unit = units[column];
      let symbols = this.#splitCell(cell, unit);
      const holdsFeatures = unit === "tags" || (copiesUnseen && unit !== targetUnit);
      if (holdsFeatures) symbols = symbols.map((symbol) => COLUMN_MARK + symbol);
      if (unit === "tags" && this.metadata.sorts_tags) symbols.sort(compareStrings);
      return column > 0 ? [COLUMN_MARK, ...symbols] : symbols;
    });
  }

  /**
   * Split a target into symbols.
   * @param {string} target
   */
  splitTarget(target) {
    if (this.metadata.composes_targets) return [...strip(target, " ").normalize()];
    return this.#splitCell(target, this.metadata.target_unit);
  }

  /**
   * Return the ids of a normalized source, with its unknown symbols.
   * @param {string} text
   */
  encodeSource(text) {
    const symbols = this.splitSource(text);
    const ids = this.sourceVocabulary.encode(symbols, this.metadata.either_case);
    /** @type {EncodedSource} */
    const source = { ids: [], symbols: [], unknown: [], copied: [] };
    for (const [i, symbol] of symbols.entries()) {
      if (ids[i] === UNKNOWN) {
        const isTag = symbol.startsWith(COLUMN_MARK);
        source.unknown.push(isTag ? symbol.slice(COLUMN_MARK.length) : symbol);
        if (this.metadata.copy_unseen) {
          if (isTag) continue; // The network would take it for something to copy.
          source.copied.push(symbol);
        }
      }
      source.ids.push(ids[i]);
      source.symbols.push(symbol);
    }
    return source;
  }

  /**
   * Return a target's ids, and the symbols that the model can neither write nor copy.
   * @param {string} text
   * @param {EncodedSource} source
   */
  encodeTarget(text, { copied }) {
    const symbols = this.splitTarget(text);
    const plainIds = this.targetVocabulary.encode(symbols);
    const ids = plainIds.map((id, i) => (copied.includes(symbols[i]) ? UNKNOWN : id));
    const unknown = symbols.filter((symbol, i) => ids[i] === UNKNOWN && !copied.includes(symbol));
    return { ids, unknown };
  }

  /**
   * Return the text of an answer's ids. Each UNKNOWN becomes the source's next unseen symbol.
   * @param {number[]} ids
   * @param {EncodedSource} source
   */
  decode(ids, source) {
    const unit = this.metadata.target_unit;
    const toCopy = [...source.copied];
    const symbols = ids.map((id) => this.targetVocabulary.symbols[id] || toCopy.shift());
    const tokens =
      unit === "subwords" ? symbols.join("").split(WORD_START).filter(Boolean) : symbols;
    return tokens.join(this.metadata.units.SEPARATORS[unit]).normalize();
  }
}
