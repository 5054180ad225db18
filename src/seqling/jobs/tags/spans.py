"""Reads spans from labels in BIO or one of its variants, and says which sequences are valid."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

OUTSIDE = "O"
_ROLE_FIRST = re.compile(r"(?i)(?P<role>[BIESLUM])(?:[-_](?P<kind>.+))?")
_ROLE_LAST = re.compile(r"(?P<kind>.+)-(?P<role>[BIESLU])")
_SYNONYMS = {"L": "E", "U": "S", "M": "I"}  # Last, unit and middle, for end, single and inside.
_MAX_INVALID_SHARE = 0.05


class Scheme(NamedTuple):
    """A way to write spans, as the roles whose word cannot be a span's first, or its last."""

    never_first: str
    never_last: str
    roles: str  # All that it has.


SCHEMES = {
    "BIO": Scheme(never_first="I", never_last="", roles="BI"),
    "IOB1": Scheme(never_first="B", never_last="", roles="BI"),  # B only parts two like spans.
    "IOE": Scheme(never_first="", never_last="I", roles="IE"),
    "BIOES": Scheme(never_first="IE", never_last="BI", roles="BIES"),
}


class Span(NamedTuple):
    """Some consecutive words, by their indices."""

    start: int
    stop: int
    kind: str


@lru_cache(maxsize=4096)
def role_and_kind(label: str) -> tuple[str, str]:
    """Return a label's role in its span (B, I, E, S or O), and the span's kind."""
    if match := _ROLE_FIRST.fullmatch(label) or _ROLE_LAST.fullmatch(label):
        role = match["role"].upper()
        return _SYNONYMS.get(role, role), match["kind"] or ""
    return OUTSIDE, ""


def may_follow(previous: str, label: str, scheme: Scheme) -> bool:
    """Return whether two labels may stand in this order. A sentence has OUTSIDE at both ends."""
    previous_role, previous_kind = role_and_kind(previous)
    role, kind = role_and_kind(label)
    is_open = previous_role in "BI" and previous_kind == kind
    if previous_role in scheme.never_last:
        return is_open and role in "IE"
    return is_open or role not in scheme.never_first


def find_scheme(sentences: Iterable[Sequence[str | None]], expected: str = "BIO") -> str | None:
    """Return the name of the scheme that a column's labels follow, or None if they are no spans.

    The `expected` one is chosen if it fits as well as any.
    """
    neighbours = Counter(
        pair for labels in sentences for pair in pairwise([OUTSIDE, *labels, OUTSIDE])
    )
    roles: Counter[str] = Counter()
    for (_, label), count in neighbours.items():
        if label is not None and label.upper() != OUTSIDE:
            role, _ = role_and_kind(label)
            roles[role] += count

    def faults(name: str) -> int:
        scheme = SCHEMES[name]
        return sum(count for role, count in roles.items() if role not in scheme.roles) + sum(
            count
            for (previous, label), count in neighbours.items()
            if previous and label and not may_follow(previous, label, scheme)
        )

    best = min([expected, *SCHEMES], key=faults)
    return best if faults(best) < _MAX_INVALID_SHARE * roles.total() else None


def spans_of(labels: Sequence[str]) -> list[Span]:
    """Return the spans in a sentence. An invalid sequence is read as conlleval reads it."""
    spans = []
    start = None
    open_kind = ""
    for index, (role, kind) in enumerate(map(role_and_kind, [*labels, OUTSIDE])):
        if start is not None and (role not in "IE" or kind != open_kind):
            spans.append(Span(start, index, open_kind))
            start = None
        if start is None and role != OUTSIDE:
            start, open_kind = index, kind
        if start is not None and role in "ES":
            spans.append(Span(start, index + 1, kind))
            start = None
    return spans
