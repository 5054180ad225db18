// Maps symbols to the ids that a network reads and writes.

/** The id that ends a sequence. It also opens and pads one. */
export const END = 0;
/** The id of any symbol that the vocabulary lacks. */
export const UNKNOWN = 1;
/** The first id of a real symbol. */
export const RESERVED = 2;

/** The symbols of one side of a model, and their ids. */
export class Vocabulary {
  /** @param {string[]} symbols By id, with "" for the reserved ids. */
  constructor(symbols) {
    this.symbols = symbols;
    this.ids = new Map(symbols.slice(RESERVED).map((symbol, i) => [symbol, RESERVED + i]));
  }

  /**
   * Return each symbol's id. With `eitherCase`, try the other letter case before UNKNOWN.
   * @param {string[]} symbols
   */
  encode(symbols, eitherCase = false) {
    return symbols.map((symbol) => {
      let id = this.ids.get(symbol);
      if (eitherCase)
        id ??= this.ids.get(symbol.toLowerCase()) ?? this.ids.get(symbol.toUpperCase());
      return id ?? UNKNOWN;
    });
  }
}
