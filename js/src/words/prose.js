// Joins hard-wrapped lines of prose back into paragraphs.
import { characterCount, firstCharacter, isUpper, lastCharacter, sum } from "../text.js";

/** @import { ProseRules } from "../schema.js" */

const SAMPLED_LINES = 5000;
/** Text with fewer sentence ends than one in so many lines is a list, and not prose. */
const MAX_LINES_PER_SENTENCE = 20;
const MIN_WRAP_WIDTH = 20;
/** A line looks wrapped if the next word would take it to this share of the width. */
const NEARLY_FULL = 0.75;

/**
 * Return the width at which this prose is hard-wrapped, or null if each line stands alone.
 * @param {ProseRules} rules
 * @param {string[]} lines
 */
function wrapWidth({ SENTENCE_END, ENDS_LINE }, lines) {
  const sample = lines.slice(0, SAMPLED_LINES).map((line) => line.trimEnd());
  const lineBreaks = sample.flatMap((line, i) => {
    if (!line || !sample[i + 1]) return [];
    const [nextWord] = sample[i + 1].trim().split(/\s/);
    return [{ line, nextWord }];
  });
  if (!lineBreaks.length) return null;
  const sentenceCount = sum(sample.map((line) => SENTENCE_END.findAll(line).length));
  if (sentenceCount < lineBreaks.length / MAX_LINES_PER_SENTENCE) return null;

  const lengths = lineBreaks.map(({ line }) => characterCount(line)).sort((a, b) => a - b);
  const width = lengths[Math.floor((lengths.length * 9) / 10)]; // The 90th percentile.
  const wrapped = lineBreaks.filter(
    ({ line, nextWord }) =>
      characterCount(line + nextWord) >= NEARLY_FULL * width && !ENDS_LINE.search(line),
  );
  return width >= MIN_WRAP_WIDTH && wrapped.length >= lineBreaks.length / 2 ? width : null;
}

/**
 * Split a text into paragraphs. Unless it is hard-wrapped, each line is one.
 * @param {ProseRules} rules
 * @param {string} text
 */
export function splitParagraphs(rules, text) {
  const lines = text.normalize().split("\n");
  const width = wrapWidth(rules, lines);
  if (width === null) return lines;
  const paragraphs = [""];
  for (let i = 0; i < lines.length; i++) {
    const line = lines[i].trim();
    const nextLine = lines[i + 1]?.trim() ?? "";
    const isUnspaced = rules.UNSPACED.match(lastCharacter(line)) && rules.UNSPACED.match(nextLine);
    paragraphs[paragraphs.length - 1] += isUnspaced ? line : `${line} `;
    // A short line before a capital is a heading or a greeting, not a wrapped line.
    const isHeading = characterCount(line) < width / 2 && isUpper(firstCharacter(nextLine));
    if (!line || !nextLine || isHeading) paragraphs.push("");
  }
  return paragraphs;
}
