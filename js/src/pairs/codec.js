// A pair's text <-> ids. docs/export.md describes each step.
import { SeqlingError, within } from "../errors.js";
import { inOrder, strip, translated, UNKNOWN } from "../text.js";

/** @import { PairsMetadata } from "../schema.js" */
/** @import { Vocabulary } from "../text.js" */
/** @typedef {{ids: number[], symbols: string[], unknown: string[], copied: string[]}} Source */

const [COLUMN_MARK, SPACE] = ["\t", "▁"];

export class Codec {
  /** @param {PairsMetadata} metadata @param {Vocabulary} source @param {Vocabulary} target */
  constructor(metadata, source, target) {
    this.metadata = metadata;
    this.source = source;
    this.target = target;
    this.ranks = new Map(metadata.subwords.map((piece, rank) => [piece, rank]));
    this.tags = new Set(metadata.description.tags);
  }

  /** The one spelling of an input. @param {string} text */
  tidy(text) {
    const { source_units: units, replacements, most_characters: most } = this.metadata;
    const cells = text
      .normalize()
      .split("\t")
      .map((cell) => strip(cell));
    if (!cells.some(Boolean)) return "";
    if (cells.length < units.length || cells.slice(units.length).some(Boolean)) {
      const wanted =
        units.length > 1 ? `${units.length} source columns, parted by tabs` : "1 source column";
      const remedy = units.length > 1 ? "each of them, and no target" : "nothing after a tab";
      throw new SeqlingError(
        `The model takes ${wanted}, but this input has ${cells.length}. Give ${remedy}.`,
      );
    }
    const tidy = units.map((unit, n) =>
      unit === "tags" ? this.#tidyTags(cells[n]) : translated(cells[n], replacements),
    );
    return within(tidy.join("\t"), most);
  }

  /** @param {string} cell */
  #tidyTags(cell) {
    const tags = cell.split(";").flatMap((tag) => {
      const parts = (tag.match(/[^ ,]+/g) ?? []).map(
        (own) => [own, own.toUpperCase()].find((each) => this.tags.has(each)) ?? own,
      );
      const isLoose = !this.tags.has(strip(tag, " ")) && parts.some((own) => this.tags.has(own));
      return isLoose ? parts : [tag];
    });
    return tags.join(";");
  }

  /** @param {string} cell @param {PairsMetadata["target_unit"]} unit */
  #split(cell, unit) {
    if (unit === "characters") return [...strip(cell, " ").normalize("NFD")];
    const parts = cell.normalize().split(this.metadata.units.SEPARATORS[unit]);
    const words = parts.map((own) => strip(own, " ")).filter(Boolean);
    return unit === "subwords" ? words.flatMap((word) => this.#subwords(word)) : words;
  }

  /** @param {string} word */
  #subwords(word) {
    for (const pieces = [SPACE, ...word]; ;) {
      const ranks = pieces
        .slice(1)
        .map((piece, at) => this.ranks.get(pieces[at] + piece) ?? Infinity);
      const at = ranks.indexOf(Math.min(...ranks));
      if (!Number.isFinite(ranks[at])) return pieces;
      pieces.splice(at, 2, pieces[at] + pieces[at + 1]);
    }
  }

  /** @param {string} source */
  splitSource(source) {
    const { source_units: units, target_unit: targetUnit, copy_unseen: copies } = this.metadata;
    if (units.length === 1) return this.#split(source, units[0]);
    return source.split("\t").flatMap((cell, n) => {
      const isFeatures = units[n] === "tags" || (copies && units[n] !== targetUnit);
      const symbols = this.#split(cell, units[n]).map(
        (own) => (isFeatures ? COLUMN_MARK : "") + own,
      );
      if (units[n] === "tags" && this.metadata.sorts_tags) symbols.sort(inOrder);
      return n ? [COLUMN_MARK, ...symbols] : symbols;
    });
  }

  /** @param {string} target */
  splitTarget(target) {
    if (this.metadata.composes_targets) return [...strip(target, " ").normalize()];
    return this.#split(target, this.metadata.target_unit);
  }

  /** @param {string} text */
  encodeSource(text) {
    const symbols = this.splitSource(text);
    /** @type {Source} */
    const found = { ids: [], symbols: [], unknown: [], copied: [] };
    this.source.encode(symbols, this.metadata.either_case).forEach((id, at) => {
      const symbol = symbols[at];
      if (id === UNKNOWN) found.unknown.push(symbol.replace(/^\t/, ""));
      if (id === UNKNOWN && this.metadata.copy_unseen) {
        if (symbol.startsWith(COLUMN_MARK)) return; // The network would take it for something to copy.
        found.copied.push(symbol);
      }
      found.ids.push(id);
      found.symbols.push(symbol);
    });
    return found;
  }

  /** @param {string} text @param {Source} source */
  encodeTarget(text, { copied }) {
    const symbols = this.splitTarget(text);
    const ids = this.target
      .encode(symbols)
      .map((id, at) => (copied.includes(symbols[at]) ? UNKNOWN : id));
    return {
      ids,
      unknown: symbols.filter((own, at) => ids[at] === UNKNOWN && !copied.includes(own)),
    };
  }

  /** @param {number[]} ids @param {Source} source */
  decode(ids, { copied }) {
    const [unit, left] = [this.metadata.target_unit, [...copied]];
    const symbols = ids.map((id) => this.target.symbols[id] || left.shift());
    const parts = unit === "subwords" ? symbols.join("").split(SPACE).filter(Boolean) : symbols;
    return parts.join(this.metadata.units.SEPARATORS[unit]).normalize();
  }
}
