// The view of a words model: a text box with a suggestion bar, as on a phone's keyboard.
import { splice } from "seqling/splice";
import { element, find, startTask } from "./common.js";

/** @import { Suggestion } from "seqling" */
/** @import { ServedModel } from "./served.js" */

/** Characters sent to the model. Only the last sentence matters, and the server has a limit. */
const LOOK_BACK = 2000;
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
 * Make a text box hold a new text, by one edit that can be undone and that ends at the caret.
 * @param {HTMLTextAreaElement} box
 * @param {{text: string, caret: number}} spliced
 * @param {number} start The edit begins no later than this.
 */
function edit(box, { text, caret }, start) {
  while (box.value.slice(0, start) !== text.slice(0, start)) start -= 1;
  box.setSelectionRange(start, box.value.length - (text.length - caret));
  // No other way of inserting text can be undone.
  document.execCommand("insertText", false, text.slice(start, caret));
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
    const after = box.value.slice(box.selectionEnd);
    const spliced = splice(before + after, before.length, suggestion, model.separator ?? "");
    if (!spliced) return;
    const rest = spliced.text.slice(spliced.caret);
    const wasThere = after.endsWith(` ${rest}`);
    edit(box, spliced, Math.max(before.length - suggestion.replaces.length, 0));
    const endsInSpace = textBeforeCaret().endsWith(" ");
    trailingSpace = endsInSpace ? { before: textBeforeCaret(), wasThere } : null;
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
