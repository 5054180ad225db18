// Lines of prose -> paragraphs. See prose.py.
import { first, isUpper, last, size, sum } from "../text.js";

/** @import { ProseRules } from "../schema.js" */

/** The width at which this prose is hard-wrapped, or 0. @param {ProseRules} rules @param {string[]} lines */
function wrapWidth({ SENTENCE_END, ENDS_LINE }, lines) {
  const sample = lines.slice(0, 5000).map((line) => line.trimEnd());
  const runs = sample.flatMap((line, n) =>
    line && sample[n + 1] ? [[line, sample[n + 1].trim().split(/\s/)[0]]] : [],
  );
  if (!runs.length || sum(sample.map((line) => SENTENCE_END.all(line).length)) < runs.length / 20)
    return 0;
  const width = runs.map(([line]) => size(line)).sort((a, b) => a - b)[
    Math.floor((runs.length * 9) / 10)
  ];
  const broken = runs.filter(
    ([line, word]) => size(line + word) >= 0.75 * width && !ENDS_LINE.search(line),
  );
  return width >= 20 && broken.length >= runs.length / 2 ? width : 0;
}

/** @param {ProseRules} rules @param {string} text */
export function paragraphs(rules, text) {
  const lines = text.normalize().split("\n");
  const width = wrapWidth(rules, lines);
  if (!width) return lines;
  const found = [""];
  lines.forEach((own, n) => {
    const [line, after] = [own.trim(), lines[n + 1]?.trim()];
    const isUnspaced = rules.UNSPACED.match(last(line)) && rules.UNSPACED.match(after ?? "");
    found[found.length - 1] += isUnspaced ? line : `${line} `;
    // A short line before a capital is a heading or a greeting, not a wrapped line.
    if (!line || !after || (size(line) < width / 2 && isUpper(first(after)))) found.push("");
  });
  return found;
}
