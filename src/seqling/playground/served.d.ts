// What a view needs of a model, whether a server runs it or the page does.
import type { Description, Explanation, GenerateOptions, Piece } from "seqling";
import type { Prediction, PredictOptions, Suggestion } from "seqling";

export interface Served extends Description {
  name: string;
  job: "pairs" | "couplets" | "words" | "chars";
  predict(inputs: string[], options: PredictOptions, signal: AbortSignal): Promise<Prediction[]>;
  explain(
    input: string,
    output: string,
    options: PredictOptions,
    signal: AbortSignal,
  ): Promise<Explanation>;
  suggest(text: string, signal: AbortSignal): Promise<Suggestion[]>;
  stream(prompt: string, options: GenerateOptions, signal: AbortSignal): AsyncIterable<Piece>;
  /** Only a server has it. */
  check?(
    upper: string,
    lower: string,
    options: PredictOptions,
    signal: AbortSignal,
  ): Promise<Verdict>;
}

export interface Remark {
  kind: string;
  line: "upper" | "lower";
  position: number;
  message: string;
  replacements: string[];
}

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
