"""Simulates a typist, who sees exactly what `suggest` shows and takes any right suggestion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from seqling.jobs.words.evaluate.baseline import PrefixBaseline
from seqling.jobs.words.keyboard.bar import Bar
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.tokenizer import is_word
from seqling.results import Suggestion, percent

BAR_SIZE = 3


@dataclass
class Typist:
    """Types sentences with the help of a suggestion bar, and counts the keystrokes."""

    text: WordText
    baseline: PrefixBaseline | None = None
    words: int = 0
    # The words that were the first suggestion, or any suggestion, before a letter was typed.
    top1_hits: int = 0
    top3_hits: int = 0
    keys_unaided: int = 0
    keys_pressed: int = 0
    baseline_keys: int = 0  # Those pressed with the baseline's help.

    def type(
        self,
        sentence: str,
        tokens: Sequence[str],
        bar: Bar,
        is_known: Callable[[str], bool] = lambda _: True,
        quick_bar: Bar | None = None,
    ) -> None:
        """Type the words of a sentence, given its tokens. Marks are not counted.

        A `quick_bar` has every completion that `bar` has, and is asked first.
        """
        bars = [quick_bar, bar] if quick_bar else [bar]
        end = 0
        for token in tokens:
            start = sentence.index(token, end)
            end = start + len(token)
            if not is_word(token):
                continue
            before = sentence[:start]
            # The bar is not asked about a word that it cannot know, which costs most to search for.
            is_hopeless = before.endswith(" ") and not is_known(token)
            self._type_word(before, token, [_empty_bar] if is_hopeless else bars)

    def _type_word(self, before: str, word: str, bars: Sequence[Bar]) -> None:
        """Type a word letter by letter after the text `before`, until the bars suggest it."""
        tokenizer = self.text.tokenizer
        needs_space = not (tokenizer.is_unspaced(word) or tokenizer.is_elided(word))
        keys_unaided = len(word) + 1 if needs_space else len(word)
        keys_pressed = keys_unaided
        for typed_length in range(len(word)):
            for bar in bars:
                is_right = [
                    self._is_right(suggestion, before, word, typed_length)
                    for suggestion in bar(before + word[:typed_length])
                ]
                if not any(is_right):
                    break
            if not any(is_right):
                continue
            if typed_length == 0:
                self.top3_hits += 1
                if is_right[0]:
                    self.top1_hits += 1
            # Taking a suggestion is one key, and brings the space with it.
            keys_pressed = typed_length + 1
            break
        letters = self.baseline.letters_to_offer(word) if self.baseline else None
        self.baseline_keys += keys_unaided if letters is None else letters + 1
        self.words += 1
        self.keys_unaided += keys_unaided
        self.keys_pressed += keys_pressed

    def _is_right(self, suggestion: Suggestion, before: str, word: str, typed_length: int) -> bool:
        """Return whether taking a suggestion leaves the text as it should be, apart from case."""
        # A suggestion may also replace some of the text before the word.
        reach_back = len(suggestion.replaces) - typed_length
        if reach_back < 0:
            return False
        lower = self.text.casing.lower
        return lower(suggestion.text) == lower(before[len(before) - reach_back :]) + lower(word)

    def add(self, other: "Typist") -> None:
        """Add another typist's counts to this one's."""
        self.words += other.words
        self.top1_hits += other.top1_hits
        self.top3_hits += other.top3_hits
        self.keys_unaided += other.keys_unaided
        self.keys_pressed += other.keys_pressed
        self.baseline_keys += other.baseline_keys

    def figures(self) -> dict[str, float]:
        """Return the number of words, and the accuracies and keystroke savings in percent."""
        return {
            "words": self.words,
            "top1": percent(self.top1_hits, self.words),
            "top3": percent(self.top3_hits, self.words),
            "keystroke_savings": percent(self.keys_unaided - self.keys_pressed, self.keys_unaided),
            "baseline_keystroke_savings": percent(
                self.keys_unaided - self.baseline_keys, self.keys_unaided
            ),
        }


def _empty_bar(text: str) -> list[Suggestion]:
    return []
