// What Python's strings and patterns do, and the ids of symbols.

export const [END, UNKNOWN, RESERVED] = [0, 1, 2];

/** It compiles on first use, since a model needs only some of its patterns. */
export class Pattern {
  /** @type {Map<string, RegExp>} */
  #compiled = new Map();

  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  /** @param {string} start @param {string} end @param {string} flags */
  #as(start, end, flags) {
    const compile = () => new RegExp(`${start}(?:${this.source})${end}`, flags);
    return kept(this.#compiled, start + end + flags, compile);
  }

  search = (/** @type {string} */ text) => this.#as("", "", "u").exec(text);
  match = (/** @type {string} */ text) => this.#as("^", "", "u").exec(text);
  fullmatch = (/** @type {string} */ text) => this.#as("^", "$", "u").test(text);
  all = (/** @type {string} */ text) => [...text.matchAll(this.#as("", "", "gu"))];
  split = (/** @type {string} */ text) => text.split(this.#as("", "", "u"));
  /** @type {(text: string, by: string) => string} */
  replace = (text, by) => text.replace(this.#as("", "", "gu"), by);
}

export const endOf = (/** @type {RegExpExecArray} */ found) => found.index + found[0].length;
export const size = (/** @type {string} */ text) => [...text].length;
export const first = (/** @type {string} */ text) => [...text.slice(0, 2)][0] ?? "";
export const last = (/** @type {string} */ text) => [...text.slice(-2)].at(-1) ?? "";
export const isAscii = (/** @type {string} */ text) => !/\P{ASCII}/u.test(text);
export const isAlpha = (/** @type {string} */ text) => /^\p{L}+$/u.test(text);
export const isLower = (/** @type {string} */ text) =>
  /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
export const isUpper = (/** @type {string} */ text) =>
  /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
export const sum = (/** @type {Iterable<number>} */ values) => {
  let total = 0;
  for (const value of values) total += value;
  return total;
};
export const fromBase64 = (/** @type {string} */ text) =>
  Uint8Array.from(atob(text), (own) => own.charCodeAt(0));

/** @type {(a: string, b: string) => number} */
export const inOrder = (a, b) => (a < b ? -1 : Number(a > b));

/** @type {(text: string, table: Map<string, string>) => string} */
export const translated = (text, table) =>
  Array.from(text, (own) => table.get(own) ?? own).join("");

/** @param {string} text */
export function casefold(text) {
  if (isAscii(text)) return text.toLowerCase();
  return Array.from(text, (own) =>
    own === "ı" ? own : own.toLowerCase().toUpperCase().toLowerCase(),
  ).join("");
}

/** By default only these count as blank: `trim` would also take U+00A0 and U+2028, which are data.
 * @param {string} text */
export function strip(text, characters = " \t\r\n") {
  let [start, stop] = [0, text.length];
  while (start < stop && characters.includes(text[start])) start += 1;
  while (start < stop && characters.includes(text[stop - 1])) stop -= 1;
  return text.slice(start, stop);
}

/**
 * The value that a map holds for a key, made if it has none.
 * @type {<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value) => Value}
 */
export function kept(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

export class Vocabulary {
  /** @param {string[]} symbols By id. */
  constructor(symbols) {
    this.symbols = symbols;
    this.ids = new Map(symbols.slice(RESERVED).map((symbol, n) => [symbol, RESERVED + n]));
  }

  /** @param {string[]} symbols */
  encode(symbols, eitherCase = false) {
    const { ids } = this;
    const other = (/** @type {string} */ own) =>
      ids.get(own.toLowerCase()) ?? ids.get(own.toUpperCase());
    return symbols.map((own) => ids.get(own) ?? (eitherCase ? other(own) : null) ?? UNKNOWN);
  }
}
