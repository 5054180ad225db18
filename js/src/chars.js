// The chars job: a language model over the characters of running text, or of items such as names.
import { FLAG, SeqlingError } from "./errors.js";
import { LanguageModel } from "./language.js";
import { casefold, characterCount, fromBase64, strip } from "./text.js";
import { END, UNKNOWN } from "./vocabulary.js";

/** @import { ExportFile } from "./file.js" */
/** @import { Sampling, Step } from "./language.js" */
/** @import { CharsMetadata } from "./schema.js" */

const TRIES_BETWEEN_PAUSES = 100;

/**
 * A model that scores and generates text one character at a time.
 * @extends {LanguageModel<CharsMetadata>}
 */
export class CharsModel extends LanguageModel {
  #hasItems;
  #trainingHashes;

  /** @param {ExportFile} file */
  constructor(file) {
    super(file, [], { allow_copies: FLAG });
    this.#hasItems = this.metadata.read_as === "items";
    this.#trainingHashes = new Set(new Uint32Array(fromBase64(this.metadata.items).buffer));
  }

  /** @param {string} text */
  #normalize(text) {
    const composed = text.normalize().replaceAll("\r\n", "\n");
    return this.metadata.lowercase ? composed.toLowerCase() : composed;
  }

  /** @param {string} text */
  #encode(text) {
    return this.vocabulary.encode([...text], this.metadata.either_case);
  }

  /**
   * Return the score of one item, or of some running text.
   * @param {string} input
   */
  scoreText(input) {
    const normalized = this.#normalize(input);
    // As in a file, a final line end closes the text and is not part of it.
    const text = this.#hasItems ? strip(normalized) : normalized.replace(/\n$/, "");
    // Running text has no end mark, and neither has a blank line.
    const scoresEnd = this.#hasItems && text !== "";
    return this.scoreSymbols([...text], this.#encode(text), scoresEnd);
  }

  /**
   * Yield new items whole, or running text one character at a time.
   * @param {string} input
   * @param {Sampling} sampling
   */
  async *continuations(input, sampling) {
    const prompt = this.#normalize(input);
    // Running text may start anywhere, even inside a word. After a line end it starts cleanly.
    const opening = !this.#hasItems && this.vocabulary.ids.has("\n") ? "\n" : "";
    const start = await this.read(this.#encode(prompt || opening));
    if (this.#hasItems) return yield* this.#newItems(prompt, start, sampling);
    const length = sampling.length ?? this.metadata.model.DEFAULT_LENGTH;
    for (let index = 0; index < sampling.count; index++) {
      for await (const text of this.#sampleCharacters(start, length, length, sampling)) {
        yield { index, text };
      }
    }
  }

  /**
   * @param {Step} step
   * @param {number} minLength
   * @param {number} maxLength
   * @param {Sampling} sampling
   */
  async *#sampleCharacters(step, minLength, maxLength, sampling) {
    for (let length = 0; length < maxLength; length++) {
      const logProbs = step.logProbs.with(UNKNOWN, -Infinity);
      if (length < minLength) logProbs[END] = -Infinity;
      const id = sampling.pickToken(logProbs);
      if (id === END) return;
      yield this.vocabulary.symbols[id];
      step = await this.read([id], step);
    }
  }

  /**
   * Yield items by rejection sampling. A sample is rejected if it is too long or blank, and,
   * unless copies are allowed, if it repeats an earlier one or a training item.
   * @param {string} prompt
   * @param {Step} start
   * @param {Sampling} sampling
   */
  async *#newItems(prompt, start, sampling) {
    const { blake2b } = await import("@noble/hashes/blake2.js");
    const isTrainingItem = (/** @type {string} */ item) => {
      const hash = blake2b(new TextEncoder().encode(item), { dkLen: 8 });
      const [firstFourBytes] = new Uint32Array(hash.buffer);
      return this.#trainingHashes.has(firstFourBytes);
    };
    const longestItem = sampling.length ?? 2 * this.metadata.longest_item;
    const minLength = prompt ? 0 : 1;
    const maxLength = Math.max(longestItem - characterCount(prompt), 0);
    // Greedy decoding would give the same sample every time.
    const maxTries = sampling.isGreedy ? 1 : this.metadata.model.MOST_MISSES_IN_A_ROW;
    const earlierItems = new Set();
    let index = 0;
    let tries = 0;
    while (index < sampling.count) {
      if (tries === maxTries) {
        const cause = `The model could make only ${index} of ${sampling.count} new items`;
        throw new SeqlingError(`${cause}. Raise temperature, ask for fewer, or add allow_copies.`);
      }
      tries += 1;
      // A pause lets a page draw and take input.
      if (tries % TRIES_BETWEEN_PAUSES === 0) await new Promise((resolve) => setTimeout(resolve));

      // One character past the limit shows that the item would not have ended there.
      const characters = this.#sampleCharacters(start, minLength, maxLength + 1, sampling);
      let text = "";
      for await (const character of characters) text += character;
      const item = casefold(strip(this.#normalize(prompt + text)));
      if (characterCount(text) > maxLength || !item) continue;
      if (!sampling.allow_copies && (earlierItems.has(item) || isTrainingItem(item))) continue;

      earlierItems.add(item);
      yield { index, text };
      index += 1;
      tries = 0;
    }
  }
}
