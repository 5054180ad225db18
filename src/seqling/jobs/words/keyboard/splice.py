"""Puts a suggestion into a text. js/src/words/splice.js does the same."""

import regex

from seqling.errors import DataError
from seqling.jobs.words.privacy.secrets import UNSPACED_SCRIPTS
from seqling.results import Suggestion
from seqling.text.units import composed

_LOOK_BACK = 200
_UNSPACED = rf"[{UNSPACED_SCRIPTS}]\p{{M}}*"
_ENDS_UNSPACED = regex.compile(rf"{_UNSPACED}\Z")
_SEPARATED_WORDS = regex.compile(rf"{_UNSPACED}([ \u200b])(?={_UNSPACED}|\Z)")
_REST_OF_WORD = regex.compile(r"(?:[\p{L}\p{M}\p{N}\u200c]|['’·](?=\p{L}))*")
# A new word follows these at once: a blank, an opening mark, a hyphen, and a word such as l'.
_JOINS_NEXT = regex.compile(
    r"""(?i)(?:\A|[\s\u200b\p{Ps}¿¡#@/\u3000-\u303f\uff00-\uff20]|\S[-–—]"""
    r"""|(?:\A|[\s\p{Ps}])["'“‘«»\p{Sc}]|(?<!\p{L})(?:\p{L}|\p{L}*(?:qu|ll)|un|quest)['’])\Z"""
)
_ENDS_INSIDE_NUMBER = regex.compile(r"\d[:.,]\Z")
_JOINS_PREVIOUS = regex.compile(
    r"""[\n.,;:!?…%)\]}”’।،؟។\u3000-\u303f\uff00-\uff20-]|["'“«»](?![\p{L}\p{N}])"""
)


def splice(text: str, caret: int, suggestion: Suggestion) -> tuple[str, int]:
    """Put a suggestion for `text[:caret]` into the text, with the spaces that it needs.

    Return the new text, and the new place of the caret.
    """
    if not isinstance(suggestion, Suggestion) or not 0 <= caret <= len(text):
        raise DataError("Give a text, a caret within it, and a suggestion that `suggest` returned.")
    before, after, word = text[:caret], text[caret:], suggestion.text
    # `replaces` is in composed form, which may be shorter or longer than what was typed.
    starts = range(caret, max(caret - 4 * len(suggestion.replaces), 0) - 1, -1)
    start = next((i for i in starts if composed(before[i:]) == suggestion.replaces), None)
    if start is None:
        raise DataError(
            "This suggestion is not for the text before the caret. Call `suggest` with that text."
        )
    before, typed = before[:start], suggestion.replaces
    recent = before[-_LOOK_BACK:]

    is_unspaced = bool(_ENDS_UNSPACED.search(word))
    # In such a script, words are parted only if the text so far parts them.
    separator = " " if not is_unspaced else "".join(_SEPARATED_WORDS.findall(recent)[-1:])
    if is_unspaced and typed:
        after = after.removeprefix(word[len(typed) :])
    elif typed and not typed.endswith(" "):
        rest = _REST_OF_WORD.match(after)
        after = after[rest.end() if rest else 0 :]

    is_in_number = word[0].isdigit() and _ENDS_INSIDE_NUMBER.search(recent)
    if not (typed or is_in_number or _JOINS_NEXT.search(recent)):
        before += separator
    if word.endswith(("'", "’")) or _JOINS_PREVIOUS.match(after):
        separator = ""
    before += word + separator
    return before + after.removeprefix(separator), len(before)
