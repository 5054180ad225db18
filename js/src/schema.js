// Declares the metadata of an export, key by key, and checks a file against that declaration.
//
// An export holds two JSON objects: "seqling", which any program may read, and "seqling.library",
// which only this package reads. The schemas below describe the two merged into one. Python writes
// them in each job's export.py. Exports that were released must keep loading, so never rename a
// key, and give a new one a default.
import { SeqlingError } from "./errors.js";
import { Pattern } from "./text.js";
import { upgradeWordsMetadata } from "./words/upgrade.js";

/**
 * A function that checks the JSON value under `key`, and returns it in the form that the code uses.
 * @template Value
 * @typedef {(value: any, key: string) => Value} Kind
 */
/** @typedef {Kind<unknown> | {[key: string]: Schema}} Schema A kind, or a group of named keys. */
/**
 * The type of what `parse` returns for a schema.
 * @template S
 * @typedef {S extends Kind<infer Value> ? Value : {[Key in keyof S]: Parsed<S[Key]>}} Parsed
 */

/**
 * Throw an error that names `key`, unless its value is valid.
 * @param {boolean} isValid
 * @param {unknown} value
 * @param {string} key
 * @param {string} expected
 */
function expect(isValid, value, key, expected) {
  if (isValid) return;
  const fault = value === undefined ? "is missing" : `is not ${expected}`;
  throw new SeqlingError(
    `The key "${key}" ${fault} in this export's metadata. Export the model again.`,
  );
}

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * Check a JSON value against a schema, and return it without the keys that the schema lacks.
 * @type {<S extends Schema>(schema: S, value: any, key: string) => Parsed<S>}
 */
function parse(schema, value, key) {
  if (typeof schema === "function") return /** @type {any} */ (schema(value, key));
  expect(isObject(value), value, key, "an object");
  const entries = Object.entries(schema).map(([name, member]) => [
    name,
    parse(member, value[name], key ? `${key}.${name}` : name),
  ]);
  return Object.fromEntries(entries);
}

/** @type {(type: string) => Kind<any>} */
const primitive = (type) => (value, key) => {
  expect(typeof value === type, value, key, `a ${type}`);
  return value;
};

/** @type {Kind<number>} */
const NUMBER = primitive("number");
/** @type {Kind<string>} */
const STRING = primitive("string");
/** @type {Kind<boolean>} */
const BOOLEAN = primitive("boolean");
/** @type {Kind<Pattern>} A regular expression, written as `{"pattern": source}`. */
const PATTERN = (value, key) => new Pattern(parse({ pattern: STRING }, value, key).pattern);

/** @type {<const Choice extends string>(...choices: Choice[]) => Kind<Choice>} */
function oneOf(...choices) {
  return (value, key) => {
    expect(choices.includes(value), value, key, `one of ${choices.join(", ")}`);
    return value;
  };
}

/** @type {<S extends Schema>(item: S) => Kind<Parsed<S>[]>} */
const listOf = (item) => (value, key) => {
  expect(Array.isArray(value), value, key, "a list");
  return Array.from(value, (member, index) => parse(item, member, `${key}.${index}`));
};

/** @type {<const S extends Schema[]>(...items: S) => Kind<{[I in keyof S]: Parsed<S[I]>}>} */
function tupleOf(...items) {
  return (value, key) => {
    expect(Array.isArray(value), value, key, "a list");
    const members = items.map((item, index) => parse(item, value[index], `${key}.${index}`));
    return /** @type {any} */ (members);
  };
}

/**
 * Return the kind of an object whose keys are data, such as words. The object becomes a Map.
 * @type {<S extends Schema>(entry: S) => Kind<Map<string, Parsed<S>>>}
 */
const tableOf = (entry) => (value, key) => {
  expect(isObject(value), value, key, "an object");
  const table = new Map();
  for (const name in value) table.set(name, parse(entry, value[name], `${key}.${name}`));
  return table;
};

/** @type {<S extends Schema>(schema: S) => Kind<Parsed<S> | null>} */
const nullable = (schema) => (value, key) => (value === null ? null : parse(schema, value, key));

/**
 * Return the kind of a key that older exports lack. They are taken to have the JSON `fallback`.
 * @type {<S extends Schema>(schema: S, fallback: unknown) => Kind<Parsed<S>>}
 */
const withDefault = (schema, fallback) => (value, key) =>
  parse(schema, value === undefined ? fallback : value, key);

const JOB = oneOf("pairs", "couplets", "words", "chars", "tags");
const UNIT = oneOf("characters", "symbols", "tags", "subwords");
/** What to write in the place of each character. */
const TRANSLATION = tableOf(STRING);
/** An ONNX graph in base64, without the weights that the file's main graph holds. */
const PROGRAM = STRING;

const COMMON = {
  version: NUMBER, // Of this layout. file.js refuses any other before it checks the rest.
  job: JOB,
  target_symbols: listOf(STRING), // By id. The reserved ids have "".
  either_case: BOOLEAN, // Whether an unknown symbol may be read in its other letter case.
  not_carried: listOf(STRING), // Warnings of what only Python does. This package ignores them.
};

/** How prose is split into sentences. */
const PROSE = {
  UNSPACED: PATTERN, // A Chinese character or mark, which takes no space beside it.
  SENTENCE_END: PATTERN,
  STRETCH: PATTERN, // As much of an endless sentence as is read at once.
  ENDS_LINE: PATTERN, // A sentence end at the end of a line.
  LAST_END: { true: PATTERN, false: PATTERN }, // A sentence or paragraph end, by `wrapped`.
};

/** What pairs and couplets share. */
const SEQ2SEQ = {
  ...COMMON,
  source_symbols: listOf(STRING), // By id.
  replacements: TRANSLATION, // Characters that the training data spells another way.
  lexicon: tableOf(listOf(STRING)), // Answers that come before the network's, by source.
  lexicon_ignores_case: BOOLEAN,
  beam: NUMBER, // The default beam size.
  most_characters: NUMBER, // In one source.
  limits: {
    BEAM: NUMBER, // The largest beam size.
    SEARCHED: NUMBER, // The most for an input's characters times the beam size.
    PAIR_CHARACTERS: NUMBER, // The most in one side of a pair.
    LINE_CHARACTERS: NUMBER, // The most in a line of running text.
  },
  // What stands between two tokens of each unit.
  units: { SEPARATORS: { characters: STRING, symbols: STRING, tags: STRING, subwords: STRING } },
};

const PAIRS = {
  ...SEQ2SEQ,
  programs: { score: PROGRAM, search: PROGRAM }, // Teacher forcing, and the beam search.
  // What a page needs to draw a form: each source column's unit and name, and the known tags.
  description: {
    source_units: listOf(UNIT),
    names: listOf(STRING),
    tags: listOf(STRING),
    example: STRING,
  },
  source_units: listOf(UNIT), // One for each source column.
  target_unit: UNIT,
  subwords: listOf(STRING), // The byte-pair encoding's pieces, in the order of their merging.
  copy_unseen: BOOLEAN, // Whether UNKNOWN in an answer stands for an unseen source symbol.
  joins_sentences: BOOLEAN, // Whether training sources often have several sentences.
  sorts_tags: BOOLEAN, // Whether the order of tags makes no difference.
  edits_only: BOOLEAN, // Whether an answer is its source with small changes, such as accents.
  edits_sentences: BOOLEAN, // Whether such a model was trained on sentences.
  composes_targets: BOOLEAN, // Whether a target letter and its accents are one symbol.
  ngram_weight: NUMBER, // Of the joint n-gram in a hypothesis's score.
  longest_source: NUMBER, // In training, in tokens.
  max_length: NUMBER, // The default limit on an answer's tokens. With 0 the search chooses it.
  // For confidence: the sharpness, then the log-odds that no answer is right, as a constant, an
  // amount per nat and an amount per token.
  calibration: tupleOf(NUMBER, NUMBER, NUMBER, NUMBER),
  // How a model of single words finds them in a line. Other models have null.
  word_patterns: nullable({ word: PATTERN, token: PATTERN, compound: PATTERN }),
  running_text: {
    JOINERS: STRING, // Hyphens and apostrophes.
    AT_THE_EDGE: STRING, // Marks that belong to the sentence, and not to the word beside them.
    CHUNK: PATTERN, // A run of text without spaces.
  },
  // What a transducer needs for its Viterbi alignment. Other decoders have null.
  steps: nullable({
    copies: listOf(NUMBER), // The target id that copying each source id writes, or -1.
    copies_stems: BOOLEAN, // Whether only runs of letters count as copied.
    usual_costs: listOf(NUMBER), // Each action's cost at nearly any source symbol.
    places: listOf(NUMBER), // The exceptions, as source id * number of actions + action.
    costs: listOf(NUMBER), // The cost at each of those places.
  }),
  model: {
    MARGIN: NUMBER, // The pruning margin, in nats.
    EDITED_PIECE: NUMBER, // The most characters in one chunk of a model that only edits.
  },
  // How a long input is split into chunks.
  pieces: {
    BOUNDS: listOf(PATTERN), // Where a chunk may end, best first.
    NEXT_BOUND: PATTERN, // Any such place, or the end of the text.
    NUMBER: PATTERN, // A short number at the end, whose full stop marks an ordinal.
    SHORT_WORD: PATTERN, // A short word at the end, whose full stop may mark an abbreviation.
    LOOK_AHEAD: NUMBER, // Characters compared past a chunk's end, to find that end in an answer.
    CONTEXT: NUMBER, // Characters of each neighbour that an edited chunk is searched with.
  },
  prose: PROSE,
};

const COUPLETS = {
  ...SEQ2SEQ,
  // Teacher forcing, the reading of a line's tones, and the search under a couplet's rules.
  programs: { score: PROGRAM, read: PROGRAM, write: PROGRAM },
  description: { source_units: listOf(UNIT) },
  lexicon: withDefault(SEQ2SEQ.lexicon, {}),
  lexicon_ignores_case: withDefault(BOOLEAN, false),
  tones: nullable(oneOf("classical", "modern")), // The default. With null, each line chooses.
  function_words: STRING, // Characters that may face themselves.
  // The remarks on a line with the wrong last tone: without the option `upper`, and with it.
  misplaced: tupleOf(STRING, STRING),
  script: NUMBER, // The one that the model writes: 1 for traditional, -1 for simplified.
  only_simplified: STRING, // The characters that only one script has.
  only_traditional: STRING,
  to_simplified: STRING, // Entries parted by spaces, each a phrase and then its converted form.
  to_traditional: STRING,
};

/** What chars and words share. Both run only the file's main graph, so they have no programs. */
const LANGUAGE = {
  ...COMMON,
  programs: {},
  lowercase: BOOLEAN, // Whether the model reads text in lower case.
  // The graph's inputs that carry state from step to step, each with its width at the start.
  state: tableOf({ type: oneOf("int64", "float32"), width: NUMBER }),
  unseen_cost: NUMBER, // In nats: what one unseen symbol costs beyond UNKNOWN's log-probability.
  sampling: { GREEDY_BELOW: NUMBER }, // Below this temperature the likeliest token is taken.
};

const CHARS = {
  ...LANGUAGE,
  description: { read_as: STRING },
  read_as: STRING, // "items" for a list such as names, or "text" for running text.
  longest_item: NUMBER, // In training, in characters.
  items: STRING, // The first four bytes of each training item's hash, in base64.
  model: {
    DEFAULT_LENGTH: NUMBER, // Of generated running text, in characters.
    MOST_MISSES_IN_A_ROW: NUMBER, // Samples that are no new item, before `generate` gives up.
  },
};

/** Strings in sorted order, each with a weight. */
const WEIGHTED_WORDS = { words: listOf(STRING), weights: listOf(NUMBER) };

/** What gives a probability to the words that the network lacks. */
const OPEN_VOCABULARY = {
  listed: WEIGHTED_WORDS, // The words of a --word-list that the network lacks.
  stems: WEIGHTED_WORDS,
  endings: WEIGHTED_WORDS, // Each is a stem's last letters, a tab and an ending.
  weights: { listed: NUMBER, forms: NUMBER, spelling: NUMBER }, // Shares of UNKNOWN's probability.
  forms: { MIN_STEM_LENGTH: NUMBER, CONTEXT_LETTERS: NUMBER, BACKOFF_PER_ENDING: NUMBER },
  spelling: {
    SAMPLED_WORDS: NUMBER,
    CONTEXT_LETTERS: NUMBER,
    SMOOTHING: NUMBER, // A shorter context weighs as much as this many occurrences.
    UNSEEN_LETTER_PROB: NUMBER,
    MAX_LETTERS: NUMBER,
    POWER: NUMBER, // Flattens the probabilities.
  },
};

const WORDS = {
  ...LANGUAGE,
  description: { separator: STRING }, // What is written between words of an unspaced script.
  spellings: listOf(STRING), // How each symbol is usually written, by id.
  cased: listOf(STRING), // Words such as Sie, which differ from their twins in lower case.
  suggestable: listOf(NUMBER), // The ids that may be suggested.
  blocked: listOf(NUMBER), // The ids that are never generated.
  // Each id's unigram probability, which is levels[places[id]].
  usual: { levels: listOf(NUMBER), places: listOf(NUMBER) },
  open: OPEN_VOCABULARY,
  is_turkic: BOOLEAN, // Whether I goes with ı, and İ with i.
  wrapped: BOOLEAN, // Whether the training text was hard-wrapped, so a line break is a space.
  // How words are found: by format 1's patterns, by Unicode's rules, or by those rules in text
  // whose Chinese or Thai words are already parted by spaces.
  bounds: oneOf("patterns", "unicode", "segmented"),
  token_pattern: STRING, // This and the next are a simple tokenizer for other programs.
  sentence_start_pattern: STRING,
  model: {
    REMEMBERED_CONTEXTS: NUMBER, // How many contexts keep their network state between calls.
    LONGEST_GENERATED_SENTENCE: NUMBER, // In tokens.
    PAIRED_MARKS: STRING, // Marks that are drawn, but not written.
  },
  prose: PROSE,
  // What is added to Unicode's rules for words and sentences.
  splitting: {
    LONGEST_SENTENCE: NUMBER, // In tokens. A longer one is cut.
    LOOK_BACK: NUMBER, // Characters before the caret that `suggest` reads, at least.
    OPENERS: STRING, // Marks that take no space after them.
    CLOSERS: STRING, // Marks that take no space before them.
    UNSPACED: PATTERN, // A character of a script that is written without spaces.
    UNSPACED_RUN: PATTERN, // A run of those, as a captured group.
    SEPARATOR: STRING, // What parts segmented words, if it is not a space.
    ABBREVIATION: PATTERN, // A final full stop that ends no sentence.
    QUOTED: PATTERN, // A final closing quote or bracket.
    ELIDED: PATTERN, // A word such as l' that is joined to the next.
    EMOJI: PATTERN,
    GOES_ON: PATTERN, // What ends a word in finished text, but not while it is typed.
    IN_NO_WORD: PATTERN, // A character that no suggested word has.
    LAST_WORD: PATTERN, // The word at the end of a text.
  },
  format1: { TOKEN: PATTERN, HAN: PATTERN }, // The tokenizer for `bounds` of "patterns".
  casing: {
    PLAIN: TRANSLATION, // Straightens apostrophes, and removes invisible marks.
    TURKIC_LOWER: TRANSLATION,
    TURKIC_UPPER: TRANSLATION,
    BARE: TRANSLATION, // Letters such as ø, as they are typed without their marks.
    LEFT_OUT: PATTERN, // An accent or apostrophe, which people leave out.
    LATE_SHIFT: PATTERN, // A start such as "THa", whose second capital is a slip.
    GREEK_ACCENT: PATTERN, // Greek in capitals has none.
  },
  pressed: TRANSLATION, // The keys that are pressed for each Korean letter.
  // What is never learnt: codes, passwords, keys and addresses.
  secrets: {
    MAY_HAVE_ONE: PATTERN, // A quick test of a whole text.
    CANDIDATE: PATTERN, // A span that may be a secret.
    HARMLESS_NUMBER: PATTERN, // A year, a time of day or a small number.
    SHAPES: PATTERN, // What marks a secret that has no digits.
    HIDDEN: STRING, // The token that stands for a word that is not to be learnt.
  },
  // What marks a sentence that gives a secret. The first three match text in lower case.
  announcements: {
    PASSWORD: PATTERN, // The word password or PIN, in many languages.
    SPELT_ADDRESS: PATTERN, // A mail address in words.
    CODE_WORD: PATTERN, // A word such as "code".
    CODE_SHAPE: PATTERN, // What such a code looks like.
    CLOSED: PATTERN, // The end of a sentence after which no secret is awaited.
    LIST_ITEM: PATTERN, // The start of an item in a list.
  },
  suggestions: {
    UNSEEN_SHARE: NUMBER, // One unseen word's share of UNKNOWN, in a script without spaces.
    USUAL_SHARE: NUMBER, // The weight of a correction's unigram probability.
    NEVER_CORRECTED: PATTERN, // A sign of an address or a number.
    MIN_FORM_PROB: NUMBER, // A made-up form needs this share of the completions.
    PLAIN_SLIP: NUMBER, // In nats: the dearest typo for which a finished word is questioned.
  },
  typos: {
    // What each typo costs, in nats.
    MARKS: NUMBER, // Wrong or missing accents.
    DOUBLING: NUMBER, // A double letter typed once.
    OMISSION: NUMBER, // A letter left out, or typed twice.
    SWAP: NUMBER, // Two letters in the wrong order.
    NEAR: NUMBER, // A letter replaced by a neighbouring key, or by one that sounds alike.
    EXTRA: NUMBER, // A stray letter.
    OTHER: NUMBER, // A letter replaced by any other.
    AT_THE_START: NUMBER, // Added if the first letter is wrong.
    UNFINISHED: NUMBER, // Added if the word is not typed to its end.
    BY_SOUND: NUMBER, // The share of its cost that a word pays if it sounds as the typed one does.
    WEIGHED: NUMBER, // How many candidates have their cost worked out.
    LONGEST_WORD: NUMBER, // A longer one is not corrected.
    NEIGHBOURS: listOf(STRING), // Pairs of keys that touch.
    ALIKE: listOf(STRING), // Pairs of letters that sound alike.
  },
  // Replacements, in order, that turn an English spelling into a rough pronunciation.
  sounds: { RULES: listOf(tupleOf(PATTERN, STRING)) },
  personal: {
    START: STRING, // The symbol that stands before a sentence.
    MOST_WORDS: NUMBER, // Past this many words or n-grams, a layer forgets some.
    MOST_RUNS: NUMBER,
    LONGEST_WORD: NUMBER, // A longer one is not learnt.
    WORDS_SHARE: NUMBER, // The most of the probability that the person's unigrams may take.
    WORDS_TO_TRUST: NUMBER, // The count of words at which they take half of that.
    RECENT_SHARE: NUMBER, // The most that the latest words may take, besides.
    RECENT_WORDS: NUMBER, // How many those are.
    RECENT_OFFSET: NUMBER, // Each has the weight 1 / (its rank + this).
    SENTENCE_WORD_SHARE: NUMBER, // The most that each word of the sentence so far may take.
    TOKENS_PER_NEW_WORD: NUMBER, // If the model lacks fewer than one token in this many, those
    MIN_NOVELTY: NUMBER, // shares and the bigrams' shrink in proportion, down to this factor.
    RESCALING_PRIOR: NUMBER, // Beside the person's, the model's frequencies are so many tokens.
    DOUBT: NUMBER, // A context seen n times before k words takes n / (n + DOUBT * (k + 1)).
  },
};

const TAGS = {
  ...COMMON,
  programs: { split: PROGRAM, score: PROGRAM }, // The splitter, and the tagger with given labels.
  description: { columns: listOf(STRING) },
  columns: listOf({
    name: STRING,
    kind: STRING, // "labels", "edits", "readings", or one of the `schemes`.
    labels: listOf(STRING), // By class, unless the column has edits.
    words: listOf(STRING), // In a column of readings, the word that each label is for.
    // What each edit cuts and adds, and the case of the letters that stay.
    start_edits: listOf(tupleOf(STRING, STRING, STRING)),
    end_edits: listOf(tupleOf(STRING, STRING)),
  }),
  contractions: tableOf(listOf(STRING)), // The words of a token such as "du", in lower case.
  endings: listOf(STRING), // Those that are a word of their own in any other token.
  // For each column, and then for all at once: some probabilities, and the confidence at each.
  calibration: listOf(tupleOf(listOf(NUMBER), listOf(NUMBER))),
  lemmas: tableOf(tableOf(tableOf(listOf(STRING)))), // By column, tag and word, the commonest first.
  schemes: listOf(STRING), // The kinds of column that have spans.
  roles: tableOf(tupleOf(STRING, STRING)), // Each such label's role, and its kind of span.
  rules: {
    LINE_CHARACTERS: NUMBER, // The most in one text.
    REACH: NUMBER, // The splitter takes so many more characters at each end than it judges.
    CHARACTERS_PER_RUN: NUMBER,
    ADDRESS: PATTERN, // A mail or web address, in ASCII, which stays one token.
    MAX_WORDS: NUMBER, // A longer sentence is read in parts.
    SENTENCE_END: PATTERN, // A token that may end a sentence.
    CLOSER: PATTERN, // A token after it that belongs to the same sentence.
    GOES_ON: PATTERN, // A token after those, which shows that the sentence has not ended.
    KNOWN_LEMMA_ODDS: NUMBER, // How much likelier a lemma of the training data is.
    LOOKUP_CONFIDENCE: NUMBER, // Of the only lemma that training gave a word and tag.
    COMMONEST_LEMMA_BONUS: NUMBER, // For the commonest, where it gave several.
    MIN_EDIT_PROB: NUMBER, // A less likely edit is not tried.
    UNSEEN_LOG_PROB: NUMBER, // Of a label that the model cannot give.
  },
};

const SCHEMAS = { pairs: PAIRS, couplets: COUPLETS, words: WORDS, chars: CHARS, tags: TAGS };

/** @typedef {Parsed<typeof COMMON> & {description: import("./index.js").Description}} Metadata */
/** @typedef {Metadata & Parsed<typeof SEQ2SEQ>} Seq2SeqMetadata */
/** @typedef {Metadata & Parsed<typeof LANGUAGE>} LanguageMetadata */
/** @typedef {Parsed<typeof PAIRS>} PairsMetadata */
/** @typedef {Parsed<typeof COUPLETS>} CoupletsMetadata */
/** @typedef {Parsed<typeof CHARS>} CharsMetadata */
/** @typedef {Parsed<typeof WORDS>} WordsMetadata */
/** @typedef {Parsed<typeof TAGS>} TagsMetadata */
/** @typedef {Parsed<typeof PROSE>} ProseRules */

/**
 * Check an export's metadata against its job's schema, and return the keys that the schema lists.
 * Throw a SeqlingError that names the first key that is missing or wrong.
 * @param {Record<string, unknown>} json
 */
export function parseMetadata(json) {
  const job = parse(JOB, json.job, "job");
  const isEarlier = job === "words" && json.version === 1;
  return parse(SCHEMAS[job], isEarlier ? upgradeWordsMetadata(json) : json, "");
}
