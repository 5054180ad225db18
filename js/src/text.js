// String and pattern functions that behave as Python's do, and a few other small helpers.

/**
 * A regular expression with the methods of Python's `re`. Compiling waits for the first use, since
 * a model needs only some of its patterns.
 */
export class Pattern {
  /** @type {Map<string, RegExp>} */
  #compiled = new Map();

  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  /** @param {string} prefix @param {string} suffix @param {string} flags */
  #regExp(prefix, suffix, flags) {
    const compile = () => new RegExp(`${prefix}(?:${this.source})${suffix}`, flags);
    return getOrCreate(this.#compiled, prefix + suffix + flags, compile);
  }

  /**
   * Return the first match anywhere in the text, or null.
   * @param {string} text
   */
  search(text) {
    return this.#regExp("", "", "u").exec(text);
  }

  /**
   * Return the match at the start of the text, or null.
   * @param {string} text
   */
  match(text) {
    return this.#regExp("^", "", "u").exec(text);
  }

  /**
   * Return whether the whole text matches.
   * @param {string} text
   */
  fullmatch(text) {
    return this.#regExp("^", "$", "u").test(text);
  }

  /**
   * Return every match, in order.
   * @param {string} text
   */
  findAll(text) {
    return [...text.matchAll(this.#regExp("", "", "gu"))];
  }

  /**
   * Split the text at each match, keeping what a group captures.
   * @param {string} text
   */
  split(text) {
    return text.split(this.#regExp("", "", "u"));
  }

  /**
   * Return the text with every match replaced.
   * @param {string} text
   * @param {string | ((match: string) => string)} replacement
   */
  replaceAll(text, replacement) {
    return text.replace(this.#regExp("", "", "gu"), /** @type {string} */ (replacement));
  }
}

/**
 * Return the index just past a match.
 * @param {RegExpExecArray} match
 */
export function matchEnd(match) {
  return match.index + match[0].length;
}

/**
 * Return a text's length in code points, as Python's `len` does.
 * @param {string} text
 */
export function characterCount(text) {
  return [...text].length;
}

/**
 * Return the first code point, or "" for an empty text.
 * @param {string} text
 */
export function firstCharacter(text) {
  return [...text.slice(0, 2)][0] ?? "";
}

/**
 * Return the last code point, or "" for an empty text.
 * @param {string} text
 */
export function lastCharacter(text) {
  return [...text.slice(-2)].at(-1) ?? "";
}

/**
 * Return the text after its first code point.
 * @param {string} text
 */
export function withoutFirstCharacter(text) {
  return text.slice(firstCharacter(text).length);
}

/**
 * Return whether the text has only ASCII characters.
 * @param {string} text
 */
export function isAscii(text) {
  return !/\P{ASCII}/u.test(text);
}

/**
 * Return whether the text is one or more letters.
 * @param {string} text
 */
export function isAlpha(text) {
  return /^\p{L}+$/u.test(text);
}

/**
 * Return whether the text has a small letter and no capital.
 * @param {string} text
 */
export function isLower(text) {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

/**
 * Return whether the text has a capital and no small letter.
 * @param {string} text
 */
export function isUpper(text) {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}

/**
 * Order two strings by their code units, for `sort`.
 * @param {string} a
 * @param {string} b
 */
export function compareStrings(a, b) {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/**
 * Replace each character that the table has.
 * @param {string} text
 * @param {Map<string, string>} table
 */
export function translate(text, table) {
  return Array.from(text, (character) => table.get(character) ?? character).join("");
}

/**
 * Return a form of the text that is the same in any letter case.
 * @param {string} text
 */
export function casefold(text) {
  if (isAscii(text)) return text.toLowerCase();
  // Going through capitals turns ß into ss, as Python does, but would give ı a dot.
  const folded = Array.from(text, (character) =>
    character === "ı" ? character : character.toLowerCase().toUpperCase().toLowerCase(),
  );
  return folded.join("");
}

/**
 * Remove these characters from both ends of the text. The default is narrower than `trim`, which
 * would also take U+00A0 and U+2028. Those are data.
 * @param {string} text
 */
export function strip(text, characters = " \t\r\n") {
  let start = 0;
  let stop = text.length;
  while (start < stop && characters.includes(text[start])) start += 1;
  while (start < stop && characters.includes(text[stop - 1])) stop -= 1;
  return text.slice(start, stop);
}

/**
 * Decode base64 into bytes.
 * @param {string} text
 */
export function fromBase64(text) {
  return Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
}

/**
 * Add up some numbers.
 * @param {Iterable<number>} values
 */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/**
 * Return a map's value for a key, after creating and storing one if it has none.
 * @type {<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value) => Value}
 */
export function getOrCreate(map, key, create) {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
