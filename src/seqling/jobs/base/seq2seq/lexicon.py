"""Holds fixed answers, which a model gives in place of the network's."""

from typing import Any

from seqling import limits
from seqling.errors import DataError
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.base.seq2seq.text import References, group_targets
from seqling.options import TableOptions
from seqling.reading.columns import TrainedColumns
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import Pair

_ROWS_TO_TELL_LAYOUT = 100


class Lexicon:
    """Sources and their answers. Spellings that the model reads alike share an entry."""

    def __init__(self, codec: PairCodec, entries: References) -> None:
        self._codec = codec
        self.entries = entries  # By source, as a model file holds them.
        self.by_key = {self.key(source): targets for source, targets in entries.items()}

    def key(self, source: str) -> str:
        """Return the form in which a source is looked up."""
        codec = self._codec
        key = codec.text.normalize(codec.normalize_source(source)).replace("’", "'")
        return key.casefold() if codec.ignores_case else key

    def targets(self, source: str) -> list[str]:
        """Return the answers that are listed for this source, if any."""
        return self.by_key.get(self.key(source), [])

    def __contains__(self, source: object) -> bool:
        if not isinstance(source, str) or len(source) > limits.PAIR_CHARACTERS:
            return False
        return self.key(source) in self.by_key

    def __bool__(self) -> bool:
        return bool(self.entries)

    def without(self, sources: References) -> "Lexicon":
        """Return a lexicon that lacks the entries for these sources."""
        if not self:
            return self
        keys = set(map(self.key, sources))
        kept = {
            source: targets
            for source, targets in self.entries.items()
            if self.key(source) not in keys
        }
        return Lexicon(self._codec, kept)

    def updated(self, data: Any) -> "Lexicon":
        """Return a lexicon that also has the pairs in `data`. They replace earlier answers."""
        if data is None:
            return self
        first_spellings: dict[str, str] = {}
        added = group_targets(
            (first_spellings.setdefault(self.key(source), source), target)
            for source, target in self._read(data)
        )
        return Lexicon(self._codec, self.without(added).entries | added)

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
