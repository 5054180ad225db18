"""Looks up a character's tones, and its forms in the traditional and the simplified script.

The facts are in characters.json, which tools/character_table.py writes.

A character's lean says which tones it can have: 2 is always level, 1 is usually level, -1 is
usually oblique, -2 is always oblique, and 0 is unknown. It has one lean in each system of tones.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE_PATH = Path(__file__).with_name("characters.json")
CODE_POINTS = range(0x3400, 0xA000)  # The characters that the table covers.
TONE_SYSTEMS = ("classical", "modern")
TRADITIONAL, SIMPLIFIED = 1, -1  # Negating one script gives the other.
MAX_PHRASE_LENGTH = 4


@cache
def character_table() -> dict[str, Any]:
    """Return the contents of characters.json."""
    return json.loads(TABLE_PATH.read_text(encoding="utf-8"))


@cache
def lean_table() -> NDArray[np.int8]:
    """Return the leans as a matrix, with a row for each system and a column for each code point.

    A column of zeros at either end stands for all the code points outside CODE_POINTS.
    """
    leans = np.zeros((len(TONE_SYSTEMS), len(CODE_POINTS) + 2), dtype=np.int8)
    # A key is the lean in each system, as in "-2 2".
    for key, characters in character_table()["leans"].items():
        codes = np.frombuffer(characters.encode("utf-16-le"), dtype="<u2")
        leans[:, codes - CODE_POINTS.start + 1] = [[int(lean)] for lean in key.split()]
    return leans


def leans_of(text: str) -> NDArray[np.int8]:
    """Return each character's lean in each system, [systems, characters]."""
    codes = np.array([*map(ord, text)], dtype=np.int64)
    return lean_table().take(codes - CODE_POINTS.start + 1, axis=1, mode="clip")


def script_of(text: str) -> int:
    """Return the script that more of the characters belong to, or 0 if it could be either."""
    only_traditional, only_simplified = _exclusive_characters()
    traditional_count = sum(character in only_traditional for character in text)
    simplified_count = sum(character in only_simplified for character in text)
    if traditional_count == simplified_count:
        return 0
    return TRADITIONAL if traditional_count > simplified_count else SIMPLIFIED


@cache
def _exclusive_characters() -> tuple[frozenset[str], frozenset[str]]:
    table = character_table()
    return frozenset(table["only_traditional"]), frozenset(table["only_simplified"])


def convert_script(text: str, script: int) -> str:
    """Return the text in this script. Its length does not change."""
    return convert_by_longest_match(text, _conversions(script))


@cache
def _conversions(script: int) -> dict[str, str]:
    """Return the form in `script` of each character or phrase that needs converting."""
    key = "to_traditional" if script == TRADITIONAL else "to_simplified"
    entries = character_table()[key].split()
    # An entry's first half is a phrase, and its second half is the converted form.
    return {entry[: len(entry) // 2]: entry[len(entry) // 2 :] for entry in entries}


def convert_by_longest_match(text: str, conversions: Mapping[str, str]) -> str:
    """Convert a text from left to right, taking the longest phrase that has a conversion."""
    result = ""
    while len(result) < len(text):
        start = len(result)  # No conversion changes a phrase's length.
        phrase = text[start : start + MAX_PHRASE_LENGTH]
        while len(phrase) > 1 and phrase not in conversions:
            phrase = phrase[:-1]
        result += conversions.get(phrase, phrase)
    return result
