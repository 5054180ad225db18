"""Turns a pair's text into ids, and an answer's ids back into text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from seqling.errors import DataError
from seqling.ids import COLUMN_MARK, UNKNOWN
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.text import units
from seqling.text.vocabulary import Vocabulary, symbols_by_id

_MAX_TARGET_RATIO = 100  # A target to score may be this many times as long as the longest input.


class Source(NamedTuple):
    """An input as the encoder reads it."""

    ids: list[int]
    unknown: list[str]  # The symbols that the vocabulary lacks.
    copied: list[str]  # What each UNKNOWN in an answer stands for, in order.


class PairCodec:
    """Encodes and decodes text with one model's text settings and vocabularies."""

    def __init__(self, text: Seq2SeqText, source: Vocabulary, target: Vocabulary) -> None:
        self.text, self.source, self.target = text, source, target
        letters = Vocabulary(
            symbol for symbol in source.symbols if not symbol.startswith(COLUMN_MARK)
        )
        # Training had only one letter case, so the case of an input means nothing.
        self.ignores_case = letters.has_one_case() and not text.keeps_case
        # An unseen letter is looked up in the other case, unless it is to be copied as it is.
        self.either_case = self.ignores_case or not text.copy_unseen
        self.replacements = {} if text.keeps_case else _replacements(letters, self.either_case)
        self._replacement_table = str.maketrans(self.replacements)
        self._target_symbols = symbols_by_id(target.symbols)

    def normalize_source(self, source: str) -> str:
        """Return an input as training would spell it. Refuse one that the model cannot take."""
        column_units = self.text.source_units
        if len(column_units) == 1 and "\t" not in source and column_units[0] != "tags":
            cell = units.composed(source).strip(units.BLANKS).translate(self._replacement_table)
            return _within_limit(cell, self.text.max_characters)
        cells = [cell.strip(units.BLANKS) for cell in units.composed(source).split("\t")]
        if not any(cells):
            return ""
        if len(cells) < len(column_units) or any(cells[len(column_units) :]):
            raise _wrong_columns(len(column_units), len(cells))
        cells = [
            self._normalize_tags(cell)
            if unit == "tags"
            else cell.translate(self._replacement_table)
            for cell, unit in zip(cells, column_units, strict=False)
        ]
        return _within_limit("\t".join(cells), self.text.max_characters)

    @cached_property
    def tags(self) -> dict[str, None]:
        """The tags that the model knows, as an ordered set."""
        if "tags" not in self.text.source_units:
            return {}
        mark = COLUMN_MARK if len(self.text.source_units) > 1 else ""
        return dict.fromkeys(
            symbol.removeprefix(mark)
            for symbol in self.source.symbols
            if symbol.startswith(mark) and symbol != mark
        )

    def _normalize_tags(self, cell: str) -> str:
        """Accept tags that are separated by spaces or commas, or typed in lower case."""
        tags: list[str] = []
        for typed in cell.split(";"):
            parts = [
                part.upper() if part not in self.tags and part.upper() in self.tags else part
                for part in re.findall(r"[^ ,]+", typed)
            ]
            if typed.strip(" ") not in self.tags and any(part in self.tags for part in parts):
                tags += parts
            else:
                tags.append(typed)
        return ";".join(tags)

    def encoded_symbols(self, source: str) -> list[str]:
        """Return the symbol behind each id that `encode_source` gives."""
        symbols = self.text.split_source(source)
        ids = self.source.encode(symbols, either_case=self.either_case)
        return [
            symbol
            for symbol, token in zip(symbols, ids, strict=True)
            if not self._is_dropped(symbol, token)
        ]

    def _is_dropped(self, symbol: str, token: int) -> bool:
        # The network would take an unknown tag for something to copy.
        return token == UNKNOWN and self.text.copy_unseen and symbol.startswith(COLUMN_MARK)

    def encode_source(self, source: str) -> Source:
        """Return the ids of a normalized source, with the symbols that the vocabulary lacks."""
        symbols = self.text.split_source(source)
        tokens = self.source.encode(symbols, either_case=self.either_case)
        if UNKNOWN not in tokens:
            return Source(tokens, [], [])
        ids, unknown, copied = [], [], []
        for symbol, token in zip(symbols, tokens, strict=True):
            if token == UNKNOWN:
                unknown.append(symbol.removeprefix(COLUMN_MARK))
                if self._is_dropped(symbol, token):
                    continue
                if self.text.copy_unseen:
                    copied.append(symbol)
            ids.append(token)
        return Source(ids, unknown, copied)

    def encode_target(self, target: str, source: Source) -> tuple[list[int], list[str]]:
        """Return a target's ids, and its symbols that the model can neither write nor copy."""
        limit = _MAX_TARGET_RATIO * self.text.max_characters
        symbols = self.text.split_target(_within_limit(target, limit))
        ids, unknown = self.target.encode(symbols), []
        copied = set(source.copied)
        for position, symbol in enumerate(symbols):
            if symbol in copied:
                ids[position] = UNKNOWN
            elif ids[position] == UNKNOWN:
                unknown.append(symbol)
        return ids, unknown

    def decode(self, ids: Sequence[int], source: Source) -> str:
        """Return an answer's text. Each UNKNOWN becomes the source's next symbol to copy."""
        copied, symbols = iter(source.copied), self._target_symbols
        return self.text.join_target([symbols[token] or next(copied) for token in ids])


def _replacements(letters: Vocabulary, either_case: bool) -> dict[str, str]:
    """Return what to read in place of characters that the training data spells another way."""
    known = set("".join(letters.symbols))
    replacements = {}
    for apostrophe, other in ("'’", "’'"):
        if apostrophe in known and other not in known:
            replacements[other] = apostrophe
    # Turkish and its relatives pair I with ı, and İ with i.
    if either_case and "ı" in known:
        if "I" not in known:
            replacements |= {"I": "ı", "İ": "i"}
    elif either_case and "i" not in known and known >= {"I", "\u0307"}:
        replacements |= {"ı": "I", "i": "İ"}
    return replacements


def _wrong_columns(expected: int, count: int) -> DataError:
    if expected == 1:
        return DataError(
            f"The model takes 1 source column, but this input has {count}. "
            "Give nothing after a tab."
        )
    return DataError(
        f"The model takes {expected} source columns, separated by tabs, but this input has "
        f"{count}. Give each of them, and no target."
    )


def _within_limit(text: str, limit: int) -> str:
    if len(text) > limit:
        raise DataError(f"This text is past the limit of {limit:,} characters. Split it up.")
    return text
