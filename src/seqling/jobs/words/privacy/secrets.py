"""Codes, passwords, keys and addresses, which are never learnt, whole or in part."""

from collections.abc import Iterator, Sequence

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
# Stands for a word that is not to be learnt. It is in no vocabulary.
HIDDEN = "\ufffc"

_AT = r"(?:\s*[\[({<]\s*at\s*[\])}>]\s*|\s*[@＠]\s*|\s+at\s+)"
_SPELT_DOT = r"(?:\s*[\[({<]\s*(?:dot|\.)\s*[\])}>]\s*|\s+dot\s+)"
_ENDINGS = r"(?:com|org|net|edu|gov|info|example|io|co|uk|de|fr)\b"
_SPELT_OUT = (
    rf"(?i:(?<![a-z\d])[a-z\d][a-z\d_.+'-]{{0,63}}(?:{_SPELT_DOT}\w+){{0,3}}{_AT}[\w-]+(?:(?:{_SPELT_DOT}|\.)[\w-]+){{0,3}}"
    rf"(?:{_SPELT_DOT}|\s?\.\s?){_ENDINGS}(?:\.\w+)*"
    rf"|(?<![a-z\d])[a-z\d][a-z\d.-]{{0,63}}(?:{_SPELT_DOT}[\w-]+){{0,3}}{_SPELT_DOT}{_ENDINGS}(?:/\S*\w)?)"
)
_INSIDE = rf"(?:(?!--|\.\.)[^\s{UNSPACED}\u3000-\u303f\uff01\uff0c\uff1f—–…\"“”«»<>()\[\]{{}}])"
_EDGE = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_RUN = rf"(?:[@_]|{_EDGE})(?:{_INSIDE}*{_EDGE}\p{{M}}*)?"
_GROUPED_DIGITS = rf"\d+(?:(?:[\p{{Zs}}\p{{Pd}}/)_]{{1,3}}|[.,:])\d+)+(?:{_INSIDE}*{_EDGE})?"
CANDIDATE = regex.compile(rf"(?V1){_SPELT_OUT}|{_GROUPED_DIGITS}|{_RUN}")
_SIGNS = r"[\d@＠_]|\w[.:/\\!?=+#$%&*^~|]+\w|\p{Ll}\p{Lu}|-\w+-|\bdot\b|[\[({<]at\b|[a-zA-Z]{30}"
MAY_HAVE_ONE = regex.compile(rf"{_SIGNS}|\bDOT\b|\bAT\b|\[\.\]| \. ")
HARMLESS_NUMBER = regex.compile(
    r"(?:\d{1,2}|[1-9]00|1000|(?:19|20)\d\d)(?:'?[\p{Ll}\p{Lo}]{1,3}|(?:-\p{Ll}+)+)?"
    r"|\d[.,]\d{1,2}|\d{1,2}:\d\d|\p{Lu}\p{L}*-\d{1,2}"
)
SHAPES = regex.compile(
    r"[@＠_\\=+#$%*^~|\s]|\w[!?]+\w"
    r"|\w\w\.\w|\w\.\w\w"  # A domain, unlike "e.g".
    r"|:/|/.*/"
    r"|\p{Ll}\p{Lu}.*\p{Ll}\p{Lu}|\p{Ll}\p{Lu}.*-|-.*\p{Ll}\p{Lu}"  # Unlike "iPhone".
    r"|(?=.*-.*-)(?:\A|.*-)(?i:[b-df-hj-np-tv-xz]{4,})(?:-|\Z)|[a-zA-Z]{45}"
)
PASSWORDS = {
    *("password", "passphrase", "passcode", "pin", "passwd", "pwd", "pw", "passwort", "kennwort"),
    *("passe", "contraseña", "senha", "wachtwoord", "hasło", "şifre", "пароль", "密码", "密碼"),
}
CODES = {"code", "key", "token", "otp", "combination", "código", "codice", "код"}
CODE = regex.compile(r"\d+|\p{Lu}{4,}")
LINKS = {":", "=", "is", "was", "ist", "lautet", "est", "es", "é", "è", "jest", "是", "：", "-"}


def is_secret(token: str) -> bool:
    if token.isalpha() and token.islower() and len(token) < 45:
        return False
    if any(map(str.isdigit, token)):
        return not HARMLESS_NUMBER.fullmatch(token)
    return token == HIDDEN or (len(token) > 1 and bool(SHAPES.search(token)))


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    if MAY_HAVE_ONE.search(text):
        yield from (found.span() for found in CANDIDATE.finditer(text) if is_secret(found[0]))


def announced(tokens: Sequence[str]) -> Iterator[int]:
    """The places of words that look harmless, but that their sentence calls a password or code."""
    for at, token in enumerate(tokens):
        cue = token.lower()
        if cue not in PASSWORDS and cue not in CODES:
            continue
        ahead = [own.lower() for own in tokens[at + 1 : at + 6]]
        link = next((n for n, own in enumerate(ahead) if own in LINKS or own in ".!?"), None)
        start = at + 1 if link is None or ahead[link] not in LINKS else at + 2 + link
        words = [n for n in range(start, min(start + 4, len(tokens))) if tokens[n][0].isalnum()]
        if cue in PASSWORDS and start > at + 1:
            yield from words
        else:
            yield from (n for n in words if CODE.fullmatch(tokens[n]))
