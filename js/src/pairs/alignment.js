// Finds the Viterbi alignment of a pair, for a transducer with hard monotonic attention (Aharoni
// and Goldberg 2017), which users know as "stepping".
//
// The decoder stands at one source symbol and takes one action at a time. An action is numbered
// 2 * the target id that it writes, plus 1 if it then advances to the next source symbol.
import { END, UNKNOWN } from "../vocabulary.js";
import { COLUMN_MARK } from "./codec.js";

/** @import { PairsMetadata } from "../schema.js" */

/** @param {number} id */
const writeAndStay = (id) => 2 * id;
/** @param {number} id */
const writeAndAdvance = (id) => 2 * id + 1;

/** The action that advances and writes nothing. */
export const SKIP = writeAndAdvance(END);
/** The action that writes the source symbol itself, and advances. */
const COPY = writeAndAdvance(UNKNOWN);

/**
 * Return how many source symbols an action moves past: 0 or 1.
 * @param {number} action
 */
export function symbolsRead(action) {
  return action % 2;
}

/** @param {number} action */
function symbolsWritten(action) {
  return action > SKIP ? 1 : 0;
}

/** Turns a pair into the actions on which the transducer was trained and is scored. */
export class ViterbiAligner {
  #transducer;
  #sourceSymbols;
  #unusualCosts;

  /**
   * @param {NonNullable<PairsMetadata["steps"]>} transducer
   * @param {string[]} sourceSymbols By id.
   */
  constructor(transducer, sourceSymbols) {
    this.#transducer = transducer;
    this.#sourceSymbols = sourceSymbols;
    this.#unusualCosts = new Map(transducer.places.map((place, i) => [place, transducer.costs[i]]));
  }

  /** @param {number} sourceId @param {number} action */
  #cost(sourceId, action) {
    const usualCosts = this.#transducer.usual_costs;
    return this.#unusualCosts.get(sourceId * usualCosts.length + action) ?? usualCosts[action];
  }

  /**
   * Return whether source symbol i becomes target symbol j by being copied.
   * @param {number[]} source
   * @param {number[]} target
   * @param {number} i
   * @param {number} j
   */
  #isCopy(source, target, i, j) {
    const { copies, copies_stems: copiesStems } = this.#transducer;
    const matches = (/** @type {number} */ offset) =>
      j + offset in target && copies[source[i + offset]] === target[j + offset];
    if (!matches(0)) return false;
    if (!copiesStems) return true;
    // A lone letter that an ending shares with its lemma is chance.
    return target[j] === UNKNOWN || i + j === 0 || matches(-1) || matches(1);
  }

  /**
   * Return the cheapest actions that write the target while they walk through the source.
   * @param {number[]} sourceIds
   * @param {number[]} target
   */
  align(sourceIds, target) {
    // The decoder does not walk through tags.
    const walked = sourceIds.filter((id) => !this.#sourceSymbols[id].startsWith(COLUMN_MARK));
    const source = [...walked, END];

    // Cell i * width + j stands at source symbol i, with j target symbols written.
    const width = target.length + 1;
    const bestCosts = new Float64Array(source.length * width).fill(Infinity);
    bestCosts[0] = 0;
    const lastActions = new Int32Array(bestCosts.length);
    /** @type {(cell: number, action: number) => number} */
    const cellBefore = (cell, action) =>
      cell - symbolsRead(action) * width - symbolsWritten(action);
    /** @type {(i: number, j: number, action: number) => void} */
    const arriveBy = (i, j, action) => {
      const cell = i * width + j;
      const actionCost = this.#cost(source[i - symbolsRead(action)], action);
      const cost = bestCosts[cellBefore(cell, action)] + actionCost;
      // A tie goes to the action that is tried last, so the path that stays latest is taken.
      if (cost <= bestCosts[cell]) {
        bestCosts[cell] = cost;
        lastActions[cell] = action;
      }
    };
    for (let i = 0; i < source.length; i++) {
      for (let j = 0; j < width; j++) {
        if (i > 0) arriveBy(i, j, SKIP);
        if (i > 0 && j > 0) {
          const isCopy = this.#isCopy(source, target, i - 1, j - 1);
          arriveBy(i, j, isCopy ? COPY : writeAndAdvance(target[j - 1]));
        }
        if (j > 0) arriveBy(i, j, writeAndStay(target[j - 1]));
      }
    }

    const actions = [];
    for (let cell = bestCosts.length - 1; cell > 0; cell = cellBefore(cell, lastActions[cell])) {
      actions.push(lastActions[cell]);
    }
    return actions.reverse();
  }
}
