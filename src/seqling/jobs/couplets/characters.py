"""Each character's tones and its forms in both scripts, from tools/character_table.py's table."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).with_name("characters.json")
CODES = range(0x3400, 0xA000)
SYSTEMS = ("classical", "modern")
TRADITIONAL, SIMPLIFIED = 1, -1
_LONGEST_PHRASE = 4


@cache
def table() -> dict[str, Any]:
    return json.loads(TABLE.read_text(encoding="utf-8"))


@cache
def leans() -> NDArray[np.int8]:
    """[system, code less CODES.start - 1], with a row of zeros at either end for all other codes.

    A lean is 2 for a level tone, -2 for an oblique one, 1 or -1 for the usual one of both, or 0.
    """
    found = np.zeros((len(SYSTEMS), len(CODES) + 2), dtype=np.int8)
    for both, characters in table()["leans"].items():
        codes = np.frombuffer(characters.encode("utf-16-le"), dtype="<u2")
        found[:, codes - CODES.start + 1] = [[int(own)] for own in both.split()]
    return found


def leans_of(text: str) -> NDArray[np.int8]:
    codes = np.array([*map(ord, text)], dtype=np.int64)
    return leans().take(codes - CODES.start + 1, axis=1, mode="clip")


def script_of(text: str) -> int:
    """0 if the text could be in either."""
    traditional, simplified = _telling()
    balance = sum((own in traditional) - (own in simplified) for own in text)
    return TRADITIONAL if balance > 0 else SIMPLIFIED if balance else 0


@cache
def _telling() -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(table()["only_traditional"]), frozenset(table()["only_simplified"])


def converted(text: str, script: int) -> str:
    return longest_matches(text, _forms(script))


@cache
def _forms(script: int) -> dict[str, str]:
    entries = table()["to_traditional" if script == TRADITIONAL else "to_simplified"].split()
    return {own[: len(own) // 2]: own[len(own) // 2 :] for own in entries}


def longest_matches(text: str, forms: Mapping[str, str]) -> str:
    found = ""
    while (at := len(found)) < len(text):
        starts = (text[at : at + size] for size in range(_LONGEST_PHRASE, 0, -1))
        found += next((forms[own] for own in starts if own in forms), text[at])
    return found
