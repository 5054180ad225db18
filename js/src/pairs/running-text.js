// Lines of text, for a model that was trained on single words. See running_text.py.
import { prediction } from "../seq2seq.js";
import { casefold, first, isAlpha, size, strip } from "../text.js";
import { combined } from "./pieces.js";

/** @import { PairsMetadata } from "../schema.js" */
/** @import { Prediction, Word } from "../index.js" */
/** @import { Codec } from "./codec.js" */
/** @typedef {{text: string, start: number, isWord: boolean}} Token `start` is in UTF-16 units. */

/** @type {(tokens: Token[], by: number) => Token[]} */
const moved = (tokens, by) => tokens.map((own) => ({ ...own, start: own.start + by }));

/** @type {(text: string, start: number, found?: Prediction) => Word} */
export function wordOf(text, start, found) {
  const { text: answer = null, confidence = 0, from_lexicon = false } = found?.outputs[0] ?? {};
  return { text, start, end: start + size(text), answer, confidence, from_lexicon };
}

export class RunningText {
  /** @param {NonNullable<PairsMetadata["word_patterns"]>} patterns @param {Codec} codec */
  constructor(patterns, codec) {
    this.patterns = patterns;
    this.codec = codec;
    this.metadata = codec.metadata;
    this.bound = [" | ", " ‖ ", " ¦ "].find((own) => !codec.target.ids.has(own[1]));
  }

  /** @param {string} text */
  #isWord(text) {
    const [letters, { ids }] = [[...text.normalize("NFD")].filter(isAlpha), this.codec.source];
    const spellings = letters.flatMap((own) => [
      own,
      own.toLowerCase(),
      own.toUpperCase(),
      first(casefold(own)),
    ]);
    return this.metadata.copy_unseen ? letters.length > 0 : spellings.some((own) => ids.has(own));
  }

  /** Whether it is like a training source, or has a tab, which only a wrong input has. @param {string} text */
  isOneInput(text) {
    const line = strip(text);
    if (!line || line.includes("\t")) return true;
    return isAlpha(line) ? this.#isWord(line) : this.patterns.word.fullmatch(line);
  }

  /** @param {string} word */
  asSearched(word) {
    const isSame = this.metadata.lexicon_ignores_case && !this.metadata.copy_unseen;
    return isSame && !"Iİ".includes(word[0])
      ? word.replace(/^./u, (own) => own.toLowerCase())
      : word;
  }

  /** @param {string} line @param {(text: string) => boolean} isListed Such a word stays whole. */
  tokens(line, isListed) {
    const chunks = this.metadata.running_text.CHUNK.all(line);
    return chunks.flatMap((chunk) => moved(this.#listedTokens(chunk[0], isListed), chunk.index));
  }

  /** @param {string} chunk */
  #plainTokens(chunk) {
    const { AT_THE_EDGE, JOINERS } = this.metadata.running_text;
    const found = this.patterns.token.all(chunk).flatMap(({ 0: text, index }) => {
      const word = strip(text, AT_THE_EDGE);
      if (!this.#isWord(word)) return [{ text, start: index, isWord: false }];
      const [start, stop] = [text.indexOf(word), text.indexOf(word) + word.length];
      const parts = [
        { text: text.slice(0, start), start: 0, isWord: false },
        { text: word, start, isWord: true },
        { text: text.slice(stop), start: stop, isWord: false },
      ];
      return moved(parts, index).filter((own) => own.text);
    });
    // A hyphen or an apostrophe that only parts two words has no sound.
    return found.filter(
      (own, n) => !(JOINERS.includes(own.text) && found[n - 1]?.isWord && found[n + 1]?.isWord),
    );
  }

  /** @param {string} chunk @param {(text: string) => boolean} isListed */
  #listedTokens(chunk, isListed) {
    const plain = this.#plainTokens(chunk);
    if (plain.length === 1 && plain[0].isWord) return plain;
    const compound = this.patterns.compound.search(chunk)?.[0];
    const text = [chunk, strip(chunk, this.metadata.running_text.AT_THE_EDGE), compound].find(
      (own) => own && isListed(own),
    );
    if (text) {
      const [start, stop] = [chunk.indexOf(text), chunk.indexOf(text) + text.length];
      const after = moved(this.#plainTokens(chunk.slice(stop)), stop);
      return [...this.#plainTokens(chunk.slice(0, start)), { text, start, isWord: true }, ...after];
    }
    // An elided word is listed with its apostrophe.
    return plain.map((own) => {
      const text = chunk.slice(own.start, own.start + own.text.length + 1);
      return own.isWord && /['’]$/.test(text) && isListed(text) ? { ...own, text } : own;
    });
  }

  /** What an answer has before, between and after its words' own. @param {string} line @param {Token[]} tokens */
  #gaps(line, tokens) {
    if (this.metadata.target_unit !== "characters") {
      return tokens
        .map((own) => (own.isWord ? "\t" : `<${own.text}>`))
        .join(this.bound)
        .split("\t");
    }
    const words = tokens.filter((own) => own.isWord);
    const ends = [0, ...words.map((own) => own.start + own.text.length)];
    return ends.map((end, n) => line.slice(end, words[n]?.start));
  }

  /**
   * @param {string} line
   * @param {Token[]} tokens
   * @param {Map<string, Prediction>} known Each word's answer, as it was searched.
   * @param {number} nbest
   */
  answer(line, tokens, known, nbest) {
    const answers = tokens.map((own) =>
      own.isWord ? known.get(this.asSearched(own.text)) : undefined,
    );
    const gaps = this.#gaps(line, tokens);
    const each = answers.flatMap((own) => (own ? [own.outputs] : []));
    const outputs = combined(each, nbest, (texts) =>
      gaps
        .map((gap, n) => gap + (texts[n] ?? ""))
        .join("")
        .normalize(),
    );
    let start = 0;
    const words = tokens.map((own, n) => {
      start += size(line.slice(tokens[n - 1]?.start ?? 0, own.start));
      return wordOf(own.text, start, answers[n]);
    });
    const unknown = tokens.flatMap((own, n) => answers[n]?.unknown ?? [...own.text]);
    return { ...prediction(line, outputs, unknown), words };
  }

  /** Each word with its part of `target`, if that is laid out as an answer is.
   * @param {string} line @param {string} target */
  wordPairs(line, target) {
    const tokens = this.tokens(line, () => false);
    const [opening, ...gaps] = this.#gaps(line, tokens);
    if (!target.startsWith(opening) || !target.endsWith(gaps.at(-1) ?? opening)) return null;
    const pairs = [];
    let rest = target.slice(opening.length);
    for (const [n, { text }] of tokens.filter((own) => own.isWord).entries()) {
      const isLast = n === gaps.length - 1;
      const stop = isLast
        ? Math.max(rest.length - gaps[n].length, 0)
        : rest.indexOf(gaps[n] || "\t");
      if (stop < 0) return null;
      pairs.push([text, rest.slice(0, stop)]);
      rest = rest.slice(stop + gaps[n].length);
    }
    return pairs;
  }
}
