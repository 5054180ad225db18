/** Open a file that `seqling export` wrote. In Node, a string that is not a URL is a path. */
export function load(source: string | URL | ArrayBuffer | Uint8Array | Blob): Promise<Model>;

/** The error for bad input or a bad export. `option` names the option to blame, if one is. */
export class SeqlingError extends Error {
  option: string | null;
}

/** A loaded export. A method that its job lacks throws an error that names those it has. */
export interface Model {
  readonly job: "pairs" | "couplets" | "words" | "chars" | "tags";
  readonly description: Description;
  /** Answer an input (pairs, couplets, tags). A tab parts several source columns. */
  predict<Result = Prediction>(input: string, options?: PredictOptions): Promise<Result>;
  predict<Result = Prediction>(inputs: string[], options?: PredictOptions): Promise<Result[]>;
  /** Label sentences that are already split into words (tags). */
  predict(sentences: string[][], options?: PredictOptions): Promise<Tagging[]>;
  /** Return an input and an answer as symbols, with their attention (pairs) or tones (couplets). */
  explain(input: string, output: string, options?: PredictOptions): Promise<Explanation>;
  /** Return next words after a space, or completions and corrections inside a word (words). */
  suggest(text: string, n?: number | { n?: number }): Promise<Suggestion[]>;
  /** Put a suggestion for the text before the caret into the text, with its spaces (words). */
  splice(text: string, caret: number, suggestion: Suggestion): { text: string; caret: number };
  /** Return a layer that learns (words): new, or as `save()` or `seqling learn` wrote it. */
  personal(saved?: string | Uint8Array | null): Personal;
  /** Continue a prompt (words, chars). With `count`, return a list of continuations. */
  generate(prompt: string, options: GenerateOptions & { count: number }): Promise<Generated[]>;
  generate(prompt?: string, options?: GenerateOptions): Promise<Generated>;
  /** Yield the pieces of each continuation as they are made (words, chars). */
  stream(prompt?: string, options?: GenerateOptions): AsyncIterable<Piece>;
  /** Return a text's log-probability. A pair is its source, a tab and its target. */
  score(input: string): Promise<Score>;
  score(inputs: string[]): Promise<Score[]>;
  /** Free the memory that the model holds. */
  release(): Promise<void>;
}

/** What one person has written, mixed into a words model's suggestions. */
export interface Personal {
  /** Learn the words and phrases of a text, but none of its passwords, codes or addresses. */
  learn(text: string): void;
  /** Stop suggesting a word, until it is learnt again. */
  forget(word: string): void;
  /** Return suggestions as the model does, with this person's words mixed in. */
  suggest(text: string, n?: number | { n?: number }): Promise<Suggestion[]>;
  /** Return a string to keep, as in `localStorage`. The string holds the person's words. */
  save(): string;
}

/** What a page needs to know to draw a form for a model. */
export interface Description {
  source_units?: string[];
  names?: string[];
  tags?: string[];
  example?: string;
  columns?: string[];
  read_as?: string | null;
  /** What a words model writes between words of scripts such as Chinese and Khmer. */
  separator?: string;
}

export interface PredictOptions {
  beam?: number;
  nbest?: number;
  /** This and `labels` are for tags only. */
  tokenized?: boolean;
  labels?: string;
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

/** The result of `predict` for one input. */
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

/** One answer to an input. */
export interface Output {
  text: string;
  log_prob: number;
  truncated: boolean;
  from_lexicon: boolean;
  confidence: number;
  too_long: boolean;
}

/** One word or mark of a line that was answered word by word. */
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

/** The result of a tagger's `predict` for one input. Ask for it as `predict<Tagging>(text)`. */
export interface Tagging extends Omit<Prediction, "words"> {
  words: TaggedWord[];
  spans: Span[];
}

/** A word with its label in each column. */
export interface TaggedWord extends Pick<Word, "text" | "start" | "end" | "confidence"> {
  labels: Record<string, string>;
  confidences: Record<string, number>;
}

/** Some words that have one label together, such as a name. */
export interface Span {
  text: string;
  start: number;
  end: number;
  label: string;
  column: string;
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

/** Some newly generated text. `index` says which continuation it belongs to. */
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
