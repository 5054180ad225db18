import { FLAG, SeqlingError } from "./errors.js";
import { LanguageModel } from "./language.js";
import { casefold, END, fromBase64, size, strip, UNKNOWN } from "./text.js";

/** @import { CharsMetadata } from "./schema.js" */
/** @import { ExportFile } from "./file.js" */
/** @import { Sampling, Step } from "./language.js" */

/** @extends {LanguageModel<CharsMetadata>} */
export class CharsModel extends LanguageModel {
  /** @param {ExportFile} file */
  constructor(file) {
    super(file, [], { allow_copies: FLAG });
    this.hasItems = this.metadata.read_as === "items";
    this.items = new Set(new Uint32Array(fromBase64(this.metadata.items).buffer));
  }

  /** @param {string} text */
  #tidy(text) {
    const own = text.normalize().replaceAll("\r\n", "\n");
    return this.metadata.lowercase ? own.toLowerCase() : own;
  }

  /** @param {string} text */
  #encode(text) {
    return this.vocabulary.encode([...text], this.metadata.either_case);
  }

  /** @param {string} text */
  scoreText(text) {
    const tidy = this.hasItems ? strip(this.#tidy(text)) : this.#tidy(text).replace(/\n$/, "");
    return this.total([...tidy], this.#encode(tidy), this.hasItems && Boolean(tidy));
  }

  /** @param {string} text @param {Sampling} options */
  async *continuations(text, options) {
    const prompt = this.#tidy(text);
    // Running text may start anywhere, even inside a word. After a line end it starts cleanly.
    const opening = !this.hasItems && this.vocabulary.ids.has("\n") ? "\n" : "";
    const start = await this.read(this.#encode(prompt || opening));
    if (this.hasItems) return yield* this.#newItems(prompt, start, options);
    const length = options.length ?? this.metadata.model.DEFAULT_LENGTH;
    for (let index = 0; index < options.count; index++) {
      for await (const text of this.#sample(start, length, length, options)) yield { index, text };
    }
  }

  /** @param {Step} step @param {number} shortest @param {number} longest @param {Sampling} options */
  async *#sample(step, shortest, longest, options) {
    for (let written = 0; written < longest; written++) {
      const logProbs = step.logProbs.with(UNKNOWN, -Infinity);
      if (written < shortest) logProbs[END] = -Infinity;
      const token = options.draw(logProbs);
      if (token === END) return;
      yield this.vocabulary.symbols[token];
      step = await this.read([token], step);
    }
  }

  /** @param {string} prompt @param {Step} start @param {Sampling} options */
  async *#newItems(prompt, start, options) {
    const { blake2b } = await import("@noble/hashes/blake2.js");
    const isCopy = (/** @type {string} */ item) =>
      this.items.has(
        new Uint32Array(blake2b(new TextEncoder().encode(item), { dkLen: 8 }).buffer)[0],
      );
    const longest = Math.max((options.length ?? 2 * this.metadata.longest_item) - size(prompt), 0);
    const [made, most] = [
      new Set(),
      options.isGreedy ? 1 : this.metadata.model.MOST_MISSES_IN_A_ROW,
    ];
    for (let index = 0, misses = 0; index < options.count;) {
      if (misses++ === most) {
        const cause = `The model could make only ${index} of ${options.count} new items`;
        throw new SeqlingError(`${cause}. Raise temperature, ask for fewer, or add allow_copies.`);
      }
      if (misses % 100 === 0) await new Promise((resolve) => setTimeout(resolve)); // A page stays alive.
      let text = "";
      for await (const character of this.#sample(start, Number(!prompt), longest + 1, options))
        text += character;
      const item = casefold(strip(this.#tidy(prompt + text)));
      if (size(text) > longest || !item) continue;
      if (!options.allow_copies && (made.has(item) || isCopy(item))) continue;
      made.add(item);
      misses = 0;
      yield { index: index++, text };
    }
  }
}
