// Splits text into sentences and words, in the same way for scoring, learning and typing.
import { firstCharacter, isLower, matchEnd } from "../text.js";
import { splitParagraphs } from "./prose.js";
import { findSecrets, isWord } from "./secrets.js";

/** @import { WordsMetadata } from "../schema.js" */
/**
 * The end of a text that is being typed.
 * @typedef {object} Typed
 * @property {string[]} context The finished tokens of the last sentence.
 * @property {string} partial The word that the text ends inside, or "".
 * @property {string} finished The last word and one space, if the text ends so, or "".
 * @property {string} lead What stands before either with no space between, as `docs/` in a path.
 */

const OUTER_BLANKS = /^[\p{White_Space}\u200b]+|[\p{White_Space}\u200b]+$/gu;
const BLANK_LINE = /\n[ \t\r]*\n/;
const STOP_BETWEEN_LETTERS = /(?<=[\p{L}\p{M}])\.(?=\p{L})/gu;

/**
 * Return whether the next word would be its sentence's first.
 * @param {string[]} context
 */
export function startsSentence(context) {
  return !context.some(isWord);
}

/**
 * Splits text by Unicode's rules (UAX #29), or by regular expressions for a format 1 model. A
 * secret is one token, so that no part of it is learnt.
 */
export class Tokenizer {
  // English has Unicode's own rules, with no tailoring.
  #wordSegmenter = new Intl.Segmenter("en", { granularity: "word" });
  #sentenceSegmenter = new Intl.Segmenter("en", { granularity: "sentence" });
  #metadata;
  #rules;

  /** @param {WordsMetadata} metadata */
  constructor(metadata) {
    this.#metadata = metadata;
    this.#rules = metadata.splitting;
    this.isFormat1 = metadata.bounds === "patterns";
  }

  /**
   * Split a text at every word boundary, keeping the spaces.
   * @param {string} text
   */
  #segmentWords(text) {
    // Chromium ends a word at a full stop between letters, so an apostrophe stands in for it.
    const segments = this.#wordSegmenter.segment(text.replace(STOP_BETWEEN_LETTERS, "’"));
    return Array.from(segments, ({ index, segment }) => text.slice(index, index + segment.length));
  }

  /**
   * Return the index just past each sentence.
   * @param {string} paragraph
   */
  #sentenceEnds(paragraph) {
    const { prose, secrets } = this.#metadata;
    if (this.isFormat1) return prose.SENTENCE_END.findAll(paragraph).map(matchEnd);

    // A mark inside a secret must not end a sentence, so letters cover all but its first character.
    let masked = paragraph;
    for (const secret of findSecrets(secrets, paragraph)) {
      const end = matchEnd(secret);
      masked = masked.slice(0, secret.index + 1).padEnd(end, "x") + masked.slice(end);
    }
    const ends = [];
    for (const { index, segment: sentence } of this.#sentenceSegmenter.segment(masked)) {
      const end = index + sentence.length;
      // Unicode's rules end a sentence in these two cases, and leave them to be tailored.
      const goesOnAfterQuote =
        isLower(firstCharacter(paragraph.slice(end))) && this.#rules.QUOTED.search(sentence);
      const goesOn = goesOnAfterQuote || this.#rules.ABBREVIATION.search(sentence);
      if (!goesOn || /[\r\n]$/.test(sentence)) ends.push(end);
    }
    return ends;
  }

  /**
   * Split a text into paragraphs, each a list of sentences. One that never ends is cut.
   * @param {string} text
   */
  paragraphs(text) {
    const { prose } = this.#metadata;
    return splitParagraphs(prose, text).map((paragraph) => {
      const starts = [0, ...this.#sentenceEnds(paragraph)];
      const stretches = starts.flatMap((start, i) =>
        prose.STRETCH.findAll(paragraph.slice(start, starts[i + 1])),
      );
      return stretches.map(([stretch]) => stretch.replace(/\p{White_Space}+$/u, ""));
    });
  }

  /**
   * Return a row of tokens for each sentence, or for each part of a very long one.
   * @param {string[]} sentences
   */
  tokenRows(sentences) {
    const { LONGEST_SENTENCE } = this.#rules;
    const rows = [];
    for (const sentence of sentences) {
      const tokens = this.tokenize(sentence);
      for (let start = 0; start < tokens.length; start += LONGEST_SENTENCE) {
        rows.push(tokens.slice(start, start + LONGEST_SENTENCE));
      }
    }
    return rows;
  }

  /**
   * Return the sentence that a text ends in, which is blank if the last one is over.
   * @param {string} text
   */
  #lastSentence(text) {
    const { prose, wrapped } = this.#metadata;
    if (this.isFormat1) {
      const ends = prose.LAST_END[`${wrapped}`].findAll(text).map(matchEnd);
      return text.slice(ends.at(-1) ?? 0);
    }
    const paragraph = text.split(wrapped ? BLANK_LINE : "\n").at(-1) ?? "";
    // The word being typed may yet get its capital, so an A stands in for it.
    const beforeWord = paragraph.slice(0, this.#rules.LAST_WORD.search(paragraph)?.index);
    const settled = /\S$/.test(beforeWord) ? paragraph : beforeWord;
    const nextWord = /\S$/.test(settled) ? " A" : "A";
    const probe = settled.replace(/[\r\n]/g, " ") + nextWord;
    const start = this.#sentenceEnds(probe).findLast((end) => end < probe.length) ?? 0;
    return paragraph.slice(start);
  }

  /**
   * Split a sentence into words and marks.
   * @param {string} sentence
   */
  tokenize(sentence) {
    if (this.isFormat1) {
      const matches = this.#metadata.format1.TOKEN.findAll(sentence);
      return matches.flatMap(([token]) =>
        this.isUnspaced(token) ? this.#segmentWords(token) : [token],
      );
    }
    const groups = [];
    let start = 0;
    for (const secret of findSecrets(this.#metadata.secrets, sentence)) {
      groups.push(this.#tokenizePlain(sentence.slice(start, secret.index)), [secret[0]]);
      start = matchEnd(secret);
    }
    groups.push(this.#tokenizePlain(sentence.slice(start)));
    return groups.flat();
  }

  /** @param {string} text Text without secrets. */
  #tokenizePlain(text) {
    // In segmented text, a run of Chinese or Thai is one word. `split` puts those at odd indices.
    const isSegmented = this.#metadata.bounds === "segmented";
    const parts = isSegmented ? this.#rules.UNSPACED_RUN.split(text) : [text];
    const segments = parts.flatMap((part, i) => (i % 2 ? [part] : this.#segmentWords(part)));
    return segments.flatMap((segment) => {
      const elided = this.#rules.ELIDED.match(segment)?.[0] ?? "";
      const rest = segment.slice(elided.length).replace(OUTER_BLANKS, "");
      return [elided, rest].filter(Boolean);
    });
  }

  /**
   * Return whether no space is written after this word, as in Chinese.
   * @param {string} token
   */
  isUnspaced(token) {
    if (this.isFormat1) return Boolean(this.#metadata.format1.HAN.match(token));
    return this.#metadata.bounds !== "segmented" && Boolean(this.#rules.UNSPACED.match(token));
  }

  /**
   * Return whether a token is a word such as l', which is joined to the next.
   * @param {string} token
   */
  isElided(token) {
    return !this.isFormat1 && this.#rules.ELIDED.fullmatch(token);
  }

  /**
   * Return whether a token is a plain word or an emoji.
   * @param {string} token
   */
  canBeSuggested(token) {
    const isPlainWord = isWord(token) && !this.#rules.IN_NO_WORD.search(token);
    return isPlainWord || Boolean(this.#rules.EMOJI.match(token));
  }

  /**
   * Split the end of a text into its context and the word that is being typed.
   * @param {string} text
   * @returns {Typed}
   */
  readTyped(text) {
    const { LOOK_BACK, LONGEST_SENTENCE, GOES_ON } = this.#rules;
    // The window moves in jumps, so that one more character leaves its start where it was.
    const windowStart = Math.max(Math.floor(text.length / LOOK_BACK) - 1, 0) * LOOK_BACK;
    const sentence = this.#lastSentence(text.slice(windowStart).normalize());
    const tokens = this.tokenize(sentence);

    // An apostrophe ends a word in finished text, but not in "don'" while it is typed.
    const [word, mark] = tokens.slice(-2);
    if (mark && GOES_ON.fullmatch(mark) && isWord(word) && sentence.endsWith(word + mark)) {
      tokens.splice(-2, 2, word + mark);
    }

    let partial = "";
    let finished = "";
    const lastToken = tokens.at(-1);
    if (lastToken && isWord(lastToken)) {
      if (sentence.endsWith(lastToken) && !this.isElided(lastToken)) {
        partial = lastToken;
        tokens.pop();
      }
      if (sentence.endsWith(`${lastToken} `)) finished = `${lastToken} `;
    }
    const beforeWord = sentence.slice(0, sentence.length - (partial || finished).length);
    const lead = beforeWord.split(/\p{White_Space}/u).at(-1) ?? "";
    // A long sentence is cut where `tokenRows` would cut it.
    const context = tokens.slice(tokens.length - (tokens.length % LONGEST_SENTENCE));
    return { context, partial, finished, lead };
  }

  /**
   * Return whether a token takes no space on either side.
   * @param {string} token
   */
  #takesNoSpace(token) {
    const isUnspacedMark = this.#metadata.prose.UNSPACED.match(token) && !isWord(token);
    return this.isUnspaced(token) || Boolean(isUnspacedMark);
  }

  /**
   * Return the space, or "", that goes between a sentence so far and its next token.
   * @param {string[]} sentence
   * @param {string} token
   */
  spaceBetween(sentence, token) {
    const previous = sentence[sentence.length - 1];
    if (this.isElided(previous) || this.#takesNoSpace(token) || this.#takesNoSpace(previous))
      return "";
    const isInQuotes = sentence.filter((earlier) => earlier === '"').length % 2 === 1;
    if (isInQuotes && (previous === '"' || token === '"')) return "";
    const { OPENERS, CLOSERS, UNSPACED, SEPARATOR } = this.#rules;
    if (OPENERS.includes(previous) || CLOSERS.includes(token)) return "";
    const isSeparated = isWord(previous) && UNSPACED.match(previous) && UNSPACED.match(token);
    return (isSeparated && SEPARATOR) || " ";
  }
}
