"""Puts a suggestion into a text. js/src/words/splice.js does the same."""

import regex

from seqling.errors import DataError
from seqling.jobs.words.privacy.secrets import UNSPACED_SCRIPTS
from seqling.jobs.words.tokenize.tokenizer import ELIDED, ZERO_WIDTH_SPACE
from seqling.results import Suggestion
from seqling.text.units import composed

_LOOK_BACK = 200
_UNSPACED = regex.compile(rf"(?=\p{{L}})[{UNSPACED_SCRIPTS}]\p{{M}}*")
_ENDS_UNSPACED = regex.compile(rf"{_UNSPACED.pattern}\Z")
_KOREAN = regex.compile(r"\p{Hangul}*")
# These scripts follow a foreign word with no space, and are no part of it.
_SAME_SCRIPT = rf"(?![{UNSPACED_SCRIPTS}\p{{Hangul}}])"
_REST_OF_WORD = regex.compile(
    rf"(?:{_SAME_SCRIPT}[\p{{L}}\p{{M}}\p{{Nd}}\u200c]|['’·](?={_SAME_SCRIPT}\p{{L}}))*"
)
# A new word follows these at once: a blank, an opening mark and a hyphen.
_JOINS_NEXT = regex.compile(
    r"""(?:\A|[\s\u200b\p{Ps}¿¡#@/\u3000-\u303f\uff00-\uff20]|\S[-–—]"""
    r"""|(?:\A|[\s\p{Ps}])["'“‘«»\p{Sc}])\Z"""
)
_ENDS_ELIDED = regex.compile(rf"(?<!\p{{L}}){ELIDED.pattern}\Z")
_ENDS_INSIDE_NUMBER = regex.compile(r"\d[:.,]\Z")
_LETTERS = rf"(?:{_SAME_SCRIPT}[\p{{L}}\p{{M}}\p{{Nd}}])+"
# Letters and digits, with the marks that may join them in an address or a number.
_UNBROKEN = regex.compile(
    rf"[@#/\p{{Sc}}]?{_LETTERS}(?:(?:[-+'’]|[@.:/\\_=?&%#~]+|(?<=\d),(?=\d)){_LETTERS})*%?"
)
_SIGN_OF_ADDRESS_OR_NUMBER = regex.compile(r"[\d@.:/\\_=#]")
_JOINS_PREVIOUS = regex.compile(
    r"""[\n.,;:!?…%)\]}”’।،؟។\u3000-\u303f\uff00-\uff20-]|["'“«»](?![\p{L}\p{N}])"""
)


def splice(text: str, caret: int, suggestion: Suggestion, separator: str) -> tuple[str, int]:
    """Put a suggestion for `text[:caret]` into the text, with the spaces that it needs.

    `separator` is the model's `Tokenizer.word_separator`. Return the new text and caret.
    """
    if not isinstance(suggestion, Suggestion) or not 0 <= caret <= len(text):
        raise DataError("Give a text, a caret within it, and a suggestion that `suggest` returned.")
    before, after, word, typed = text[:caret], text[caret:], suggestion.text, suggestion.replaces
    # `replaces` is in composed form, which may be shorter or longer than what was typed.
    starts = range(caret, max(caret - 4 * len(typed), 0) - 1, -1)
    start = next((i for i in starts if composed(before[i:]) == typed), None)
    if start is None:
        raise DataError(
            "This suggestion is not for the text before the caret. Call `suggest` with that text."
        )
    before = before[:start]
    if typed.endswith(" "):  # A finished word is corrected, and keeps its space.
        before += f"{word} "
        return before + after, len(before)

    if _is_in_address_or_number(text, caret, typed):
        return text, caret

    recent = before[-_LOOK_BACK:]
    is_in_number = word[0].isdigit() and _ENDS_INSIDE_NUMBER.search(recent)
    if typed:
        after = after.removeprefix(_rest_of_word(typed, after, word))
    elif not (is_in_number or _JOINS_NEXT.search(recent) or _ENDS_ELIDED.search(recent)):
        before += _space_between(recent, word, separator)

    has_particle = typed and _start_matching(_KOREAN, after)
    if word.endswith(("'", "’")) or has_particle or _JOINS_PREVIOUS.match(after):
        space = ""
    else:  # At the end of the text, the next word is likely to be in the same script.
        space = _space_between(word, after.lstrip(ZERO_WIDTH_SPACE) or word, separator)
    before += word + space
    return before + after.removeprefix(space), len(before)


def _is_in_address_or_number(text: str, caret: int, typed: str) -> bool:
    """Return whether a suggestion would cut one, or would end a handle that may be unfinished."""
    before = text[:caret][-_LOOK_BACK:]
    for match in _UNBROKEN.finditer(before + text[caret : caret + _LOOK_BACK]):
        if match.start() < len(before) < match.end():
            return bool(_SIGN_OF_ADDRESS_OR_NUMBER.search(match[0]))
        if match.end() == len(before):
            return not typed and "@" in match[0]
    return False


def _rest_of_word(typed: str, after: str, word: str) -> str:
    """Return what a suggested word replaces after the caret, if `after` starts with that."""
    if _ENDS_UNSPACED.search(typed):
        # Nothing shows where such a word ends, so only what the suggestion writes again may go.
        return word[len(typed) :] if word.startswith(typed) else ""
    if _KOREAN.fullmatch(typed[-1]):
        return _start_matching(_KOREAN, after)
    whole = typed + _start_matching(_REST_OF_WORD, after)
    return (_start_matching(ELIDED, whole) or whole)[len(typed) :]


def _start_matching(pattern: "regex.Pattern[str]", text: str) -> str:
    match = pattern.match(text)
    return match[0] if match else ""


def _space_between(left: str, right: str, separator: str) -> str:
    """Return what parts two texts, as `Tokenizer.space_between` does for two words."""
    are_unspaced = [_ENDS_UNSPACED.search(left), _UNSPACED.match(right)]
    if all(are_unspaced):
        return separator
    return "" if any(are_unspaced) and not separator else " "
