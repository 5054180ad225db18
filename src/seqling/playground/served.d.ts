import type { Description, Explanation, GenerateOptions, Piece } from "seqling";
import type { Prediction, PredictOptions, Suggestion } from "seqling";

/** What a view needs of a model, whether a server runs it or the page does. */
export interface ServedModel extends Description {
  name: string;
  job: "pairs" | "couplets" | "words" | "chars" | "tags";
  predict<Result = Prediction>(
    inputs: string[],
    options: PredictOptions,
    signal: AbortSignal,
  ): Promise<Result[]>;
  explain(
    input: string,
    output: string,
    options: PredictOptions,
    signal: AbortSignal,
  ): Promise<Explanation>;
  suggest(text: string, signal: AbortSignal): Promise<Suggestion[]>;
  stream(prompt: string, options: GenerateOptions, signal: AbortSignal): AsyncIterable<Piece>;
  /** Check a couplet. Only a server can. */
  check?(
    upper: string,
    lower: string,
    options: PredictOptions,
    signal: AbortSignal,
  ): Promise<Verdict>;
}

/** A comment on one position of a checked couplet. Positions count from 1. */
export interface Remark {
  kind: string;
  line: "upper" | "lower";
  position: number;
  message: string;
  replacements: string[];
}

/** The result of checking a couplet. */
export interface Verdict {
  upper: string;
  lower: string;
  tones: "classical" | "modern";
  upper_tones: string[];
  lower_tones: string[];
  faults: Remark[];
  weakest: Remark[];
  readings: Remark[];
}
