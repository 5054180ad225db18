"""Recognises codes, passwords, keys and addresses, which are never learnt, whole or in part.

A token is a secret either by its shape (`is_secret`), or because its sentence calls it one
(`announced_secrets`).
"""

from collections.abc import Iterator, Sequence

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
_UNBROKEN_STRING = rf"(?:[@_]|{_EDGE})(?:{_INSIDE}*{_EDGE}\p{{M}}*)?"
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
    r"[@＠_\\=+#$%*^~|\s]|\w[!?]+\w"  # A sign that no word has in it.
    r"|\w\w\.\w|\w\.\w\w"  # A domain, unlike "e.g".
    r"|:/|/.*/"  # A web address or a path.
    r"|\p{Ll}\p{Lu}.*\p{Ll}\p{Lu}|\p{Ll}\p{Lu}.*-|-.*\p{Ll}\p{Lu}"  # Mixed case, unlike "iPhone".
    r"|(?=.*-.*-)(?:\A|.*-)(?i:[b-df-hj-np-tv-xz]{4,})(?:-|\Z)"  # Groups, one without a vowel.
    rf"|[a-zA-Z]{{{_KEY_LENGTH}}}"
)

# A sentence announces a secret with a cue and often a link, as in "the PIN is" or "code:".
PASSWORD_CUES = {
    *("password", "passphrase", "passcode", "pin", "passwd", "pwd", "pw", "passwort", "kennwort"),
    *("passe", "contraseña", "senha", "wachtwoord", "hasło", "şifre", "пароль", "密码", "密碼"),
}
CODE_CUES = {"code", "key", "token", "otp", "combination", "código", "codice", "код"}
LINKS = {":", "=", "is", "was", "ist", "lautet", "est", "es", "é", "è", "jest", "是", "：", "-"}
CODE_SHAPE = regex.compile(r"\d+|\p{Lu}{4,}")
_LINK_WINDOW = 5  # The link is among this many tokens after the cue.
_SECRET_WINDOW = 4  # The secret is among this many tokens after the link, or else after the cue.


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


def announced_secrets(tokens: Sequence[str]) -> set[int]:
    """Return the positions of the words that their sentence calls a password or a code.

    Such a word may look harmless, as in "my password is hunter".
    """
    positions: set[int] = set()
    for cue_position, token in enumerate(tokens):
        cue = token.lower()
        if cue not in PASSWORD_CUES and cue not in CODE_CUES:
            continue
        link_position = _find_link(tokens, cue_position + 1)
        start = cue_position + 1 if link_position is None else link_position + 1
        # Any word may be a password, but a code must look like one.
        may_be_any_word = cue in PASSWORD_CUES and link_position is not None
        for position, word in enumerate(tokens[start : start + _SECRET_WINDOW], start):
            if word[0].isalnum() and (may_be_any_word or CODE_SHAPE.fullmatch(word)):
                positions.add(position)
    return positions


def _find_link(tokens: Sequence[str], start: int) -> int | None:
    """Return the position of a link soon after `start` and before any full stop, or None."""
    for position, token in enumerate(tokens[start : start + _LINK_WINDOW], start):
        if token.lower() in LINKS:
            return position
        if token in ".!?":
            break
    return None
