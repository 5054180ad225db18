// An export's metadata. A field that holds capitals is the Python module of that name, whose
// constants are explained there.
import type { Description } from "./index.js";
import type { Pattern } from "./text.js";

type Numbers<Names extends string> = Record<Names, number>;
type Patterns<Names extends string> = Record<Names, Pattern>;
type Table = Record<string, string>;

export interface Facts {
  job: "pairs" | "couplets" | "words" | "chars";
  target_symbols: string[];
  either_case: boolean;
  description: Description;
  /** Graphs in base64, each without the constants that the file holds. */
  programs: Table;
}

export interface Seq2SeqFacts extends Facts {
  source_symbols: string[];
  replacements: Table;
  beam: number;
  most_characters: number;
  limits: Numbers<"BEAM" | "SEARCHED" | "PAIR_CHARACTERS" | "LINE_CHARACTERS">;
  units: { SEPARATORS: Table };
}

export interface PairFacts extends Seq2SeqFacts {
  source_units: string[];
  target_unit: string;
  copy_unseen: boolean;
  lexicon: Record<string, string[]>;
  lexicon_ignores_case: boolean;
  subwords: string[];
  joins_sentences: boolean;
  sorts_tags: boolean;
  edits_only: boolean;
  edits_sentences: boolean;
  composes_targets: boolean;
  ngram_weight: number;
  longest_source: number;
  max_length: number;
  calibration: number[];
  word_patterns: Patterns<"word" | "token" | "compound"> | null;
  steps: Steps | null;
  model: Numbers<"MARGIN" | "EDITED_PIECE">;
  pieces: { BOUNDS: Pattern[] } & Patterns<"NEXT_BOUND" | "NUMBER" | "SHORT_WORD"> &
    Numbers<"LOOK_AHEAD" | "CONTEXT">;
  prose: Prose;
  running_text: { JOINERS: string; AT_THE_EDGE: string; CHUNK: Pattern };
}

export interface Steps {
  copies: number[];
  copies_stems: boolean;
  /** Each action's cost at any source symbol, but for these places of the whole table. */
  usual_costs: number[];
  places: number[];
  costs: number[];
}

export interface CoupletFacts extends Seq2SeqFacts {
  script: number;
  tones: "classical" | "modern" | null;
  function_words: string;
  misplaced: string[];
  only_simplified: string;
  only_traditional: string;
  to_simplified: string;
  to_traditional: string;
}

export interface LanguageFacts extends Facts {
  lowercase: boolean;
  state: Record<string, { type: "int64" | "float32"; width: number }>;
  unseen_cost: number;
  sampling: Numbers<"GREEDY_BELOW">;
}

export interface CharFacts extends LanguageFacts {
  read_as: string;
  longest_item: number;
  /** The first four bytes of each training item's hash, in base64. */
  items: string;
  model: Numbers<"DEFAULT_LENGTH" | "MOST_MISSES_IN_A_ROW">;
}

export interface WordFacts extends LanguageFacts {
  is_turkic: boolean;
  wrapped: boolean;
  cased: string[];
  spellings: string[];
  suggestable: number[];
  blocked: number[];
  usual: { levels: number[]; places: number[] };
  pressed: Table;
  bounds: "patterns" | "unicode" | "segmented";
  splitting: Numbers<"LONGEST_SENTENCE" | "LOOK_BACK"> &
    Patterns<"UNSPACED" | "UNSPACED_RUN" | "ABBREVIATION" | "QUOTED" | "ELIDED" | "EMOJI"> &
    Patterns<"GOES_ON" | "IN_NO_WORD" | "LAST_WORD"> & { OPENERS: string; CLOSERS: string };
  casing: Patterns<"GREEK_ACCENT" | "LEFT_OUT"> &
    Record<"PLAIN" | "TURKIC_LOWER" | "TURKIC_UPPER" | "BARE", Table>;
  format1: Patterns<"TOKEN" | "HAN">;
  model: Numbers<"REMEMBERED_CONTEXTS" | "LONGEST_GENERATED_SENTENCE">;
  personal: Numbers<"MOST_WORDS" | "MOST_RUNS" | "LONGEST_WORD" | "DOUBT"> &
    Numbers<"WORDS_SHARE" | "WORDS_TO_TRUST"> & { START: string };
  prose: Prose;
  secrets: Patterns<"CANDIDATE" | "MAY_HAVE_ONE" | "HARMLESS_NUMBER" | "SHAPES" | "CODE"> &
    Record<"PASSWORDS" | "CODES" | "LINKS", string[]> & { HIDDEN: string };
  sounds: { RULES: [Pattern, string][] };
  suggestions: Numbers<"UNSEEN_SHARE" | "USUAL_SHARE" | "PLAIN_SLIP">;
  typos: Numbers<"MARKS" | "DOUBLING" | "OMISSION" | "SWAP" | "NEAR" | "EXTRA" | "OTHER"> &
    Numbers<"AT_THE_START" | "UNFINISHED" | "BY_SOUND" | "WEIGHED" | "LONGEST_WORD"> &
    Record<"NEIGHBOURS" | "ALIKE", string[]>;
}

export type Prose = Patterns<"UNSPACED" | "SENTENCE_END" | "STRETCH" | "ENDS_LINE"> & {
  LAST_END: Record<"true" | "false", Pattern>;
};
