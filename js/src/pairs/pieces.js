// A long input -> pieces that a model can answer whole, and their answers -> one. See pieces.py.
import { endOf, first, isAlpha, isUpper, last, size, strip, sum } from "../text.js";
import { output } from "../seq2seq.js";

/** @import { PairsMetadata } from "../schema.js" */
/** @import { Output } from "../index.js" */
/** @import { Codec } from "./codec.js" */

/** A slice in code points. @type {(text: string | string[], start: number, stop?: number) => string} */
const cut = (text, start, stop) =>
  (typeof text === "string" ? [...text] : text).slice(start, stop).join("");

/** The edit distance from `a` to each start of `b`. @param {string[]} a @param {string[]} b */
function distances(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (const own of a) {
    const next = [row[0] + 1];
    b.forEach((other, j) =>
      next.push(Math.min(row[j] + Number(own !== other), row[j + 1] + 1, next[j] + 1)),
    );
    row = next;
  }
  return row;
}

/** Give an answer the blanks that its source has at either end. @param {string} source @param {string} answer */
export function withMargins(source, answer) {
  const inner = strip(source, " ");
  const start = inner ? source.indexOf(inner) : source.length;
  return source.slice(0, start) + answer + source.slice(start + inner.length);
}

/**
 * Whole answers from each piece's own: first the best, then those that differ from it in one piece.
 * @param {Output[][]} each
 * @param {number} count
 * @param {(texts: string[]) => string} join
 */
export function combined(each, count, join) {
  const best = each.map((outputs) => outputs[0]);
  const swaps = each.flatMap((outputs, at) =>
    outputs.slice(1).map((own) => ({ at, own, loss: best[at].confidence - own.confidence })),
  );
  swaps.sort((a, b) => a.loss - b.loss);
  return [best, ...swaps.slice(0, count - 1).map(({ at, own }) => best.with(at, own))].map(
    (parts) =>
      output(join(parts.map((own) => own.text)), sum(parts.map((own) => own.log_prob)), {
        truncated: parts.some((own) => own.truncated),
        from_lexicon: parts.length > 0 && parts.every((own) => own.from_lexicon),
        confidence: parts.reduce((product, own) => product * own.confidence, 1),
        too_long: parts.some((own) => own.too_long),
      }),
  );
}

export class Pieces {
  /** @param {PairsMetadata} metadata @param {Codec} codec */
  constructor(metadata, codec) {
    this.metadata = metadata;
    this.codec = codec;
  }

  /** Joined, they give the source back. @param {string} source */
  of(source) {
    const { metadata } = this;
    if (metadata.edits_only) return this.#stretches(source, metadata.model.EDITED_PIECE, true);
    if (metadata.steps || metadata.source_units.length > 1 || isAlpha(source)) return [source];
    return (metadata.joins_sentences ? [source] : this.#sentences(source)).flatMap((part) => {
      const [tokens, longest] = [this.codec.splitSource(part).length, metadata.longest_source];
      const most = Math.max(Math.floor((size(part) * longest) / (2 * tokens)), 1);
      return tokens <= longest ? [part] : this.#stretches(part, most, false);
    });
  }

  /** @param {string} text */
  #sentences(text) {
    const [ends, { NUMBER, SHORT_WORD }] = [[0], this.metadata.pieces];
    for (const found of this.metadata.prose.SENTENCE_END.all(text)) {
      const [before, rest] = [text.slice(0, found.index), text.slice(endOf(found)).trimStart()];
      const isShort = NUMBER.search(before) || (SHORT_WORD.search(before) && !isUpper(first(rest)));
      if (rest && !(found[0] === "." && isShort)) ends.push(text.length - rest.length);
    }
    return ends.map((start, n) => text.slice(start, ends[n + 1]));
  }

  /** @param {string} source @param {number} most @param {boolean} atAnyCost */
  #stretches(source, most, atAnyCost) {
    const [text, found, { BOUNDS, NEXT_BOUND }] = [
      [...source],
      /** @type {string[]} */ ([]),
      this.metadata.pieces,
    ];
    let start = 0;
    while (text.length - start > most) {
      const length = Math.min(most, Math.floor((2 * (text.length - start)) / 3));
      const from = start + Math.floor(length / 3);
      const window = cut(text, from, start + length);
      const bound =
        BOUNDS.map((own) => own.all(window).at(-1)).find(Boolean) ??
        (atAnyCost ? null : NEXT_BOUND.search(cut(text, from)));
      const stop = bound ? from + size(bound.input.slice(0, endOf(bound))) : start + length;
      found.push(cut(text, start, (start = Math.max(stop, start + 1))));
    }
    return start < text.length ? [...found, cut(text, start)] : found;
  }

  /** @param {string[]} pieces */
  #windows(pieces) {
    const { CONTEXT } = this.metadata.pieces;
    return pieces.map((own, n) => [
      cut(pieces[n - 1] ?? "", -CONTEXT),
      own,
      cut(pieces[n + 1] ?? "", 0, CONTEXT),
    ]);
  }

  /** What to search for each piece. An edited one comes with some of its neighbours. @param {string[]} pieces */
  asked(pieces) {
    const texts = this.metadata.edits_only
      ? this.#windows(pieces).map((own) => own.join(""))
      : pieces;
    return texts.map((own) => strip(own, " "));
  }

  /** @param {string[]} pieces @param {string[]} answers To what was `asked`. */
  joined(pieces, answers) {
    const { edits_only: editsOnly, target_unit: unit, units, prose } = this.metadata;
    if (editsOnly) {
      const own = this.#windows(pieces).map((window, n) => {
        const parts = this.cutAlike(
          window.filter(Boolean),
          withMargins(window.join(""), answers[n]),
        );
        return parts[window[0] ? 1 : 0];
      });
      return own.join("").normalize();
    }
    if (unit !== "characters")
      return answers.filter(Boolean).join(units.SEPARATORS[unit]).normalize();
    const spaced = answers.map((own, n) =>
      pieces[n].endsWith(" ") && !prose.UNSPACED.match(last(own)) ? `${own} ` : own,
    );
    return spaced.join("").normalize();
  }

  /** Cut an edited text at the places where its source was cut. @param {string[]} pieces @param {string} edited */
  cutAlike(pieces, edited) {
    const [text, { LOOK_AHEAD }] = [[...edited], this.metadata.pieces];
    let start = 0;
    const found = pieces.slice(1).map((following, n) => {
      const [piece, ahead] = [[...pieces[n]], [...following].slice(0, LOOK_AHEAD)];
      const window = text.slice(start, start + 2 * (piece.length + LOOK_AHEAD));
      const [before, isSpaced] = [distances(piece, window), /\s$/.test(pieces[n])];
      let [best, least] = [window.length, Infinity];
      for (let length = piece.length >> 1; length <= window.length; length++) {
        const after = window.slice(length, length + ahead.length);
        const changes = before[length] + distances(ahead, after)[after.length];
        const splitsWord = /\s/.test(window[length - 1] ?? "") !== isSpaced;
        const cost = 1e9 * Number(splitsWord) + 1e4 * changes + Math.abs(length - piece.length);
        if (cost < least) [best, least] = [length, cost];
      }
      return cut(text, start, (start += best));
    });
    return [...found, cut(text, start)];
  }
}
