// The actions by which a stepping decoder writes a given target, as in alignment.py.
import { END, UNKNOWN } from "../text.js";

/** @import { PairsMetadata } from "../schema.js" */

export const [SKIP, COPY] = [2 * END + 1, 2 * UNKNOWN + 1];

export class Aligner {
  /** @param {NonNullable<PairsMetadata["steps"]>} steps @param {string[]} symbols The source's, by id. */
  constructor(steps, symbols) {
    this.steps = steps;
    this.symbols = symbols;
    this.costs = new Map(steps.places.map((place, n) => [place, steps.costs[n]]));
  }

  /** @param {number[]} ids @param {number[]} target */
  actions(ids, target) {
    const { copies, copies_stems: copiesStems, usual_costs: usual } = this.steps;
    const source = [...ids.filter((id) => !this.symbols[id].startsWith("\t")), END];
    /** @type {(i: number, j: number) => boolean} */
    const isSame = (i, j) => j in target && copies[source[i]] === target[j];
    /** @type {(i: number, j: number) => boolean} */
    const isInRun = (i, j) =>
      target[j] === UNKNOWN || i + j === 0 || isSame(i - 1, j - 1) || isSame(i + 1, j + 1);

    // Cell [i, j] stands at source symbol i, with j target symbols written.
    const width = target.length + 1;
    const best = new Float64Array(source.length * width).fill(Infinity, 1);
    const lastAction = new Int32Array(best.length);
    /** @type {(i: number, j: number, action: number) => void} */
    const arrive = (i, j, action) => {
      const [from, written] = [i - (action % 2), j - Number(action > SKIP)];
      const cost = this.costs.get(source[from] * usual.length + action) ?? usual[action];
      const [total, cell] = [best[from * width + written] + cost, i * width + j];
      // Of equal paths, the one that stays latest is taken.
      if (total <= best[cell]) [best[cell], lastAction[cell]] = [total, action];
    };
    for (let i = 0; i < source.length; i++) {
      for (let j = 0; j < width; j++) {
        const isCopy = isSame(i - 1, j - 1) && (!copiesStems || isInRun(i - 1, j - 1));
        if (i) arrive(i, j, SKIP);
        if (i && j) arrive(i, j, isCopy ? COPY : 2 * target[j - 1] + 1);
        if (j) arrive(i, j, 2 * target[j - 1]);
      }
    }
    const path = [];
    for (let cell = best.length - 1; cell;) {
      const action = lastAction[cell];
      path.push(action);
      cell -= (action % 2) * width + Number(action > SKIP);
    }
    return path.reverse();
  }
}
