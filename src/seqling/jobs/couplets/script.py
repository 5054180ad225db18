"""Converts lines between traditional and simplified characters, for a model of one script."""

import numpy as np

from seqling.ids import END, RESERVED, UNKNOWN, Bools, Ids
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.couplets.characters import SIMPLIFIED, convert_script, script_of
from seqling.jobs.couplets.text import is_punctuation
from seqling.jobs.couplets.tones import padded_matrix

_DECIDING_CHARACTERS = 300  # This many of a model's commonest characters decide its script.


class ScriptConverter:
    """Converts between the script that the model writes (native) and the other one (foreign)."""

    def __init__(self, codec: PairCodec) -> None:
        self._target_symbols = codec.target.symbols
        self._known = codec.source.ids.keys() | codec.target.ids.keys()
        commonest = "".join(codec.target.symbols[:_DECIDING_CHARACTERS])
        self.native = script_of(commonest) or SIMPLIFIED

    def is_foreign(self, text: str) -> bool:
        """Return whether a text has more signs of the foreign script than of the model's."""
        return script_of(text) == -self.native

    def to_known(self, line: str, is_foreign: bool) -> str:
        """Return a line in characters that the model knows, as far as converting helps.

        A line in the model's script changes only where the model does not know it.
        """
        if not is_foreign and self._known.issuperset(line):
            return line
        characters = []
        for typed, native in zip(line, convert_script(line, self.native), strict=True):
            needs_converting = is_foreign or typed not in self._known
            characters.append(native if needs_converting and native in self._known else typed)
        return "".join(characters)

    def to_foreign(self, line: str) -> str:
        """Return a line in the foreign script."""
        return convert_script(line, -self.native)

    def writable_ids(self) -> Bools:
        """Return whether the search may choose each target id, [V].

        It may not choose punctuation, or a stray foreign character whose native form is known.
        """
        is_writable = [
            not is_punctuation(symbol) and self.to_known(symbol, self.is_foreign(symbol)) == symbol
            for symbol in self._target_symbols
        ]
        return np.array([False] * RESERVED + is_writable)

    def variant_ids(self) -> Ids:
        """Return for each target id all ids of the same simplified form, padded by END, [V, W]."""
        # The spaces keep neighbours in the vocabulary from being converted as a phrase.
        simplified_forms = convert_script(" ".join(self._target_symbols), SIMPLIFIED)[::2]
        ids_by_form: dict[str, list[int]] = {}
        for token, form in enumerate(simplified_forms, RESERVED):
            ids_by_form.setdefault(form, []).append(token)
        rows = [[END], [UNKNOWN], *(ids_by_form[form] for form in simplified_forms)]
        return padded_matrix(rows, max(map(len, rows)))
