// The view of a words model: a text box with a suggestion bar, as on a phone's keyboard.
import { element, find, startTask } from "./common.js";

/** @import { Suggestion } from "seqling" */
/** @import { ServedModel } from "./served.js" */

/** Characters sent to the model. Only the last sentence matters, and the server has a limit. */
const LOOK_BACK = 2000;
/** How far past the caret the rest of a word is looked for. */
const LOOK_AHEAD = 60;
const ENDS_UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]\p{M}*$/u;
const STARTS_WITH_CLOSING_MARK = /^[.,;:!?…%)\]}”’।،؟]/;

/**
 * Return the last LOOK_BACK code points of a text.
 * @param {string} text
 */
function recentText(text) {
  // A code point is two units at most, so a long text need not be split up whole.
  return [...text.slice(-2 * LOOK_BACK)].slice(-LOOK_BACK).join("");
}

/**
 * Return where the end of a text that a suggestion replaces begins, or -1. `replaces` is in
 * composed form, which may be shorter or longer than what was typed.
 * @param {string} text
 * @param {string} replaces
 */
function replacedStart(text, replaces) {
  let start = text.length;
  while (start >= 0 && text.slice(start).normalize() !== replaces) start -= 1;
  return start;
}

/**
 * Return how much of the text after the caret is the rest of the word that is being replaced.
 * @param {string} typed The part of that word before the caret.
 * @param {string} after
 * @param {string} word The word that takes its place.
 */
function restOfWordLength(typed, after, word) {
  const missing = word.slice(typed.length);
  if (ENDS_UNSPACED.test(word) && missing && after.startsWith(missing)) return missing.length;
  if (!typed.trim() || typed.endsWith(" ")) return 0;
  const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(typed + after);
  const { index = 0, segment = "" } = segments.containing(typed.length - 1) ?? {};
  return index + segment.length - typed.length;
}

/** @param {string} word @param {string} before The text before it. */
function needsSpaceBefore(word, before) {
  return !ENDS_UNSPACED.test(word) && /[.,;:!?]$/.test(before);
}

/** @param {string} word @param {string} after The text after it. */
function needsSpaceAfter(word, after) {
  if (ENDS_UNSPACED.test(word) || /['’]$/.test(word)) return false;
  return !STARTS_WITH_CLOSING_MARK.test(after) && !/^["'-]/.test(after);
}

/**
 * Connect a copy of the words template to a model.
 * @param {HTMLElement} view
 * @param {ServedModel} model
 */
export function setUpWords(view, model) {
  const box = find(view, "textarea");
  const bar = find(view, ".bar");
  const textBeforeCaret = () => box.value.slice(0, box.selectionStart);
  /** @type {{before: string, suggestions: Promise<Suggestion[]>} | null} */
  let lastRequest = null;
  /**
   * The space after a word that was just taken: the text up to it, and whether it was there before.
   * @type {{before: string, wasThere: boolean} | null}
   */
  let trailingSpace = null;

  /**
   * Put a suggested word into the text.
   * @param {string} word
   */
  async function takeSuggestion(word) {
    box.blur(); // This ends a composition.
    box.focus();
    // The bar may have been a keystroke behind the text.
    refreshBar();
    const { before, suggestions } = /** @type {NonNullable<typeof lastRequest>} */ (lastRequest);
    const suggestion = (await suggestions).find(({ text }) => text === word);
    if (!suggestion || before !== textBeforeCaret()) return;
    const start = replacedStart(before, suggestion.replaces);
    if (start < 0) return;

    const afterCaret = box.value.slice(box.selectionEnd, box.selectionEnd + LOOK_AHEAD);
    const restLength = restOfWordLength(before.slice(start), afterCaret, word);
    const afterWord = afterCaret.slice(restLength);
    const opening = !suggestion.replaces && needsSpaceBefore(word, before) ? " " : "";
    const closing = needsSpaceAfter(word, afterWord) ? " " : "";
    const reusesSpace = Boolean(closing) && afterWord.startsWith(" ");
    let stop = box.selectionEnd + restLength;
    if (reusesSpace) stop += 1;
    box.setSelectionRange(start, stop);
    // No other way of inserting text can be undone.
    document.execCommand("insertText", false, opening + word + closing);
    trailingSpace = closing ? { before: textBeforeCaret(), wasThere: reusesSpace } : null;
    refreshBar();
  }

  /** @param {Suggestion[]} suggestions */
  function fillBar(suggestions) {
    // A button that stays the same element still gets a tap that began before this answer.
    while (bar.children.length > suggestions.length) bar.lastChild?.remove();
    for (const [i, { text }] of suggestions.entries()) {
      const button = bar.children[i] ?? bar.appendChild(element("button", { type: "button" }));
      Object.assign(button, { textContent: text, onclick: () => takeSuggestion(text) });
    }
  }

  /** Ask for new suggestions, if the text before the caret has changed. */
  function refreshBar() {
    const before = textBeforeCaret();
    if (!view.isConnected || before === lastRequest?.before) return;
    startTask(async (signal) => {
      const pending = model.suggest(recentText(before), signal);
      lastRequest = { before, suggestions: pending.catch(() => []) };
      const suggestions = await pending;
      signal.throwIfAborted();
      fillBar(suggestions);
    });
  }

  /**
   * Let punctuation, or a space typed from habit, replace the space that came with a word.
   * @param {InputEvent} event
   */
  function absorbTrailingSpace({ data }) {
    const before = textBeforeCaret();
    const closesQuote = data === '"' && before.split('"').length % 2 === 0;
    const joinsWord =
      data === " " || data === "'" || closesQuote || STARTS_WITH_CLOSING_MARK.test(data ?? "");
    if (trailingSpace?.before === before && joinsWord) {
      const spaceIndex = before.length - 1;
      // A space that was there before still parts two words, so the mark goes in front of it.
      const keepsSpace = trailingSpace.wasThere && data !== " ";
      box.setSelectionRange(spaceIndex, keepsSpace ? spaceIndex : box.selectionEnd);
    }
    trailingSpace = null;
  }

  box.addEventListener("beforeinput", absorbTrailingSpace);
  // The box keeps the focus, so that a phone's keyboard stays open.
  bar.addEventListener("mousedown", (event) => event.preventDefault());
  for (const type of ["input", "select", "selectionchange"]) box.addEventListener(type, refreshBar);
  document.addEventListener("selectionchange", refreshBar);
  view.addEventListener("shown", () => {
    lastRequest = null;
    refreshBar();
  });
}
