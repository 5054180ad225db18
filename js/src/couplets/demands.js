// What a writer's controls ask of an answer, and the conflicts among them. See demands.py.
import { SeqlingError } from "../errors.js";

/** @import { PredictOptions } from "../index.js" */

export const unspaced = (line = "") => [...line.normalize().replace(/\p{White_Space}/gu, "")];
export const isPunctuation = (/** @type {string} */ own) => /[\p{P}\p{S}]/u.test(own);

/** @type {(line: string[], options: PredictOptions, cause: string, option?: string | null) => Error} */
export const conflict = (line, { upper }, cause, option = "pattern") =>
  new SeqlingError(
    `No ${upper ? "upper" : "lower"} line can answer ${line.join("")}: ${cause}.`,
    option,
  );

/**
 * The character that each place must have, or "".
 * @param {string[]} line
 * @param {PredictOptions} options
 * @param {string} functionWords These may face themselves.
 */
export function fixedCharacters(line, options, functionWords) {
  const pattern = unspaced(options.pattern).map((own) => ("?？".includes(own) ? "" : own));
  const length = pattern.findLastIndex(Boolean) + 1;
  if (length > line.length) {
    throw conflict(
      line,
      options,
      `pattern has ${length} characters, and rule 1 allows ${line.length}`,
    );
  }
  /** @type {Map<string, string>} */
  const answers = new Map();
  /** @type {(above: string, own: string) => string | undefined} */
  const objection = (above, own) => {
    if (isPunctuation(own) !== isPunctuation(above))
      return "rule 2 keeps punctuation in the same places, and only ? is free";
    if (isPunctuation(own)) return;
    if (line.includes(own) && !(own === above && functionWords.includes(own))) {
      return "rule 4 forbids the other line's characters";
    }
    if ((answers.get(above) ?? own) !== own)
      return `rule 3 needs ${answers.get(above)} repeated there`;
    answers.set(above, own);
    if (new Set(answers.values()).size < answers.size) return "rule 3 allows no repeat there";
  };
  pattern.forEach((own, at) => {
    const cause = own && objection(line[at], own);
    if (cause)
      throw conflict(line, options, `pattern puts ${own} at position ${at + 1}, but ${cause}`);
  });
  const fixed = line.map((own, at) =>
    isPunctuation(own) ? pattern[at] || own : (answers.get(own) ?? ""),
  );
  const at = fixed.findIndex((own) => unspaced(options.ban).includes(own) && !isPunctuation(own));
  if (at < 0) return fixed;
  throw conflict(
    line,
    options,
    `by pattern position ${at + 1} must be ${fixed[at]}, but ban forbids it`,
  );
}
