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

/** @typedef {[wanted: string, fits: (value: any) => boolean]} Rule */

/** @type {(least: number, most?: number) => Rule} */
export const whole = (least, most = Number.MAX_SAFE_INTEGER) => [
  `a whole number, at least ${least}${most < Number.MAX_SAFE_INTEGER ? ` and at most ${most}` : ""}`,
  (value) => Number.isInteger(value) && least <= value && value <= most,
];
/** @type {Rule} */
export const TEXT = ["text", (value) => typeof value === "string"];
/** @type {Rule} */
export const FLAG = ["true or false", (value) => typeof value === "boolean"];

/**
 * Check the options, and leave out those that are null or undefined.
 * @template {object} Options
 * @param {Options} given
 * @param {Record<string, Rule>} rules
 * @returns {Options}
 */
export function accept(given, rules) {
  const entries = Object.entries(given ?? {}).filter(([, value]) => value != null);
  for (const [name, value] of entries) {
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules).join(", ");
      throw new SeqlingError(`There is no option named ${name}. Choose from ${known}.`, name);
    }
    const [wanted, fits] = rules[name];
    if (!fits(value)) throw new SeqlingError(`${name} is ${value}. Give ${wanted}.`, name);
  }
  return /** @type {Options} */ (Object.fromEntries(entries));
}

/** @param {unknown} input */
export function string(input) {
  if (typeof input === "string") return input;
  throw new SeqlingError(
    `An input is ${input === null ? "null" : `of type ${typeof input}`}. Give a string.`,
  );
}

/**
 * @param {string} text
 * @param {number} limit
 */
export function within(text, limit) {
  if (text.length <= limit || [...text].length <= limit) return text;
  const most = limit.toLocaleString("en");
  throw new SeqlingError(`This text is past the limit of ${most} characters. Split it up.`);
}
