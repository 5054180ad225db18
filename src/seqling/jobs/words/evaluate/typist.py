"""A simulated typist, who sees exactly what `suggest` shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.bounds import is_word
from seqling.results import Suggestion, percent

BAR_SIZE = 3


@dataclass
class Typist:
    text: WordText
    words: int = 0
    first: int = 0
    offered: int = 0
    keys_unaided: int = 0
    keys_pressed: int = 0

    def type(
        self,
        sentence: str,
        tokens: Sequence[str],
        bar: Callable[[str], list[Suggestion]],
        is_known: Callable[[str], bool] = bool,
    ) -> None:
        """The bar is not asked about a word that it cannot know, which costs most to search for."""
        end = 0
        for token in tokens:
            start = sentence.index(token, end)
            end = start + len(token)
            if is_word(token):
                is_hopeless = sentence.endswith(" ", 0, start) and not is_known(token)
                self._type_word(sentence[:start], token, (lambda _: []) if is_hopeless else bar)

    def _type_word(self, before: str, word: str, bar: Callable[[str], list[Suggestion]]) -> None:
        splitter, folded = self.text.splitter, self.text.casing.lower
        # Taking a suggestion is one key, and brings the space with it. Some words have none.
        pressed = unaided = len(word) + (
            not (splitter.is_unspaced(word) or splitter.is_elided(word))
        )
        for typed in range(len(word)):
            # A suggestion is right if taking it leaves the text as it should be.
            wanted = folded(word)
            is_right = [
                len(offer.replaces) >= typed
                and folded(offer.text)
                == folded(before[len(before) + typed - len(offer.replaces) :]) + wanted
                for offer in bar(before + word[:typed])
            ]
            if typed == 0:
                self.first += any(is_right[:1])
                self.offered += any(is_right)
            if any(is_right):
                pressed = typed + 1
                break
        self.words += 1
        self.keys_unaided += unaided
        self.keys_pressed += pressed

    def add(self, other: "Typist") -> None:
        for count in fields(self)[1:]:
            setattr(self, count.name, getattr(self, count.name) + getattr(other, count.name))

    def figures(self) -> dict[str, float]:
        return {
            "words": self.words,
            "top1": percent(self.first, self.words),
            "top3": percent(self.offered, self.words),
            "keystroke_savings": percent(self.keys_unaided - self.keys_pressed, self.keys_unaided),
        }
