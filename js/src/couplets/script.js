// Traditional and simplified lines, for a model that knows one script. See script.py.

/** @import { CoupletsMetadata } from "../schema.js" */

const [TRADITIONAL, LONGEST_PHRASE] = [1, 4];

/** @type {(table: string) => Map<string, string>} */
const formsIn = (table) =>
  new Map(table.split(" ").map((own) => [own.slice(0, own.length / 2), own.slice(own.length / 2)]));

/** @param {string} text @param {Map<string, string>} forms */
function converted(text, forms) {
  let found = "";
  while (found.length < text.length) {
    let start = text.slice(found.length, found.length + LONGEST_PHRASE);
    while (start.length > 1 && !forms.has(start)) start = start.slice(0, -1);
    found += forms.get(start) ?? start;
  }
  return [...found];
}

export class Script {
  /** @param {CoupletsMetadata} metadata */
  constructor(metadata) {
    const own = Number(metadata.script === TRADITIONAL);
    const telling = [metadata.only_simplified, metadata.only_traditional].map(
      (own) => new Set(own),
    );
    const forms = [metadata.to_simplified, metadata.to_traditional].map(formsIn);
    this.own = telling[own];
    this.foreign = telling[1 - own];
    this.toOwn = forms[own];
    this.toForeign = forms[1 - own];
    this.known = new Set([...metadata.source_symbols, ...metadata.target_symbols]);
  }

  /** @param {string[]} line */
  isForeign(line) {
    return (
      line.filter((own) => this.foreign.has(own)).length >
      line.filter((own) => this.own.has(own)).length
    );
  }

  /** @param {string[]} line @param {boolean} isForeign */
  asKnown(line, isForeign) {
    return converted(line.join(""), this.toOwn).map((own, at) =>
      this.known.has(own) && (isForeign || !this.known.has(line[at])) ? own : line[at],
    );
  }

  /** @param {string[]} line */
  asForeign(line) {
    return converted(line.join(""), this.toForeign);
  }
}
