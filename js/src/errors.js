// The package's error class, and the checks of a caller's inputs and options.

/** An error that the caller can put right. `option` names the option to blame, if one is. */
export class SeqlingError extends Error {
  /**
   * @param {string} message The cause and the remedy.
   * @param {string | null} option
   */
  constructor(message, option = null) {
    super(message);
    this.name = "SeqlingError";
    this.option = option;
  }
}

/**
 * The values that an option accepts.
 * @typedef {object} OptionRule
 * @property {string} expected Completes the sentence "Give ...".
 * @property {(value: any) => boolean} accepts
 */

/**
 * Return the rule for a whole number in this range.
 * @param {number} least
 * @returns {OptionRule}
 */
export function wholeNumber(least, most = Number.MAX_SAFE_INTEGER) {
  const upperLimit = most < Number.MAX_SAFE_INTEGER ? ` and at most ${most}` : "";
  return {
    expected: `a whole number, at least ${least}${upperLimit}`,
    accepts: (value) => Number.isInteger(value) && least <= value && value <= most,
  };
}

/** @type {OptionRule} */
export const TEXT = { expected: "text", accepts: (value) => typeof value === "string" };
/** @type {OptionRule} */
export const FLAG = { expected: "true or false", accepts: (value) => typeof value === "boolean" };

/**
 * Check the options, and return them without those that are null or undefined.
 * @template {object} Options
 * @param {Options} options
 * @param {Record<string, OptionRule>} rules
 * @returns {Options}
 */
export function checkOptions(options, rules) {
  const entries = Object.entries(options ?? {}).filter(([, value]) => value != null);
  for (const [name, value] of entries) {
    if (!Object.hasOwn(rules, name)) {
      const names = Object.keys(rules).join(", ");
      throw new SeqlingError(`There is no option named ${name}. Choose from ${names}.`, name);
    }
    const { expected, accepts } = rules[name];
    if (!accepts(value)) throw new SeqlingError(`${name} is ${value}. Give ${expected}.`, name);
  }
  return /** @type {Options} */ (Object.fromEntries(entries));
}

/**
 * Return the input if it is a string, and throw otherwise.
 * @param {unknown} input
 */
export function checkString(input) {
  if (typeof input === "string") return input;
  const description = input === null ? "null" : `of type ${typeof input}`;
  throw new SeqlingError(`An input is ${description}. Give a string.`);
}

/**
 * Return the text if it has at most `limit` code points, and throw otherwise.
 * @param {string} text
 * @param {number} limit
 */
export function checkLength(text, limit) {
  // Counting code points is slow, and there are never more of them than code units.
  if (text.length <= limit || [...text].length <= limit) return text;
  const shownLimit = limit.toLocaleString("en");
  throw new SeqlingError(`This text is past the limit of ${shownLimit} characters. Split it up.`);
}
