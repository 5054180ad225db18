"""Handles letter case as each language has it, and spells a word as the keys that type it."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import regex

from seqling.text.units import composed

# Soft hyphens and direction marks are no part of a word's spelling.
PLAIN_SPELLING = str.maketrans({"’": "'"} | dict.fromkeys("\xad\u200e\u200f\u2060\ufeff"))
TURKIC_LOWER = str.maketrans("Iİ", "ıi")
TURKIC_UPPER = str.maketrans("ıi", "Iİ")
GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\u0308?)[\u0301\u0342\u0300]")
# What people leave out when they type: accents, Hebrew and Arabic vowel marks, and apostrophes.
OPTIONAL_MARKS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f'׳״]")
# What people type for the letters that Unicode does not split into a base letter and a mark.
BARE_LETTERS = str.maketrans({"ı": "i", "ł": "l", "ø": "o", "đ": "d", "œ": "oe", "æ": "ae"})
_HANGUL = regex.compile(r"\p{Hangul}")
# A start such as "THa" comes of letting go of the shift key too late.
LATE_SHIFT = regex.compile(r"\p{Lu}\p{Lu}\p{Ll}+")
# Korean vowels that take two keys.
_COMPOUND_VOWELS = dict(
    zip("ㅘㅙㅚㅝㅞㅟㅢ", ["ㅗㅏ", "ㅗㅐ", "ㅗㅣ", "ㅜㅓ", "ㅜㅔ", "ㅜㅣ", "ㅡㅣ"], strict=True)
)
_MAX_CHARACTERS_PER_TURKIC_LETTER = 200


def plain_spelling(token: str) -> str:
    """Return a token with straight apostrophes, and without invisible marks."""
    if token.isascii():
        return token
    return _replaced(token, PLAIN_SPELLING) or token


def looks_turkic(text: str) -> bool:
    """Return whether ı and İ are as common in a text as they are in a language like Turkish."""
    turkic_letters = text.count("ı") + text.count("İ")
    return turkic_letters * _MAX_CHARACTERS_PER_TURKIC_LETTER > len(text)


@dataclass(frozen=True)
class Casing:
    """Changes letter case by the rules of the model's language."""

    is_turkic: bool = False  # I goes with ı, and İ with i.

    def lower(self, token: str) -> str:
        """Return a token's plain spelling in lower case."""
        token = plain_spelling(token)
        if self.is_turkic:
            return _replaced(token, TURKIC_LOWER).lower()
        return token.replace("İ", "i").lower()

    def upper(self, word: str) -> str:
        """Return a word in capitals. Greek in capitals has no accents."""
        if self.is_turkic:
            word = word.translate(TURKIC_UPPER)
        decomposed = unicodedata.normalize("NFD", word)
        return composed(GREEK_ACCENT.sub("", decomposed).upper())

    def capitalize(self, word: str) -> str:
        """Return a word with a capital first letter, and with the rest unchanged."""
        first_letter = word[:1].translate(TURKIC_UPPER) if self.is_turkic else word[:1]
        return first_letter.title() + word[1:]

    def keys(self, word: str) -> str:
        """Return the keys that type a word, without case. A Korean syllable is its letters."""
        word = self.lower(word)
        return (
            word
            if word.isascii()
            else _HANGUL.sub(lambda match: korean_keys(match[0]), word.casefold())
        )

    def bare_keys(self, word: str) -> str:
        """Return a word's keys without the accents and apostrophes that people leave out."""
        keys = self.keys(word)
        return without_optional_marks(keys) or keys

    def match_typed(self, word: str, partial: str, is_first_word: bool) -> str:
        """Return a word with the case and apostrophe that its typed part, or its place, asks for.

        `partial` is what has been typed of the word, if anything.
        """
        if is_all_caps(partial):
            word = self.upper(word)
        else:
            needs_capital = partial[0].isupper() if partial else is_first_word and word.islower()
            if needs_capital:
                word = self.capitalize(word)
            if partial[1:] != partial[1:].lower() and not LATE_SHIFT.fullmatch(partial):
                word = self._keep_typed_capitals(word, partial)
        if "’" in partial:
            return word.replace("'", "’")
        return word.replace("’", "'") if "'" in partial else word

    def _keep_typed_capitals(self, word: str, partial: str) -> str:
        """Give a word the capitals that were typed inside it, as in "McD"."""
        letters = list(word)
        for index, (typed, letter) in enumerate(zip(partial, word, strict=False)):
            if typed.isupper() and self.lower(typed) == self.lower(letter):
                letters[index] = typed
        return "".join(letters)


def without_optional_marks(keys: str) -> str:
    """Return keys without the accents and apostrophes that people leave out."""
    if not keys.isascii():
        keys = _replaced(unicodedata.normalize("NFD", keys), BARE_LETTERS)
    return OPTIONAL_MARKS.sub("", keys)


def _replaced(text: str, table: Mapping[int, int | str | None]) -> str:
    """Do what `str.translate` does, but far sooner on a long text and with a short table."""
    for code in table:
        if chr(code) in text:
            text = text.replace(chr(code), chr(code).translate(table))
    return text


def is_all_caps(text: str) -> bool:
    """Return whether a text has two letters or more, all of them capitals."""
    return text.isupper() and sum(map(str.isalpha, text)) > 1


def is_all_caps_greek(text: str) -> bool:
    """Return whether a text is Greek in capitals, which is rightly written without accents."""
    return is_all_caps(text) and bool(regex.match(r"\p{Greek}", text))


@cache
def korean_keys(character: str) -> str:
    """Return the letters that type a Korean syllable. Any other character is returned as it is."""
    if not _HANGUL.match(character):
        return character
    keys = []
    for jamo in unicodedata.normalize("NFD", character):
        # A jamo's name ends in those of its letters, as in HANGUL JONGSEONG RIEUL-KIYEOK.
        letter_names = unicodedata.name(jamo, "").split(" ")[-1].split("-")
        for name in letter_names:
            try:
                letter = unicodedata.lookup(f"HANGUL LETTER {name}")
            except KeyError:  # The letter is archaic.
                letter = jamo
            keys.append(_COMPOUND_VOWELS.get(letter, letter))
    return "".join(keys)
