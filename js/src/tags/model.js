// A tagger. The graph makes the words' features and chooses their labels.
import { checkLength, checkOptions, checkString, FLAG, SeqlingError, TEXT } from "../errors.js";
import { MAIN_GRAPH } from "../file.js";
import { answerOneOrMany, Model } from "../model.js";
import { paddedIds, rowsOf, tensor } from "../tensors.js";
import { sum } from "../text.js";
import { Lemmatiser } from "./lemmas.js";
import { codePoints, pieces, placed, splitAtBlanks, splitRawText } from "./words.js";

/** @import { ExportFile } from "../file.js" */
/** @import { PredictOptions, Span, TaggedWord, Tagging } from "../index.js" */
/** @import { TagsMetadata } from "../schema.js" */
/** @import { Column } from "./lemmas.js" */
/** @import { Token } from "./words.js" */

const NO_LABEL = "_";

/**
 * Return the graph's inputs for one sentence.
 * @param {string[]} words In NFC.
 */
function sentenceInputs(words) {
  const lengths = words.map((word) => [...word].length);
  return {
    characters: codePoints([...words.flatMap((word) => [...word]), " "]),
    word_lengths: tensor("int32", lengths, [words.length]),
    sentences: paddedIds([words.map((_, index) => index + 1)]),
  };
}

/**
 * Return the class of a word's label in a column, or -1 if the model lacks it.
 * @param {Column} column
 * @param {string} word
 * @param {string} label
 */
function classOf({ labels, words }, word, label) {
  const fits = (/** @type {number} */ i) => !words.length || words[i] === word.toLowerCase();
  return labels.findIndex((known, i) => known === label && fits(i));
}

/** @extends {Model<TagsMetadata>} */
export class TagsModel extends Model {
  #lemmatisers;

  /** @param {ExportFile} file */
  constructor(file) {
    super(file, MAIN_GRAPH, ["predict"]);
    this.#lemmatisers = this.metadata.columns.map((column) =>
      column.kind === "edits" ? new Lemmatiser(column, this.metadata) : null,
    );
  }

  /**
   * Label a text, or each in a list. The items of the list may be lists of words.
   * @param {string | string[] | string[][]} inputs
   * @param {PredictOptions} options
   */
  async predict(inputs, options = {}) {
    const { tokenized, labels } = checkOptions(options, { tokenized: FLAG, labels: TEXT });
    const columns = this.#chosenColumns(labels);
    const shown = labels ? columns : columns.slice(0, 1);
    /** @type {Tagging[]} */
    const results = [];
    if (Array.isArray(inputs) && inputs.length && inputs.every(Array.isArray)) {
      for (const words of inputs) {
        const tokens = placed(words.map(checkString));
        results.push(await this.#answer(words.join(" "), tokens, true, columns, shown));
      }
      return results;
    }
    return answerOneOrMany(/** @type {string | string[]} */ (inputs), async (texts) => {
      for (const text of texts) {
        checkLength(text, this.metadata.rules.LINE_CHARACTERS);
        const tokens = tokenized
          ? splitAtBlanks(text)
          : await splitRawText(text, this.file, this.metadata);
        results.push(await this.#answer(text, tokens, Boolean(tokenized), columns, shown));
      }
      return results;
    });
  }

  #chosenColumns(labels = "") {
    const { columns } = this.metadata;
    const names = new Set(labels.split(",").map((name) => name.trim().toLowerCase()));
    names.delete("");
    const chosen = [...names].map((name) => {
      const column = columns.find((column) => [name, `column${name}`].includes(column.name));
      if (column) return column;
      const choices = columns.map((column) => column.name).join(", ");
      const message = `labels names ${name}, which this model lacks. Choose from ${choices}.`;
      throw new SeqlingError(message, "labels");
    });
    return chosen.length ? chosen : columns;
  }

  /**
   * @param {string} input
   * @param {Token[]} tokens
   * @param {boolean} isOneSentence
   * @param {Column[]} columns
   * @param {Column[]} shown Those whose labels are in the output's text.
   * @returns {Promise<Tagging>}
   */
  async #answer(input, tokens, isOneSentence, columns, shown) {
    const texts = tokens.map((token) => token.text.normalize("NFC"));
    const choices = [];
    for (const piece of pieces(texts, isOneSentence, this.metadata.rules))
      choices.push(...(await this.#label(piece)));
    const words = choices.map((choice, i) => ({ ...tokens[i], ...this.#details(choice, columns) }));
    const text = words
      .map((word) => [word.text, ...shown.map(({ name }) => word.labels[name])].join("/"))
      .join(" ");
    const log_prob = sum(words.map((word) => Math.log(word.confidence)));
    const flags = { truncated: false, from_lexicon: false, too_long: false };
    const outputs = words.length
      ? [{ text, log_prob, confidence: Math.exp(log_prob), ...flags }]
      : [];
    const spans = columns.flatMap((column) => this.#spans([...input], words, column));
    return { input, outputs, unknown: [], words, spans };
  }

  /**
   * Return each word's label and its probability, in each of the model's columns.
   * @param {string[]} words
   */
  async #label(words) {
    const { columns } = this.metadata;
    const outputs = await this.file.run(MAIN_GRAPH, sentenceInputs(words));
    const classes = columns.map((_, index) => rowsOf(outputs[`classes.${index}`]));
    const logProbs = columns.map((_, index) => rowsOf(outputs[`log_probs.${index}`]));
    const tagIndex = this.#lemmatisers.indexOf(null);
    return words.map((word, at) => {
      const bestLabel = (/** @type {number} */ index) =>
        columns[index].labels[classes[index][at][0]];
      const tag = tagIndex < 0 ? "" : bestLabel(tagIndex);
      return this.#lemmatisers.map((lemmatiser, index) => {
        const probs = logProbs[index][at].map(Math.exp);
        if (!lemmatiser) return { label: bestLabel(index), prob: probs[0] };
        return lemmatiser.choose(word, tag, classes[index][at], probs);
      });
    });
  }

  /**
   * Return one word's labels in these columns, with their calibrated confidences.
   * @param {{label: string, prob: number}[]} choices For all the model's columns.
   * @param {Column[]} columns
   */
  #details(choices, columns) {
    const { calibration, columns: allColumns } = this.metadata;
    /** @type {(prob: number, index: number) => number} */
    const calibrated = (prob, index) => {
      const [corners, chances] = calibration[index];
      const next = corners.findIndex((corner) => corner > prob);
      if (next < 1) return chances[next < 0 ? chances.length - 1 : 0];
      const share = (prob - corners[next - 1]) / (corners[next] - corners[next - 1]);
      return chances[next - 1] + share * (chances[next] - chances[next - 1]);
    };
    const indices = columns.map((column) => allColumns.indexOf(column));
    const chances = indices.map((index) => calibrated(choices[index].prob, index));
    let confidence = chances.reduce((product, chance) => product * chance);
    if (columns.length > 1 && columns.length === allColumns.length)
      confidence = Math.min(calibrated(confidence, columns.length), ...chances);
    return {
      confidence,
      labels: Object.fromEntries(columns.map(({ name }, i) => [name, choices[indices[i]].label])),
      confidences: Object.fromEntries(columns.map(({ name }, i) => [name, chances[i]])),
    };
  }

  /**
   * @param {string[]} characters Of the input.
   * @param {TaggedWord[]} words
   * @param {Column} column
   */
  #spans(characters, words, { name, kind }) {
    /** @type {Span[]} */
    const spans = [];
    if (!this.metadata.schemes.includes(kind)) return spans;
    /** @type {Span | null} */
    let open = null;
    for (const { labels, start, end } of words) {
      const [role, label] = this.metadata.roles.get(labels[name]) ?? ["O", ""];
      if (open && open.label === label && "IE".includes(role)) open.end = end;
      else if (role !== "O") spans.push((open = { text: "", start, end, label, column: name }));
      if ("OES".includes(role)) open = null;
    }
    return spans.map((span) => ({
      ...span,
      text: characters.slice(span.start, span.end).join(""),
    }));
  }

  /**
   * Return the log-probability of the labels in a text such as "The/DET cat/NOUN".
   * @param {string} text
   */
  async scoreText(text) {
    const { columns, rules } = this.metadata;
    const index = this.#lemmatisers.indexOf(null);
    if (index < 0) throw new SeqlingError("This model has only lemmas, which it cannot score.");
    const given = splitAtBlanks(text.normalize("NFC")).map((token) => {
      const [, word, label] = token.text.match(/^(.+)\/(.+)$/su) ?? [];
      if (word) return { word, label, target: classOf(columns[index], word, label) };
      throw new SeqlingError("A word has no label. Write each as word/LABEL, or word/_ for none.");
    });
    // Each column before this one has two groups of edits.
    const group = 2 * index;
    const groupCount = sum(this.#lemmatisers.map((lemmatiser) => (lemmatiser ? 2 : 1)));
    const words = given.map(({ word }) => word);
    /** @type {number[]} */
    const logProbs = [];
    for (const piece of pieces(words, true, rules)) {
      const targets = given
        .slice(logProbs.length, logProbs.length + piece.length)
        .flatMap(({ target }) => Array(groupCount).fill(0).with(group, Math.max(target, 0)));
      const outputs = await this.file.run("score", {
        ...sentenceInputs(piece),
        targets: tensor("int64", targets, [1, piece.length, groupCount]),
      });
      logProbs.push(...rowsOf(outputs.target_log_probs).map((row) => row[group]));
    }
    const scored = given
      .map(({ label, target }, i) => ({ label, logProb: target < 0 ? -Infinity : logProbs[i] }))
      .filter(({ label }) => label !== NO_LABEL);
    return {
      log_prob: sum(scored.map(({ logProb }) => Math.max(logProb, rules.UNSEEN_LOG_PROB))),
      tokens: scored.length,
      unknown: scored.filter(({ logProb }) => logProb === -Infinity).map(({ label }) => label),
    };
  }
}
