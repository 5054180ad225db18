"""Traditional and simplified lines, for a model that knows one script."""

import numpy as np

from seqling.ids import END, RESERVED, UNKNOWN, Bools, Ids
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.couplets.characters import SIMPLIFIED, converted, script_of
from seqling.jobs.couplets.text import is_punctuation
from seqling.jobs.couplets.tones import padded_matrix

_COMMONEST = 300


class Script:
    def __init__(self, codec: PairCodec) -> None:
        self._target, self._known = codec.target, codec.source.ids.keys() | codec.target.ids.keys()
        self.own = script_of("".join(codec.target.symbols[:_COMMONEST])) or SIMPLIFIED

    def is_foreign(self, text: str) -> bool:
        return script_of(text) == -self.own

    def as_known(self, line: str, is_foreign: bool) -> str:
        """A line in the model's own script changes only where the model does not know it."""
        if not is_foreign and self._known.issuperset(line):
            return line
        return "".join(
            new if new in self._known and (is_foreign or old not in self._known) else old
            for old, new in zip(line, converted(line, self.own), strict=True)
        )

    def writable(self) -> Bools:
        """Stray characters of the other script are not, if the model has their twins."""
        kept = (
            not is_punctuation(own) and self.as_known(own, self.is_foreign(own)) == own
            for own in self._target.symbols
        )
        return np.array([*[False] * RESERVED, *kept])

    def twins(self) -> Ids:
        """For each id [V, W], the ids of its one simplified character, padded by END."""
        groups: dict[str, list[int]] = {}
        plain = converted(" ".join(self._target.symbols), SIMPLIFIED)[::2]
        for token, own in enumerate(plain, RESERVED):
            groups.setdefault(own, []).append(token)
        rows = [[END], [UNKNOWN], *map(groups.__getitem__, plain)]
        return padded_matrix(rows, max(map(len, rows)))
