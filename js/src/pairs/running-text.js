// Lets a model that was trained on single words answer a line of text, word by word.
import { createPrediction } from "../seq2seq.js";
import { casefold, characterCount, firstCharacter, isAlpha, strip } from "../text.js";
import { combineOutputs } from "./chunks.js";

/** @import { Prediction, Word } from "../index.js" */
/** @import { PairsMetadata } from "../schema.js" */
/** @import { Codec } from "./codec.js" */
/**
 * @typedef {object} Token
 * @property {string} text
 * @property {number} start In UTF-16 units.
 * @property {boolean} isWord Otherwise it passes through unanswered, as punctuation does.
 */
/** @typedef {(text: string) => boolean} IsListed Whether the lexicon has a text. */

/** The marks that may part words in an answer. The first that is no target symbol is used. */
const WORD_SEPARATORS = [" | ", " ‖ ", " ¦ "];

/** @param {Token[]} tokens @param {number} offset */
function shifted(tokens, offset) {
  return tokens.map((token) => ({ ...token, start: token.start + offset }));
}

/**
 * Return an entry for a prediction's `words`.
 * @param {string} text
 * @param {number} start In code points.
 * @param {Prediction} [prediction] A token that passes through has none.
 * @returns {Word}
 */
export function createWord(text, start, prediction) {
  const best = prediction?.outputs[0];
  return {
    text,
    start,
    end: start + characterCount(text),
    answer: best?.text ?? null,
    confidence: best?.confidence ?? 0,
    from_lexicon: best?.from_lexicon ?? false,
  };
}

/** Splits a line into words and punctuation, and lays the words' answers out as one. */
export class RunningText {
  #patterns;
  #metadata;
  #sourceIds;
  #wordSeparator;

  /** @param {NonNullable<PairsMetadata["word_patterns"]>} patterns @param {Codec} codec */
  constructor(patterns, codec) {
    this.#patterns = patterns;
    this.#metadata = codec.metadata;
    this.#sourceIds = codec.sourceVocabulary.ids;
    this.#wordSeparator = WORD_SEPARATORS.find(
      (separator) => !codec.targetVocabulary.ids.has(separator.trim()),
    );
  }

  /**
   * Return whether the text has a letter that the model can read or copy.
   * @param {string} text
   */
  #isWord(text) {
    const letters = [...text.normalize("NFD")].filter(isAlpha);
    if (this.#metadata.copy_unseen) return letters.length > 0;
    return letters.some((letter) => {
      const spellings = [
        letter,
        letter.toLowerCase(),
        letter.toUpperCase(),
        firstCharacter(casefold(letter)),
      ];
      return spellings.some((spelling) => this.#sourceIds.has(spelling));
    });
  }

  /**
   * Return whether a line should be answered whole, because it is like a training source. So is a
   * line with a tab, which only a wrong input has, so that the codec refuses it.
   * @param {string} text
   */
  isOneInput(text) {
    const line = strip(text);
    if (!line || line.includes("\t")) return true;
    return isAlpha(line) ? this.#isWord(line) : this.#patterns.word.fullmatch(line);
  }

  /**
   * Return the form in which a word is searched. Where case makes no difference, a sentence's
   * first word need not be searched again for its capital.
   * @param {string} word
   */
  searchForm(word) {
    const ignoresCase = this.#metadata.lexicon_ignores_case && !this.#metadata.copy_unseen;
    // The small forms of I and İ depend on the language.
    if (!ignoresCase || "Iİ".includes(word[0])) return word;
    return word.replace(/^./u, (initial) => initial.toLowerCase());
  }

  /**
   * Split a line into tokens. A listed word stays whole, whatever is in it.
   * @param {string} line
   * @param {IsListed} isListed
   */
  tokenize(line, isListed) {
    const runs = this.#metadata.running_text.CHUNK.findAll(line);
    return runs.flatMap((run) => shifted(this.#tokenizeWithLexicon(run[0], isListed), run.index));
  }

  /** @param {string} run Text without spaces. @returns {Token[]} */
  #tokenizeRun(run) {
    const { AT_THE_EDGE, JOINERS } = this.#metadata.running_text;
    const tokens = this.#patterns.token.findAll(run).flatMap((match) => {
      const [text] = match;
      const word = strip(text, AT_THE_EDGE);
      if (!this.#isWord(word)) return [{ text, start: match.index, isWord: false }];
      const start = text.indexOf(word);
      const stop = start + word.length;
      const parts = [
        { text: text.slice(0, start), start: 0, isWord: false },
        { text: word, start, isWord: true },
        { text: text.slice(stop), start: stop, isWord: false },
      ];
      return shifted(parts, match.index).filter((part) => part.text);
    });
    // A hyphen or an apostrophe that only parts two words has no sound.
    return tokens.filter((token, i) => {
      const isBetweenWords = tokens[i - 1]?.isWord && tokens[i + 1]?.isWord;
      return !(isBetweenWords && JOINERS.includes(token.text));
    });
  }

  /** @param {string} run Text without spaces. @param {IsListed} isListed @returns {Token[]} */
  #tokenizeWithLexicon(run, isListed) {
    const tokens = this.#tokenizeRun(run);
    if (tokens.length === 1 && tokens[0].isWord) return tokens;

    const withoutMarks = strip(run, this.#metadata.running_text.AT_THE_EDGE);
    const compound = this.#patterns.compound.search(run)?.[0];
    const listed = [run, withoutMarks, compound].find((text) => text && isListed(text));
    if (listed) {
      const start = run.indexOf(listed);
      const stop = start + listed.length;
      const before = this.#tokenizeRun(run.slice(0, start));
      const after = shifted(this.#tokenizeRun(run.slice(stop)), stop);
      return [...before, { text: listed, start, isWord: true }, ...after];
    }

    // An elided word is listed with its apostrophe.
    return tokens.map((token) => {
      const longer = run.slice(token.start, token.start + token.text.length + 1);
      const isElided = token.isWord && /['’]$/.test(longer) && isListed(longer);
      return isElided ? { ...token, text: longer } : token;
    });
  }

  /**
   * Return the text that a line's answer has before, between and after its words' answers.
   * @param {string} line
   * @param {Token[]} tokens
   */
  #gaps(line, tokens) {
    if (this.#metadata.target_unit !== "characters") {
      // A tab holds the place of each word.
      const layout = tokens.map((token) => (token.isWord ? "\t" : `<${token.text}>`));
      return layout.join(this.#wordSeparator).split("\t");
    }
    const words = tokens.filter((token) => token.isWord);
    const gapStarts = [0, ...words.map((word) => word.start + word.text.length)];
    return gapStarts.map((start, i) => line.slice(start, words[i]?.start));
  }

  /**
   * Return a line's prediction, put together from those of its words.
   * @param {string} line
   * @param {Token[]} tokens
   * @param {Map<string, Prediction>} wordPredictions By `searchForm`.
   * @param {number} nbest
   * @returns {Prediction}
   */
  joinPredictions(line, tokens, wordPredictions, nbest) {
    const predictions = tokens.map((token) =>
      token.isWord ? wordPredictions.get(this.searchForm(token.text)) : undefined,
    );
    const gaps = this.#gaps(line, tokens);
    const outputsByWord = predictions.flatMap((prediction) =>
      prediction ? [prediction.outputs] : [],
    );
    const outputs = combineOutputs(outputsByWord, nbest, (answers) => {
      const parts = gaps.map((gap, i) => gap + (answers[i] ?? ""));
      return parts.join("").normalize();
    });

    let startInCodePoints = 0;
    const words = tokens.map((token, i) => {
      const previousStart = tokens[i - 1]?.start ?? 0;
      startInCodePoints += characterCount(line.slice(previousStart, token.start));
      return createWord(token.text, startInCodePoints, predictions[i]);
    });
    const unknown = tokens.flatMap((token, i) => predictions[i]?.unknown ?? [...token.text]);
    return { ...createPrediction(line, outputs, unknown), words };
  }

  /**
   * Pair each word of a line with its part of `target`. Return null unless the target is laid out
   * as an answer is.
   * @param {string} line
   * @param {string} target
   */
  wordPairs(line, target) {
    const tokens = this.tokenize(line, () => false);
    const [opening, ...gapsAfter] = this.#gaps(line, tokens);
    if (!target.startsWith(opening) || !target.endsWith(gapsAfter.at(-1) ?? opening)) return null;
    const words = tokens.filter((token) => token.isWord);
    const pairs = [];
    let rest = target.slice(opening.length);
    for (const [i, word] of words.entries()) {
      const gap = gapsAfter[i];
      const isLast = i === gapsAfter.length - 1;
      // An empty gap shows no boundary, and looking for a tab in its place finds none.
      const stop = isLast ? Math.max(rest.length - gap.length, 0) : rest.indexOf(gap || "\t");
      if (stop < 0) return null;
      pairs.push([word.text, rest.slice(0, stop)]);
      rest = rest.slice(stop + gap.length);
    }
    return pairs;
  }
}
