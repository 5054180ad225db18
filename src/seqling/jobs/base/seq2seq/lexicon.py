"""Holds fixed answers, which a model gives in place of the network's."""

import logging
from typing import Any, NamedTuple

from seqling import limits
from seqling.errors import DataError
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.base.seq2seq.text import References, group_targets
from seqling.options import TableOptions
from seqling.reading.columns import TrainedColumns
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import Pair

log = logging.getLogger(__name__)
_ROWS_TO_TELL_LAYOUT = 100


class _Entry(NamedTuple):
    source: str  # As it was spelt.
    targets: list[str]


class Lexicon:
    """Sources and their answers. Spellings that the model reads alike share an entry."""

    def __init__(self, codec: PairCodec, entries: References) -> None:
        self._codec = codec
        self._by_key = {
            self.key(source): _Entry(source, targets) for source, targets in entries.items()
        }

    @property
    def entries(self) -> References:
        """The answers by source, as a model file holds them."""
        return dict(self._by_key.values())

    @property
    def by_standard_spelling(self) -> References:
        """The answers by source, as an export holds them."""
        return {
            self._standard_spelling(source): targets for source, targets in self._by_key.values()
        }

    def key(self, source: str) -> str:
        """Return the form in which a source is looked up. Tags beside a word may have any order."""
        spelling, column_units = self._standard_spelling(source), self._codec.text.source_units
        if len(column_units) == 1:
            return spelling
        return "\t".join(
            ";".join(sorted(tag.strip(" ") for tag in cell.split(";"))) if unit == "tags" else cell
            for cell, unit in zip(spelling.split("\t"), column_units, strict=False)
        )

    def _standard_spelling(self, source: str) -> str:
        codec = self._codec
        spelling = codec.text.normalize(codec.normalize_source(source)).replace("’", "'")
        return spelling.casefold() if codec.ignores_case else spelling

    def targets(self, source: str) -> list[str]:
        """Return the answers that are listed for this source, if any."""
        entry = self._by_key.get(self.key(source))
        return entry.targets if entry else []

    def __contains__(self, source: object) -> bool:
        if not isinstance(source, str) or len(source) > limits.PAIR_CHARACTERS:
            return False
        return self.key(source) in self._by_key

    def __len__(self) -> int:
        return len(self._by_key)

    def kept_beside(self, references: References) -> References:
        """Return the entries that new training rows do not contradict, and warn of the others."""
        if not self:
            return {}
        kept = dict(self._by_key)
        for source, targets in references.items():
            key = self.key(source)
            if key in kept and kept[key].targets[0] not in targets:
                del kept[key]
        if dropped := len(self) - len(kept):
            log.warning(
                "The new rows contradict the lexicon of the --from model, so it loses %s of its "
                "%s entries.", f"{dropped:,}", f"{len(self):,}",
            )  # fmt: skip
        return dict(kept.values())

    def updated(self, data: Any) -> "Lexicon":
        """Return a lexicon that also has the pairs in `data`. They replace earlier answers."""
        if data is None:
            return self
        first_spellings: dict[str, str] = {}
        keyed_pairs = []
        for source, target in self._read(data):
            key = self.key(source)
            first_spellings.setdefault(key, source)
            keyed_pairs.append((key, target))
        added = {
            key: _Entry(first_spellings[key], targets)
            for key, targets in group_targets(keyed_pairs).items()
        }
        lexicon = Lexicon(self._codec, {})
        lexicon._by_key = self._by_key | added
        return lexicon

    def _read(self, data: Any) -> list[Pair]:
        """Read pairs that are laid out as --with-input prints them, or as the training file was."""
        text = self._codec.text
        printed = TrainedColumns(tuple(range(len(text.columns))))
        layouts = {columns.places: columns for columns in (printed, text.trained_columns)}
        readings, errors = [], []
        for columns in layouts.values():
            try:
                readings.append(text.read(Inputs(data), TableOptions(), columns).pairs)
            except DataError as error:
                errors.append(error)
        if not readings:
            raise errors[-1]
        return min(readings, key=self._count_unknown_symbols)

    def _count_unknown_symbols(self, pairs: list[Pair]) -> int:
        codec = self._codec
        sources = (codec.normalize_source(source) for source, _ in pairs[:_ROWS_TO_TELL_LAYOUT])
        return sum(len(codec.encode_source(source).unknown) for source in sources)
