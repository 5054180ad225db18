// Text -> ids -> an exported pairs model -> text. docs/export.md describes each step.
import * as ort from "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

const END = 0;
const UNKNOWN = 1;
const SEPARATORS = { characters: "", symbols: " ", tags: ";", subwords: "" };
ort.env.wasm.numThreads = 1;

// onnxruntime-web does not show metadata. It is the file's last field, and opens with this text.
function metadata(bytes) {
  const text = new TextDecoder().decode(bytes);
  const start = text.lastIndexOf('{"version": 1, "job": "pairs"');
  if (start < 0) throw new Error("This is not an exported pairs model.");
  return JSON.parse(text.slice(start));
}

function joinSubwords(pieces, ranks) {
  for (;;) {
    const found = pieces.slice(1).map((piece, at) => ranks.get(pieces[at] + piece) ?? Infinity);
    const best = Math.min(...found);
    if (best === Infinity) return pieces;
    const at = found.indexOf(best);
    pieces.splice(at, 2, pieces[at] + pieces[at + 1]);
  }
}

export async function openModel(bytes) {
  const facts = metadata(bytes);
  const session = await ort.InferenceSession.create(bytes);
  const numbered = (list) => new Map(list.map((item, number) => [item, number]));
  const known = numbered(facts.source_symbols);
  const ranks = numbered(facts.subwords);
  const { source_units: units, target_unit: targetUnit, copy_unseen: copies } = facts;

  function idOf(symbol) {
    const spellings = facts.either_case ? [symbol, symbol.toLowerCase(), symbol.toUpperCase()] : [symbol];
    return known.get(spellings.find((own) => known.has(own))) ?? UNKNOWN;
  }

  function split(cell, unit) {
    if (unit === "characters") return [...cell.trim().normalize("NFD")];
    const words = cell.normalize().split(SEPARATORS[unit] || " ").map((word) => word.trim()).filter(Boolean);
    return unit === "subwords" ? joinSubwords(words.flatMap((word) => ["▁", ...word]), ranks) : words;
  }

  const respelt = (cell) => [...cell.normalize()].map((own) => facts.replacements?.[own] ?? own).join("");
  // Through upper case, so that ß and a final sigma fold as they do in Python.
  const keyOf = (text) => (facts.lexicon_ignores_case ? text.toUpperCase().toLowerCase() : text).replaceAll("’", "'");
  const lexicon = new Map(Object.entries(facts.lexicon ?? {}).map(([source, own]) => [keyOf(source), own]));

  function symbolsOf(cell, column) {
    const unit = units[column];
    const isFeatures = units.length > 1 && (unit === "tags" || (copies && unit !== targetUnit));
    const found = split(unit === "tags" ? cell : respelt(cell), unit).map((symbol) => (isFeatures ? "\t" : "") + symbol);
    return [...(column ? ["\t"] : []), ...found.filter((own) => !(copies && isFeatures && idOf(own) === UNKNOWN))];
  }

  async function predict(cells) {
    if (!cells.join("").trim()) return [];
    const listed = lexicon.get(keyOf(cells.map((cell) => respelt(cell.trim())).join("\t")));
    if (listed) return listed.map((text) => ({ text, logProb: 0 }));
    const symbols = cells.flatMap(symbolsOf);
    const source = new ort.Tensor("int64", BigInt64Array.from(symbols.map(idOf), BigInt), [1, symbols.length]);
    const { ids, log_probs: logProbs } = await session.run({ source });
    const width = ids.dims[2];
    const answers = [...logProbs.data].map((logProb, rank) => {
      const unseen = symbols.filter((symbol) => idOf(symbol) === UNKNOWN);
      const tokens = Array.from(ids.data.slice(rank * width, (rank + 1) * width), Number).filter((id) => id !== END);
      const text = tokens.map((id) => facts.target_symbols[id] || unseen.shift()).join(SEPARATORS[targetUnit]);
      return { text: (targetUnit === "subwords" ? text.replace(/▁+/g, " ").trim() : text).normalize(), logProb };
    });
    return answers.filter((answer) => answer.logProb > -Infinity);
  }

  return { units, predict };
}
