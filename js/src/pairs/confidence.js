// Estimates the chance that each answer is right, with a calibration fitted on the dev set.
import { sum } from "../text.js";

/** @import { PairsMetadata } from "../schema.js" */
/** @import { Hypothesis } from "./model.js" */

const MIN_SHARPNESS = 0.05;
/** Keeps the exponential finite. */
const MAX_LOG_ODDS = 50;

/**
 * Return each hypothesis's confidence. Its odds are exp(sharpness * score), counted from the best
 * one's. They share 1 with the odds that none is right, which grow as the network finds the best
 * one less likely.
 * @param {Hypothesis[]} hypotheses Best first, with no two for the same text.
 * @param {PairsMetadata["calibration"]} calibration
 */
export function confidences(hypotheses, [sharpness, base, perNat, perToken]) {
  const [best] = hypotheses;
  const scale = Math.max(sharpness, MIN_SHARPNESS);
  const odds = hypotheses.map(({ score }) => Math.exp(scale * (score - best.score)));
  const logOddsOfNone = base - perNat * best.logProb + perToken * (best.tokens.length + 1);
  const total = sum(odds) + Math.exp(Math.min(logOddsOfNone, MAX_LOG_ODDS));
  return odds.map((share) => share / total);
}
