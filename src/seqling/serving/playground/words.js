import { ask, element, latest } from "./common.js";

// Only the last sentence matters, and the server limits a text's length.
const LOOK_BACK = 2000;

export default function words(view, { name: model }) {
  const box = view.querySelector("textarea");
  const bar = view.querySelector(".bar");
  let isComposing = false;
  let askedAbout = null;

  const typed = () => box.value.slice(0, box.selectionStart);

  function take({ text, replaces }, before) {
    if (before !== typed()) return; // The bar is a keystroke behind the text.
    // `replaces` is in composed form, which may be shorter or longer than what was typed.
    let start = before.length;
    while (start >= 0 && before.slice(start).normalize() !== replaces) start -= 1;
    if (start < 0) return;
    const isUnspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}'’]$/u.test(text);
    const needsSpace = !replaces && !isUnspaced && /[.,;:!?]$/.test(before);
    box.setRangeText((needsSpace ? " " : "") + text + (isUnspaced ? "" : " "), start, box.selectionEnd, "end");
    box.focus();
    refresh();
  }

  function refresh() {
    const before = typed();
    if (isComposing || before === askedAbout) return;
    askedAbout = before;
    latest(async (signal) => {
      const text = [...before].slice(-LOOK_BACK).join("");
      const { suggestions } = await ask("suggest", { model, text }, signal);
      bar.replaceChildren(
        ...suggestions.map((own) => element("button", { type: "button", onclick: () => take(own, before) }, own.text)),
      );
    });
  }

  // An input method's unfinished spelling is not yet text to suggest from.
  box.addEventListener("compositionstart", () => (isComposing = true));
  box.addEventListener("compositionend", () => {
    isComposing = false;
    refresh();
  });
  for (const kind of ["input", "keyup", "click"]) box.addEventListener(kind, refresh);
  refresh();
}
