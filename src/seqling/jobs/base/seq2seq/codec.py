"""A pair's text <-> ids, the same for training and for answering."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from seqling.errors import DataError
from seqling.ids import COLUMN_MARK, UNKNOWN
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.text import units
from seqling.text.vocabulary import Vocabulary, by_id


class Source(NamedTuple):
    ids: list[int]
    unknown: list[str]
    copied: list[str]  # What each UNKNOWN in an answer stands for, in order.

    @property
    def length(self) -> int:
        return len(self.ids)


class PairCodec:
    def __init__(self, text: Seq2SeqText, source: Vocabulary, target: Vocabulary) -> None:
        self.text, self.source, self.target = text, source, target
        # Where case is copied through, an unseen capital must stay a capital.
        letters = Vocabulary(s for s in source.symbols if not s.startswith(COLUMN_MARK))
        self.ignores_case = letters.has_one_case() and not text.keeps_case
        self.either_case = self.ignores_case or not text.copy_unseen
        self.replacements = {} if text.keeps_case else _replacements(letters, self.either_case)
        self._written = by_id(target.symbols)
        self._respelling = str.maketrans(self.replacements)

    def tidy_source(self, source: str) -> str:
        """Return the one spelling of an input; refuse one that the model cannot take."""
        wanted = len(self.text.source_units)
        if wanted == 1 and "\t" not in source and self.text.source_units[0] != "tags":
            cell = units.composed(source).strip(units.BLANKS).translate(self._respelling)
            return _within(cell, self.text.most_characters)
        cells = [cell.strip(units.BLANKS) for cell in units.composed(source).split("\t")]
        if not any(cells):
            return ""
        if len(cells) < wanted or any(cells[wanted:]):
            remedy = (
                "Give each of them, and no target" if wanted > 1 else "Give nothing after a tab"
            )
            raise DataError(
                f"The model takes {wanted} source column{'s, parted by tabs' * (wanted > 1)}, "
                f"but this input has {len(cells)}. {remedy}."
            )
        both = zip(cells, self.text.source_units, strict=False)
        cells = [
            self._tidy_tags(own) if unit == "tags" else own.translate(self._respelling)
            for own, unit in both
        ]
        return _within("\t".join(cells), self.text.most_characters)

    @cached_property
    def tags(self) -> dict[str, None]:
        if "tags" not in self.text.source_units:
            return {}
        mark = COLUMN_MARK * (len(self.text.source_units) > 1)
        marked = (own for own in self.source.symbols if own.startswith(mark) and own != mark)
        return dict.fromkeys(own.removeprefix(mark) for own in marked)

    def _tidy_tags(self, cell: str) -> str:
        """People also part tags by spaces or commas, and leave out their capitals."""
        found: list[str] = []
        for tag in cell.split(";"):
            parts = [
                own.upper() if own not in self.tags and own.upper() in self.tags else own
                for own in re.findall(r"[^ ,]+", tag)
            ]
            is_loose = tag.strip(" ") not in self.tags and any(own in self.tags for own in parts)
            found += parts if is_loose else [tag]
        return ";".join(found)

    def read_symbols(self, source: str) -> list[str]:
        """The symbols that `encode_source` gives an id, in order."""
        symbols = self.text.split_source(source)
        ids = self.source.encode(symbols, either_case=self.either_case)
        return [s for s, token in zip(symbols, ids, strict=True) if not self._is_dropped(s, token)]

    def _is_dropped(self, symbol: str, token: int) -> bool:
        """The network would take an unknown tag for something to copy."""
        return token == UNKNOWN and self.text.copy_unseen and symbol.startswith(COLUMN_MARK)

    def encode_source(self, source: str) -> Source:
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
                copied += [symbol] * self.text.copy_unseen
            ids.append(token)
        return Source(ids, unknown, copied)

    def encode_target(self, target: str, source: Source) -> tuple[list[int], list[str]]:
        """Return the ids, and the symbols that the model can neither write nor copy."""
        symbols = self.text.split_target(_within(target, 100 * self.text.most_characters))
        ids = self.target.encode(symbols)
        copied = set(source.copied)
        ids = [UNKNOWN if s in copied else token for s, token in zip(symbols, ids, strict=True)]
        pairs = zip(symbols, ids, strict=True)
        return ids, [s for s, token in pairs if token == UNKNOWN and s not in copied]

    def decode(self, ids: Sequence[int], source: Source) -> str:
        copied, symbols = iter(source.copied), self._written
        return self.text.join_target([symbols[token] or next(copied) for token in ids])


def _replacements(letters: Vocabulary, either_case: bool) -> dict[str, str]:
    """Characters that the training data spells another way."""
    known, found = set("".join(letters.symbols)), {}
    for own, other in ("'’", "’'"):
        if own in known and other not in known:
            found[other] = own
    if either_case and "ı" in known:  # Turkish and its kin.
        found |= {"I": "ı", "İ": "i"} if "I" not in known else {}
    elif either_case and "i" not in known and known >= {"I", "\u0307"}:
        found |= {"ı": "I", "i": "İ"}
    return found


def _within(text: str, limit: int) -> str:
    if len(text) > limit:
        raise DataError(f"This text is past the limit of {limit:,} characters. Split it up.")
    return text
