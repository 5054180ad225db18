"""Recognises codes, passwords, keys and addresses, which are never learnt, whole or in part.

These are known by their shape. announcements.py finds those that look like any other word.
"""

from collections.abc import Iterator

import regex

# The scripts that are written without spaces, as the inside of a character class.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
# Stands for a word that is not to be learnt, and is in no vocabulary.
HIDDEN = "\ufffc"
# So many letters in a row are more likely a key than a word.
_KEY_LENGTH = 45

_AT_SIGN = r"(?:\s*[\[({<]\s*at\s*[\])}>]\s*|\s*[@＠]\s*|\s+at\s+)"
_SPELT_DOT = r"(?:\s*[\[({<]\s*(?:dot|\.)\s*[\])}>]\s*|\s+dot\s+)"
_TOP_LEVEL_DOMAIN = r"(?:com|org|net|edu|gov|info|example|io|co|uk|de|fr)\b"
_SPELT_MAIL_ADDRESS = (  # Such as "ann (at) example dot org".
    rf"(?<![a-z\d])[a-z\d][a-z\d_.+'-]{{0,63}}(?:{_SPELT_DOT}\w+){{0,3}}"
    rf"{_AT_SIGN}[\w-]+(?:(?:{_SPELT_DOT}|\.)[\w-]+){{0,3}}"
    rf"(?:{_SPELT_DOT}|\s?\.\s?){_TOP_LEVEL_DOMAIN}(?:\.\w+)*"
)
_SPELT_WEB_ADDRESS = (  # Such as "example dot org/notes".
    rf"(?<![a-z\d])[a-z\d][a-z\d.-]{{0,63}}(?:{_SPELT_DOT}[\w-]+){{0,3}}"
    rf"{_SPELT_DOT}{_TOP_LEVEL_DOMAIN}(?:/\S*\w)?"
)
# An unbroken string has a letter or digit at its edges, and may have most marks inside.
_EDGE = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]"
_INSIDE = (
    rf"(?:(?!--|\.\.)[^\s{UNSPACED_SCRIPTS}\u3000-\u303f\uff01\uff0c\uff1f—–…\"“”«»<>()\[\]{{}}])"
)
# The look-ahead keeps a long run of marks from being searched again at each of them.
_START = rf"(?:(?<!_)_(?=_*{_EDGE})|[@_](?={_INSIDE}{{0,30}}?{_EDGE})|{_EDGE})"
_UNBROKEN_STRING = rf"{_START}(?:{_INSIDE}*{_EDGE}\p{{M}}*)?"
_GROUPED_DIGITS = rf"\d+(?:(?:[\p{{Zs}}\p{{Pd}}/)_]{{1,3}}|[.,:])\d+)+(?:{_INSIDE}*{_EDGE})?"
# A stretch of text that `is_secret` judges as a whole.
CANDIDATE = regex.compile(
    rf"(?V1)(?i:{_SPELT_MAIL_ADDRESS}|{_SPELT_WEB_ADDRESS})|{_GROUPED_DIGITS}|{_UNBROKEN_STRING}"
)
# A quick test, which spares most sentences the slow search for candidates.
SIGN_OF_SECRET = regex.compile(
    r"[\d@＠_]|\w[.:/\\!?=+#$%&*^~|]+\w|\p{Ll}\p{Lu}|-\w+-|\bdot\b|[\[({<]at\b|[a-zA-Z]{30}"
    r"|\bDOT\b|\bAT\b|\[\.\]| \. "
)
HARMLESS_NUMBER = regex.compile(
    r"(?:\d{1,2}|[1-9]00|1000|(?:19|20)\d\d)"  # A small or round number, or a year,
    r"(?:'?[\p{Ll}\p{Lo}]{1,3}|(?:-\p{Ll}+)+)?"  # perhaps with an ending, as in "3rd".
    r"|\d[.,]\d{1,2}|\d{1,2}:\d\d|\p{Lu}\p{L}*-\d{1,2}"  # Such as "3.50", "10:30" and "COVID-19".
)
# What marks a token without digits as a secret.
SECRET_SHAPE = regex.compile(
    r"\A.{200}"  # Longer than any word. This also bounds the time that the rest can take.
    r"|[@＠_\\=+#$%*^~|\s]|\w[!?]+\w"  # A sign that no word has in it.
    r"|\w\w\.\w|\w\.\w\w"  # A domain, unlike "e.g".
    r"|:/|/.*/"  # A web address or a path.
    r"|\p{Ll}\p{Lu}.*\p{Ll}\p{Lu}|\p{Ll}\p{Lu}.*-|-.*\p{Ll}\p{Lu}"  # Mixed case, unlike "iPhone".
    r"|(?=.*-.*-)(?:\A|.*-)(?i:[b-df-hj-np-tv-xz]{4,})(?:-|\Z)"  # Groups, one without a vowel.
    rf"|[a-zA-Z]{{{_KEY_LENGTH}}}"
)


def is_secret(token: str) -> bool:
    """Return whether a token looks like a secret by itself."""
    if token.isalpha() and token.islower() and len(token) < _KEY_LENGTH:
        return False
    if any(map(str.isdigit, token)):
        return not HARMLESS_NUMBER.fullmatch(token)
    return token == HIDDEN or (len(token) > 1 and bool(SECRET_SHAPE.search(token)))


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and the stop of each stretch of a text that looks like a secret."""
    if SIGN_OF_SECRET.search(text):
        yield from (match.span() for match in CANDIDATE.finditer(text) if is_secret(match[0]))
