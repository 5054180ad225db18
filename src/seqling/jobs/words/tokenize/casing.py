"""Letter case, and the keys that make a word, as each language has them."""

import unicodedata
from dataclasses import dataclass
from functools import cache

import regex

from seqling.text.units import composed

# Soft hyphens and direction marks are no part of a word's spelling.
PLAIN = str.maketrans({"’": "'"} | dict.fromkeys("\xad\u200e\u200f\u2060\ufeff"))
TURKIC_LOWER, TURKIC_UPPER = str.maketrans("Iİ", "ıi"), str.maketrans("ıi", "Iİ")
GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\u0308?)[\u0301\u0342\u0300]")
LEFT_OUT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f'׳״]")
BARE = str.maketrans({"ı": "i", "ł": "l", "ø": "o", "đ": "d", "œ": "oe", "æ": "ae"})
_COMPOUND_VOWELS = dict(
    zip("ㅘㅙㅚㅝㅞㅟㅢ", ["ㅗㅏ", "ㅗㅐ", "ㅗㅣ", "ㅜㅓ", "ㅜㅔ", "ㅜㅣ", "ㅡㅣ"], strict=True)
)


def visible(token: str) -> str:
    return token if token.isascii() else token.translate(PLAIN) or token


def is_turkic(text: str) -> bool:
    return 200 * (text.count("ı") + text.count("İ")) > len(text)


@dataclass(frozen=True)
class Casing:
    is_turkic: bool = False  # I goes with ı, and İ with i.

    def lower(self, token: str) -> str:
        token = visible(token)
        return (
            token.translate(TURKIC_LOWER).lower()
            if self.is_turkic
            else token.replace("İ", "i").lower()
        )

    def upper(self, word: str) -> str:
        """Greek in capitals has no accents."""
        word = word.translate(TURKIC_UPPER) if self.is_turkic else word
        return composed(GREEK_ACCENT.sub("", unicodedata.normalize("NFD", word)).upper())

    def capitalized(self, word: str) -> str:
        first = word[:1].translate(TURKIC_UPPER) if self.is_turkic else word[:1]
        return first.title() + word[1:]

    def keys(self, word: str) -> str:
        """What is pressed to write it: a Korean syllable is its letters, and case is left out."""
        word = self.lower(word)
        return word if word.isascii() else "".join(map(pressed, word.casefold()))

    def bare_keys(self, word: str) -> str:
        """The same without accents and apostrophes, which people leave out."""
        keys = self.keys(word)
        if not keys.isascii():
            keys = unicodedata.normalize("NFD", keys).translate(BARE)
        return LEFT_OUT.sub("", keys) or keys

    def as_typed(self, spelling: str, partial: str, is_first: bool) -> str:
        """Give a word the case and the apostrophe that its typed part, or its place, asks for."""
        if is_shouted(partial):
            spelling = self.upper(spelling)
        elif partial[:1].isupper() or (not partial and is_first and spelling.islower()):
            spelling = self.capitalized(spelling)
        if partial[1:] != partial[1:].lower() and not is_shouted(partial):
            both = zip(partial, spelling, strict=False)
            start = (a if a.isupper() and self.lower(a) == self.lower(b) else b for a, b in both)
            spelling = "".join(start) + spelling[len(partial) :]
        if "’" in partial:
            return spelling.replace("'", "’")
        return spelling.replace("’", "'") if "'" in partial else spelling


def is_shouted(partial: str) -> bool:
    return partial.isupper() and sum(map(str.isalpha, partial)) > 1


def is_shouted_greek(partial: str) -> bool:
    return is_shouted(partial) and bool(regex.match(r"\p{Greek}", partial))


@cache
def pressed(character: str) -> str:
    if not regex.match(r"\p{Hangul}", character):
        return character
    letters = []
    for jamo in unicodedata.normalize("NFD", character):
        for name in unicodedata.name(jamo, "").split(" ")[-1].split("-"):
            try:
                letter = unicodedata.lookup(f"HANGUL LETTER {name}")
            except KeyError:  # An archaic one.
                letter = jamo
            letters.append(_COMPOUND_VOWELS.get(letter, letter))
    return "".join(letters)
