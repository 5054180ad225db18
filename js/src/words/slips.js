// How far one spelling is from another. See typos.py.

/** @import { WordFacts } from "../facts.js" */

/** Rows of the table of edits, kept from call to call: a keystroke makes thousands. */
const ROWS = [0, 1, 2].map(() => new Int32Array(128));

/**
 * The edits between two words, where a swap is one, or anything above `most` if there are more.
 * @param {string} a @param {string} b @param {number} most
 */
export function edits(a, b, most) {
  if (Math.abs(a.length - b.length) > most) return most + 1;
  let [earlier, last, row] = ROWS;
  for (let j = 0; j <= b.length; j++) last[j] = j;
  for (let i = 1; i <= a.length; i++) {
    let least = (row[0] = i);
    for (let j = 1; j <= b.length; j++) {
      const isSame = a.charCodeAt(i - 1) === b.charCodeAt(j - 1);
      let best = Math.min(last[j - 1] + (isSame ? 0 : 1), last[j] + 1, row[j - 1] + 1);
      if (!isSame && i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
        best = Math.min(best, earlier[j - 2] + 1);
      }
      least = Math.min(least, (row[j] = best));
    }
    if (least > most) return least;
    const spare = earlier;
    earlier = last;
    last = row;
    row = spare;
  }
  return last[b.length];
}

export class Slips {
  /** @param {WordFacts} facts */
  constructor({ typos, sounds }) {
    this.costs = typos;
    this.neighbours = new Set(typos.NEIGHBOURS);
    this.near = new Set([...typos.NEIGHBOURS, ...typos.ALIKE]);
    this.soundRules = sounds.RULES;
  }

  /** @param {string[]} words */
  soundsOf(words) {
    const text = words.map((own) => (/^[ -~]*$/.test(own) ? own : "")).join("\n");
    return this.soundRules
      .reduce((own, [spelling, sound]) => spelling.replace(own, sound), text)
      .split("\n");
  }

  /** The cheapest slips that turn one into the other, in nats. @param {string} typed @param {string} meant */
  cost(typed, meant) {
    const { DOUBLING, OMISSION, NEAR, EXTRA, OTHER, SWAP, AT_THE_START } = this.costs;
    const shorter = Math.min(typed.length, meant.length);
    let [same, ending] = [0, 0];
    while (same < shorter && typed[same] === meant[same]) same += 1;
    while (same + ending < shorter && typed.at(-1 - ending) === meant.at(-1 - ending)) ending += 1;
    // What both share costs nothing. One letter of it stays, to show doubling.
    const [a, b] = [typed, meant].map((own) => ` ${own} `.slice(same, own.length + 2 - ending));
    const omissions = b
      .slice(0, -1)
      .split("")
      .map((own, j) => (!j ? 0 : own === b[j - 1] || own === b[j + 1] ? DOUBLING : OMISSION));
    let total = 0;
    let [earlier, last] = [omissions, omissions.map((own) => (total += own))];
    for (let i = 1; i < a.length - 1; i++) {
      const beside = [a[i - 1], a[i + 1]];
      const isNear =
        "aeiou".includes(a[i]) || beside.some((own) => this.neighbours.has(a[i] + own));
      const added = beside.includes(a[i]) ? OMISSION : isNear ? NEAR + 0.5 : EXTRA;
      const row = [last[0] + added];
      for (let j = 1; j < b.length - 1; j++) {
        const wrong = a[i] === b[j] ? 0 : this.near.has(a[i] + b[j]) ? NEAR : OTHER;
        const isSwap = i > 1 && j > 1 && a[i] === b[j - 1] && a[i - 1] === b[j];
        const swapped = isSwap ? earlier[j - 2] + SWAP : Infinity;
        row.push(
          Math.min(last[j - 1] + wrong, last[j] + added, row[j - 1] + omissions[j], swapped),
        );
      }
      [earlier, last] = [last, row];
    }
    return last[last.length - 1] + (same ? 0 : AT_THE_START);
  }
}
