// Where sentences and words end. See bounds.py, and format1.py for the oldest models.
import { endOf, first, isLower } from "../text.js";
import { paragraphs } from "./prose.js";
import { isWord, secretsIn } from "./secrets.js";

/** @import { WordsMetadata } from "../schema.js" */
/** @typedef {{context: string[], partial: string, finished: string}} Typed */

/** @type {(granularity: "word" | "sentence") => (text: string) => string[]} */
function segmenter(granularity) {
  const own = new Intl.Segmenter("en", { granularity }); // English has Unicode's own rules.
  // But Chromium ends a word at a full stop between letters, so an apostrophe stands in for it.
  const plain = (/** @type {string} */ text) =>
    granularity === "word" ? text.replace(/(?<=[\p{L}\p{M}])\.(?=\p{L})/gu, "’") : text;
  return (text) =>
    Array.from(own.segment(plain(text)), ({ index, segment }) =>
      text.slice(index, index + segment.length),
    );
}

const BLANKS = /^[\p{White_Space}\u200b]+|[\p{White_Space}\u200b]+$/gu;

export const startsSentence = (/** @type {string[]} */ context) => !context.some(isWord);

export class Bounds {
  #words = segmenter("word");
  #sentences = segmenter("sentence");

  /** @param {WordsMetadata} metadata */
  constructor(metadata) {
    this.metadata = metadata;
    this.rules = metadata.splitting;
    this.isOld = metadata.bounds === "patterns";
  }

  /** @param {string} paragraph */
  #sentenceEnds(paragraph) {
    if (this.isOld) return this.metadata.prose.SENTENCE_END.all(paragraph).map(endOf);
    let [plain, end] = [paragraph, 0];
    for (const own of secretsIn(this.metadata.secrets, paragraph)) {
      plain = plain.slice(0, own.index + 1).padEnd(endOf(own), "x") + plain.slice(endOf(own));
    }
    return this.#sentences(plain).flatMap((sentence) => {
      end += sentence.length;
      const goesOn = isLower(first(paragraph.slice(end))) && this.rules.QUOTED.search(sentence);
      return /[\r\n]$/.test(sentence) || !(goesOn || this.rules.ABBREVIATION.search(sentence))
        ? [end]
        : [];
    });
  }

  /** A text's sentences as tokens, with long ones cut. @param {string} text */
  sentences(text) {
    const longest = this.rules.LONGEST_SENTENCE;
    return paragraphs(this.metadata.prose, text).flatMap((paragraph) => {
      const ends = [0, ...this.#sentenceEnds(paragraph)];
      const stretches = ends.flatMap((start, n) =>
        this.metadata.prose.STRETCH.all(paragraph.slice(start, ends[n + 1])),
      );
      return stretches.flatMap((stretch) => {
        const tokens = this.tokenize(stretch[0]);
        return tokens.flatMap((_, at) => (at % longest ? [] : [tokens.slice(at, at + longest)]));
      });
    });
  }

  /** @param {string} whole */
  #lastSentence(whole) {
    const { prose, wrapped } = this.metadata;
    if (this.isOld)
      return whole.slice(Math.max(0, ...prose.LAST_END[`${wrapped}`].all(whole).map(endOf)));
    const text = whole.split(wrapped ? /\n[ \t\r]*\n/ : "\n").at(-1) ?? "";
    // The word being typed may yet get its capital, so one stands in for it.
    const start = text.slice(0, this.rules.LAST_WORD.search(text)?.index);
    const before = /\S$/.test(start) ? text : start;
    const plain = before.replace(/[\r\n]/g, " ") + (/\S$/.test(before) ? " A" : "A");
    return text.slice(this.#sentenceEnds(plain).findLast((end) => end < plain.length));
  }

  /** @param {string} sentence */
  tokenize(sentence) {
    if (this.isOld) {
      const tokens = this.metadata.format1.TOKEN.all(sentence);
      return tokens.flatMap(([own]) => (this.isUnspaced(own) ? this.#words(own) : [own]));
    }
    let start = 0;
    const tokens = secretsIn(this.metadata.secrets, sentence).flatMap((own) => {
      const before = sentence.slice(start, own.index);
      start = endOf(own);
      return [...this.#plainTokens(before), own[0]];
    });
    return [...tokens, ...this.#plainTokens(sentence.slice(start))];
  }

  /** @param {string} text */
  #plainTokens(text) {
    const parts =
      this.metadata.bounds === "segmented" ? this.rules.UNSPACED_RUN.split(text) : [text];
    return parts
      .flatMap((part, n) => (n % 2 ? [part] : this.#words(part)))
      .flatMap((piece) => {
        const elided = this.rules.ELIDED.match(piece)?.[0] ?? "";
        return [elided, piece.slice(elided.length).replace(BLANKS, "")].filter(Boolean);
      });
  }

  /** Whether no space is written after this word. @param {string} token */
  isUnspaced(token) {
    if (this.isOld) return Boolean(this.metadata.format1.HAN.match(token));
    return this.metadata.bounds !== "segmented" && Boolean(this.rules.UNSPACED.match(token));
  }

  /** @param {string} token */
  isElided(token) {
    return !this.isOld && this.rules.ELIDED.fullmatch(token);
  }

  /** @param {string} token */
  canBeOffered(token) {
    return (
      (isWord(token) && !this.rules.IN_NO_WORD.search(token)) ||
      Boolean(this.rules.EMOJI.match(token))
    );
  }

  /** @type {(text: string) => Typed} */
  readTyped(text) {
    const { LOOK_BACK, LONGEST_SENTENCE, GOES_ON } = this.rules;
    const start = Math.max(Math.floor(text.length / LOOK_BACK) - 1, 0) * LOOK_BACK;
    const tail = this.#lastSentence(text.slice(start).normalize());
    const tokens = this.tokenize(tail);
    const [word, mark] = tokens.slice(-2);
    if (mark && GOES_ON.fullmatch(mark) && isWord(word) && tail.endsWith(word + mark))
      tokens.splice(-2, 2, word + mark);
    const last = tokens.slice(-1).find(isWord) ?? "";
    const partial = last && tail.endsWith(last) && !this.isElided(last) ? (tokens.pop() ?? "") : "";
    const context = tokens.slice(tokens.length - (tokens.length % LONGEST_SENTENCE));
    return { context, partial, finished: last && tail.endsWith(`${last} `) ? `${last} ` : "" };
  }

  /** The space, if any, between a sentence so far and its next token. @param {string[]} before @param {string} token */
  spaceBetween(before, token) {
    const closesUp = (/** @type {string} */ own) =>
      this.isUnspaced(own) || (this.metadata.prose.UNSPACED.match(own) && !isWord(own));
    const [last, inQuotes] = [
      before[before.length - 1],
      before.filter((own) => own === '"').length % 2 === 1,
    ];
    const isJoined = this.isElided(last) || closesUp(token) || closesUp(last);
    const isQuote = inQuotes && (last === '"' || token === '"');
    return isJoined ||
      isQuote ||
      this.rules.OPENERS.includes(last) ||
      this.rules.CLOSERS.includes(token)
      ? ""
      : " ";
  }
}
