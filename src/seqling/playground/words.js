import { element, find, latest } from "./common.js";

/** @import { Suggestion } from "seqling" */
/** @import { Served } from "./served.js" */

// Only the last sentence matters, and the server limits a text's length.
const [LOOK_BACK, LOOK_AHEAD] = [2000, 60];
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]\p{M}*$/u;
const CLOSING = /^[.,;:!?…%)\]}”’।،؟]/;

/** How much of the text after the caret is the rest of the word that is being replaced.
 * @param {string} typed @param {string} after @param {string} word */
function restOfWord(typed, after, word) {
  const missing = word.slice(typed.length);
  if (UNSPACED.test(word) && missing && after.startsWith(missing)) return missing.length;
  if (!typed.trim() || typed.endsWith(" ")) return 0;
  const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(typed + after);
  const { index = 0, segment = "" } = segments.containing(typed.length - 1) ?? {};
  return index + segment.length - typed.length;
}

/** @param {HTMLElement} view @param {Served} model */
export default function words(view, model) {
  const [box, bar] = [find(view, "textarea"), find(view, ".bar")];
  const typed = () => box.value.slice(0, box.selectionStart);
  /** @type {{before: string, found: Promise<Suggestion[]>} | null} */
  let asked = null;
  /** @type {{before: string, wasThere: boolean} | null} The space after a word that was just taken. */
  let spaced = null;

  /** @param {string} word */
  async function take(word) {
    box.blur(); // This ends a composition.
    box.focus();
    refresh();
    // The bar may have been a keystroke behind the text.
    const { before, found } = /** @type {NonNullable<typeof asked>} */ (asked);
    const replaces = (await found).find((own) => own.text === word)?.replaces;
    if (replaces === undefined || before !== typed()) return;
    // `replaces` is in composed form, which may be shorter or longer than what was typed.
    let start = before.length;
    while (start >= 0 && before.slice(start).normalize() !== replaces) start -= 1;
    if (start < 0) return;
    const after = box.value.slice(box.selectionEnd, box.selectionEnd + LOOK_AHEAD);
    const rest = restOfWord(before.slice(start), after, word);
    const isJoined = UNSPACED.test(word) || /['’]$/.test(word);
    const opening = !replaces && !UNSPACED.test(word) && /[.,;:!?]$/.test(before) ? " " : "";
    const closing =
      isJoined || CLOSING.test(after.slice(rest)) || /^["'-]/.test(after.slice(rest)) ? "" : " ";
    const hasSpace = Boolean(closing) && after[rest] === " ";
    box.setSelectionRange(start, box.selectionEnd + rest + Number(hasSpace));
    document.execCommand("insertText", false, opening + word + closing); // Only this can be undone.
    spaced = closing ? { before: typed(), wasThere: hasSpace } : null;
    refresh();
  }

  function refresh() {
    const before = typed();
    if (!view.isConnected || before === asked?.before) return;
    latest(async (signal) => {
      const found = model.suggest(
        [...before.slice(-2 * LOOK_BACK)].slice(-LOOK_BACK).join(""),
        signal,
      );
      asked = { before, found: found.catch(() => []) };
      const suggestions = await found;
      signal.throwIfAborted();
      // A button that stays the same element still gets a tap that began before this answer.
      while (bar.children.length > suggestions.length) bar.lastChild?.remove();
      suggestions.forEach(({ text }, n) => {
        const button = bar.children[n] ?? bar.appendChild(element("button", { type: "button" }));
        Object.assign(button, { textContent: text, onclick: () => take(text) });
      });
    });
  }

  // Punctuation, or a space typed from habit, takes the place of the space that came with a word.
  box.addEventListener("beforeinput", ({ data }) => {
    const closesQuote = data === '"' && typed().split('"').length % 2 === 0;
    const joins = data === " " || data === "'" || closesQuote || CLOSING.test(data ?? "");
    if (spaced?.before === typed() && joins) {
      const start = spaced.before.length - 1;
      box.setSelectionRange(start, spaced.wasThere && data !== " " ? start : box.selectionEnd);
    }
    spaced = null;
  });
  bar.addEventListener("mousedown", (event) => event.preventDefault()); // A phone's keyboard stays open.
  for (const kind of ["input", "select", "selectionchange"]) box.addEventListener(kind, refresh);
  document.addEventListener("selectionchange", refresh);
  view.addEventListener("shown", () => {
    asked = null;
    refresh();
  });
}
