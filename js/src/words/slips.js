// How far one spelling is from another. See typos.py.

/** @import { WordsMetadata } from "../schema.js" */

/**
 * The places of the words that are at most `most` edits from `typed`, where a swap is one, each
 * with its edits. In sorted words, neighbours share the rows of the table for their common start.
 * @param {string} typed @param {string[]} words @param {number} most
 */
export function nearTo(typed, words, most) {
  const rows = Array.from({ length: typed.length + most + 2 }, (_, i) =>
    Int32Array.from({ length: typed.length + 1 }, (_, j) => i + j),
  );
  /** @type {[place: number, edits: number][]} */
  const found = [];
  let [start, isHopeless] = ["", false]; // What the rows stand for.
  words.forEach((word, place) => {
    let i = 0;
    while (i < start.length && word.charCodeAt(i) === start.charCodeAt(i)) i += 1;
    if (isHopeless && i === start.length) return;
    for (isHopeless = false; i < word.length && !isHopeless; i++) {
      const [last, row] = [rows[i], rows[i + 1]];
      let least = row[0];
      for (let j = 0; j < typed.length; j++) {
        const isSame = word.charCodeAt(i) === typed.charCodeAt(j);
        const isSwap = i && j && word[i] === typed[j - 1] && word[i - 1] === typed[j];
        const best = Math.min(last[j] + (isSame ? 0 : 1), last[j + 1] + 1, row[j] + 1);
        least = Math.min(
          least,
          (row[j + 1] = isSwap ? Math.min(best, rows[i - 1][j - 1] + 1) : best),
        );
      }
      isHopeless = least > most;
    }
    start = word.slice(0, i);
    if (rows[i][typed.length] <= most) found.push([place, rows[i][typed.length]]);
  });
  return found;
}

export class Slips {
  /** @param {WordsMetadata} metadata */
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
