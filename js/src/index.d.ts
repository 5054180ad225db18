/** Open a file that `seqling export` wrote. In Node, a string that is not a URL is a path. */
export function load(source: string | URL | ArrayBuffer | Uint8Array | Blob): Promise<Model>;

/** Bad input. `option` names the option to change, if one is to blame. */
export class SeqlingError extends Error {
  option: string | null;
}

/** A method that the model's job lacks throws an error that names those it has. */
export interface Model {
  readonly job: "pairs" | "couplets" | "words" | "chars";
  readonly description: Description;
  /** Pairs and couplets. Several source columns have a tab between them. */
  predict(input: string, options?: PredictOptions): Promise<Prediction>;
  predict(inputs: string[], options?: PredictOptions): Promise<Prediction[]>;
  /** Pairs and couplets: an input and an answer as symbols, with their attention or tones. */
  explain(input: string, output: string, options?: PredictOptions): Promise<Explanation>;
  /** Words: the next word after a space, or completions and corrections inside a word. */
  suggest(text: string, n?: number | { n?: number }): Promise<Suggestion[]>;
  /** Words: a layer that learns, from nothing, from its `save()`, or from `seqling learn`'s file. */
  personal(saved?: string | Uint8Array | null): Personal;
  /** Words and chars. */
  generate(prompt: string, options: GenerateOptions & { count: number }): Promise<Generated[]>;
  generate(prompt?: string, options?: GenerateOptions): Promise<Generated>;
  /** The pieces of each continuation, as they are made. */
  stream(prompt?: string, options?: GenerateOptions): AsyncIterable<Piece>;
  /** A pair is its source, a tab and its target. */
  score(input: string): Promise<Score>;
  score(inputs: string[]): Promise<Score[]>;
  /** Free the memory that the model holds. */
  release(): Promise<void>;
}

export interface Personal {
  learn(text: string): void;
  forget(word: string): void;
  suggest(text: string, n?: number | { n?: number }): Promise<Suggestion[]>;
  /** A string to keep, as in `localStorage`. It holds the person's words. */
  save(): string;
}

export interface Description {
  source_units?: string[];
  names?: string[];
  tags?: string[];
  example?: string;
  read_as?: string | null;
}

export interface PredictOptions {
  beam?: number;
  nbest?: number;
  /** Pairs only. */
  max_length?: number;
  /** This and the rest are for couplets only. */
  pattern?: string;
  ban?: string;
  tones?: "classical" | "modern";
  strict_tones?: boolean;
  upper?: boolean;
}

export interface GenerateOptions {
  length?: number;
  count?: number;
  temperature?: number;
  top_k?: number;
  top_p?: number;
  seed?: number;
  allow_copies?: boolean;
}

export interface Prediction {
  input: string;
  /** Best first. Empty for a blank input. */
  outputs: Output[];
  unknown: string[];
  words: Word[];
  /** This and `tones` are for couplets only. */
  remarks?: string[];
  tones?: "classical" | "modern";
}

export interface Output {
  text: string;
  log_prob: number;
  truncated: boolean;
  from_lexicon: boolean;
  confidence: number;
  too_long: boolean;
}

export interface Word {
  text: string;
  /** In code points of the input, as in Python. */
  start: number;
  end: number;
  /** Null for what passes through, such as punctuation. */
  answer: string | null;
  confidence: number;
  from_lexicon: boolean;
}

export interface Explanation {
  source: string[];
  target: string[];
  attention: number[][] | null;
  source_tones: string[] | null;
  target_tones: string[] | null;
}

export interface Suggestion {
  text: string;
  probability: number;
  /** The end of the typed text that `text` takes the place of. */
  replaces: string;
  correction: boolean;
}

export interface Generated {
  text: string;
  continuation: string;
}

export interface Piece {
  index: number;
  text: string;
}

export interface Score {
  input: string;
  log_prob: number;
  tokens: number;
  unknown: string[];
}
