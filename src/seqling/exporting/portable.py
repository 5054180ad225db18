"""A module's constants as JSON, with its patterns in a syntax for JavaScript and `regex` alike."""

import re
from types import ModuleType

import regex

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"
_IN_A_CLASS = {r"\w": _WORD, r"\d": r"\p{Nd}", r"\s": r"\p{White_Space}"}
_OUTSIDE = {
    **{escape: f"[{members}]" for escape, members in _IN_A_CLASS.items()},
    r"\S": r"\P{White_Space}",
    r"\b": f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))",
    r"\A": "^",
    r"\Z": r"(?![\s\S])",
    r"\X": r"(?:\p{Regional_Indicator}{2}|[\s\S]"
    r"(?:[\p{M}\p{Emoji_Modifier}\u200c]|\u200d\p{Extended_Pictographic}?)*)",
}
_SCRIPT = re.compile(r"\\p\{(Han|Hiragana|Katakana|Thai|Lao|Khmer|Myanmar|Greek|Hangul)\}")
_DIFFERENCE = re.compile(r"\[(\[[^][]*\])--(\[[^][]*\]|\\p\{\w+\})\]")
_ESCAPE = r"\\p\{[^}]*\}|\\u[0-9a-f]{4}|\\."
_PIECE = re.compile(rf"(?s)\[(?:\\.|[^]])+\]|{_ESCAPE}|\(\?i:|.")
_MEMBER = re.compile(rf"(?s){_ESCAPE}|.-[^]\\]|.")


def portable(pattern: str) -> str:
    """JavaScript compiles it with the flag `u`. A backward search, (?r), becomes a forward one."""
    found = re.match(r"\(\?([rsi]|V1)\)", pattern)
    flag, pattern = (found[1], pattern[found.end() :]) if found else ("", pattern)
    pattern = _SCRIPT.sub(r"\\p{Script=\1}", _DIFFERENCE.sub(r"(?:(?!\2)\1)", pattern))
    pieces, ignores_case = [], [flag == "i"]
    for piece in _PIECE.findall(pattern):
        if piece[0] == "(":
            ignores_case.append(ignores_case[-1] or piece == "(?i:")
            piece = piece.replace("i", "")
        elif piece == ")":
            ignores_case.pop()
        elif piece == ".":
            piece = r"[\s\S]" if flag == "s" else r"[^\n]"
        elif piece[0] == "[":
            piece = "".join(_member(own, ignores_case[-1]) for own in _MEMBER.findall(piece))
        elif piece.isalpha() and ignores_case[-1]:
            piece = f"[{_member(piece, True)}]"
        pieces.append(_OUTSIDE.get(piece, piece).replace(r"\"", '"'))
    return "".join(pieces)


def _member(own: str, ignores_case: bool) -> str:
    if own[0] == "\\" or not ignores_case:
        return _IN_A_CLASS.get(own, own)
    letters = map(chr, range(ord(own[0]), ord(own[-1]) + 1))
    return "".join(c.upper() for c in letters if c.islower() and len(c.upper()) == 1) + own


def constants(*modules: ModuleType) -> dict[str, object]:
    """For each module, by its last name: whatever it names in capitals."""
    return {
        module.__name__.rpartition(".")[2]: {
            name.lstrip("_"): as_json(value) for name, value in vars(module).items()
            if name.isupper() and isinstance(value, _PLAIN)
        }
        for module in modules
    }  # fmt: skip


_PLAIN = (int, float, str, tuple, set, dict, re.Pattern, regex.Pattern)


def as_json(value: object) -> object:
    if isinstance(value, re.Pattern | regex.Pattern):
        return {"pattern": portable(value.pattern)}
    if isinstance(value, dict):  # A table for `str.translate` has code points for characters.
        return {_text(key): as_json(_text(own)) for key, own in value.items()}
    if isinstance(value, set | tuple):
        return [as_json(own) for own in (sorted(value) if isinstance(value, set) else value)]
    return value


def _text(value: object) -> object:
    return chr(value) if type(value) is int else "" if value is None else value
