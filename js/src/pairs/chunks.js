// Splits a long input into chunks that a model can answer whole, and joins their answers.
import { createOutput } from "../seq2seq.js";
import {
  characterCount,
  firstCharacter,
  isAlpha,
  isUpper,
  lastCharacter,
  matchEnd,
  strip,
  sum,
} from "../text.js";

/** @import { Output } from "../index.js" */
/** @import { PairsMetadata } from "../schema.js" */
/** @import { Codec } from "./codec.js" */

// When an edited text is cut, splitting a word outweighs any number of edits, and one edit
// outweighs any change in length.
const SPLIT_WORD_COST = 1e9;
const EDIT_COST = 1e4;

/**
 * Return a slice of a text, or of its characters, with the ends counted in code points.
 * @param {string | string[]} text
 * @param {number} start
 * @param {number} [stop]
 */
function sliceText(text, start, stop) {
  const characters = typeof text === "string" ? [...text] : text;
  return characters.slice(start, stop).join("");
}

/**
 * Return the Levenshtein distance from `a` to each prefix of `b`, by length.
 * @param {string[]} a
 * @param {string[]} b
 */
function prefixDistances(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (const character of a) {
    const nextRow = [row[0] + 1];
    for (let j = 0; j < b.length; j++) {
      const substituted = row[j] + (character === b[j] ? 0 : 1);
      nextRow.push(Math.min(substituted, row[j + 1] + 1, nextRow[j] + 1));
    }
    row = nextRow;
  }
  return row;
}

/**
 * Return how many characters of `edited` stand for `chunk`, so that those after stand for `ahead`.
 * @param {string[]} chunk
 * @param {string[]} ahead The source's characters after the chunk.
 * @param {string[]} edited
 */
function editedLength(chunk, ahead, edited) {
  const chunkEdits = prefixDistances(chunk, edited);
  const endsInSpace = /\s/.test(chunk.at(-1) ?? "");
  let bestLength = edited.length;
  let bestCost = Infinity;
  for (let length = Math.floor(chunk.length / 2); length <= edited.length; length++) {
    const following = edited.slice(length, length + ahead.length);
    const edits = chunkEdits[length] + prefixDistances(ahead, following)[following.length];
    let cost = EDIT_COST * edits + Math.abs(length - chunk.length);
    if (/\s/.test(edited[length - 1] ?? "") !== endsInSpace) cost += SPLIT_WORD_COST;
    if (cost < bestCost) {
      bestLength = length;
      bestCost = cost;
    }
  }
  return bestLength;
}

/**
 * Give an answer the spaces that its source has at either end.
 * @param {string} source
 * @param {string} answer
 */
export function withOuterSpaces(source, answer) {
  const inner = strip(source, " ");
  const start = inner ? source.indexOf(inner) : source.length;
  return source.slice(0, start) + answer + source.slice(start + inner.length);
}

/**
 * Return outputs for a whole input from those of its parts. The first takes each part's best. The
 * others differ from it in one part, in order of the confidence that this loses.
 * @param {Output[][]} outputsByPart
 * @param {number} nbest
 * @param {(texts: string[]) => string} join
 */
export function combineOutputs(outputsByPart, nbest, join) {
  const best = outputsByPart.map((outputs) => outputs[0]);
  const swaps = outputsByPart.flatMap(([top, ...runnersUp], part) =>
    runnersUp.map((output) => ({ part, output, loss: top.confidence - output.confidence })),
  );
  swaps.sort((a, b) => a.loss - b.loss);
  const alternatives = swaps.slice(0, nbest - 1).map(({ part, output }) => best.with(part, output));
  return [best, ...alternatives].map((parts) => {
    const text = join(parts.map((part) => part.text));
    const logProb = sum(parts.map((part) => part.log_prob));
    return createOutput(text, logProb, {
      truncated: parts.some((part) => part.truncated),
      from_lexicon: parts.length > 0 && parts.every((part) => part.from_lexicon),
      confidence: parts.reduce((product, part) => product * part.confidence, 1),
      too_long: parts.some((part) => part.too_long),
    });
  });
}

/** Splits sources into chunks, in the way that suits the model, and joins the chunks' answers. */
export class Chunker {
  #metadata;
  #rules;
  #codec;

  /** @param {PairsMetadata} metadata @param {Codec} codec */
  constructor(metadata, codec) {
    this.#metadata = metadata;
    this.#rules = metadata.pieces;
    this.#codec = codec;
  }

  /**
   * Split a source into chunks, which give the source back when joined.
   * @param {string} source
   */
  split(source) {
    const metadata = this.#metadata;
    if (metadata.edits_only) return this.#splitByLength(source, metadata.model.EDITED_PIECE, true);
    const isTransducer = metadata.steps !== null;
    if (isTransducer || metadata.source_units.length > 1 || isAlpha(source)) return [source];
    const sentences = metadata.joins_sentences ? [source] : this.#splitSentences(source);
    return sentences.flatMap((sentence) => {
      const tokenCount = this.#codec.splitSource(sentence).length;
      if (tokenCount <= metadata.longest_source) return [sentence];
      // Aim at half the tokens of the longest training source.
      const length = (characterCount(sentence) * metadata.longest_source) / (2 * tokenCount);
      return this.#splitByLength(sentence, Math.max(Math.floor(length), 1), false);
    });
  }

  /** @param {string} text */
  #splitSentences(text) {
    const { NUMBER, SHORT_WORD } = this.#rules;
    const starts = [0];
    for (const end of this.#metadata.prose.SENTENCE_END.findAll(text)) {
      const before = text.slice(0, end.index);
      const rest = text.slice(matchEnd(end)).trimStart();
      if (!rest) continue;
      if (end[0] === ".") {
        const isOrdinal = NUMBER.search(before);
        const isAbbreviation = SHORT_WORD.search(before) && !isUpper(firstCharacter(rest));
        if (isOrdinal || isAbbreviation) continue;
      }
      starts.push(text.length - rest.length);
    }
    return starts.map((start, i) => text.slice(start, starts[i + 1]));
  }

  /**
   * Split a text at natural boundaries into chunks of at most `maxLength` characters. Where there
   * is no boundary, either cut inside a word or let the chunk run on to the next one.
   * @param {string} text
   * @param {number} maxLength
   * @param {boolean} mayCutWords
   */
  #splitByLength(text, maxLength, mayCutWords) {
    const { BOUNDS, NEXT_BOUND } = this.#rules;
    const characters = [...text];
    const chunks = [];
    let start = 0;
    while (characters.length - start > maxLength) {
      // The last chunk should not be a scrap.
      const length = Math.min(maxLength, Math.floor((2 * (characters.length - start)) / 3));
      const earliestStop = start + Math.floor(length / 3);
      let stop = start + length;
      const window = sliceText(characters, earliestStop, stop);
      let boundary = BOUNDS.map((pattern) => pattern.findAll(window).at(-1)).find(Boolean) ?? null;
      if (!boundary && !mayCutWords)
        boundary = NEXT_BOUND.search(sliceText(characters, earliestStop));
      if (boundary)
        stop = earliestStop + characterCount(boundary.input.slice(0, matchEnd(boundary)));
      stop = Math.max(stop, start + 1);
      chunks.push(sliceText(characters, start, stop));
      start = stop;
    }
    if (start < characters.length) chunks.push(sliceText(characters, start));
    return chunks;
  }

  /**
   * Return each chunk between the nearest characters of its neighbours.
   * @param {string[]} chunks
   */
  #inContext(chunks) {
    const { CONTEXT } = this.#rules;
    return chunks.map((chunk, i) => ({
      before: sliceText(chunks[i - 1] ?? "", -CONTEXT),
      chunk,
      after: sliceText(chunks[i + 1] ?? "", 0, CONTEXT),
    }));
  }

  /**
   * Return the text to search for each chunk. A model that only edits gets some context too, or it
   * would edit a chunk's ends as it does a line's.
   * @param {string[]} chunks
   */
  searchTexts(chunks) {
    let texts = chunks;
    if (this.#metadata.edits_only) {
      texts = this.#inContext(chunks).map(({ before, chunk, after }) => before + chunk + after);
    }
    return texts.map((text) => strip(text, " "));
  }

  /**
   * Join the answers to a source's chunks into one text.
   * @param {string[]} chunks
   * @param {string[]} answers One for each of the `searchTexts`.
   */
  join(chunks, answers) {
    const { edits_only: editsOnly, target_unit: unit, units, prose } = this.#metadata;
    if (editsOnly) return this.#withoutContext(chunks, answers).join("").normalize();
    if (unit !== "characters")
      return answers.filter(Boolean).join(units.SEPARATORS[unit]).normalize();
    const spaced = answers.map((answer, i) => {
      const needsSpace = chunks[i].endsWith(" ") && !prose.UNSPACED.match(lastCharacter(answer));
      return needsSpace ? `${answer} ` : answer;
    });
    return spaced.join("").normalize();
  }

  /**
   * Return the part of each answer that stands for its chunk.
   * @param {string[]} chunks
   * @param {string[]} answers
   */
  #withoutContext(chunks, answers) {
    return this.#inContext(chunks).map(({ before, chunk, after }, i) => {
      const edited = withOuterSpaces(before + chunk + after, answers[i]);
      const parts = this.splitAlike([before, chunk, after].filter(Boolean), edited);
      return parts[before ? 1 : 0];
    });
  }

  /**
   * Split an edited text at the places where its source was split into these chunks.
   * @param {string[]} chunks
   * @param {string} edited
   */
  splitAlike(chunks, edited) {
    const { LOOK_AHEAD } = this.#rules;
    const characters = [...edited];
    const parts = [];
    let start = 0;
    for (let i = 0; i < chunks.length - 1; i++) {
      const chunk = [...chunks[i]];
      const ahead = [...chunks[i + 1]].slice(0, LOOK_AHEAD);
      const window = characters.slice(start, start + 2 * (chunk.length + LOOK_AHEAD));
      const stop = start + editedLength(chunk, ahead, window);
      parts.push(sliceText(characters, start, stop));
      start = stop;
    }
    return [...parts, sliceText(characters, start)];
  }
}
