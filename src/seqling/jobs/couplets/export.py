"""Exports a couplets model. js/src/schema.js declares the keys that are written here."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from seqling.errors import DataError
from seqling.exporting.check import BestAnswer, best_answers, differences, random_sources
from seqling.exporting.exporter import Program
from seqling.ids import END, RESERVED, UNKNOWN
from seqling.jobs.base.seq2seq.export import Seq2SeqExporter
from seqling.jobs.couplets.characters import character_table
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.pipeline import LOOKS_LIKE_LOWER, LOOKS_LIKE_UPPER
from seqling.jobs.couplets.rules import ConstraintNodes, FormRules
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.search import add_constrained_search
from seqling.jobs.couplets.text import FULL_WIDTH, FUNCTION_WORDS, is_punctuation, unspaced
from seqling.jobs.couplets.tones import OBLIQUE, add_reader, add_reading, codes_of, system_index
from seqling.results import Figures
from seqling.runtime.beam import SearchNodes, add_search
from seqling.runtime.graph import Graph, ints

UNKNOWN_PUNCTUATION = -1  # The id that a caller gives for a mark outside the vocabulary.
_PAST_UNICODE = 0x110000


class CoupletsExporter(Seq2SeqExporter[CoupletsRuntime, CoupletSearch]):
    """Builds and checks the export of a couplets model."""

    def add_search(self, g: Graph) -> SearchNodes:
        """Add the beam search, which works out the constraints from the caller's ids."""
        rules = _RulesFromIds(self.runtime, self.options.tones)
        return add_search(g, self.contents, rules, self.beam_size, math.inf)

    def public_metadata(self) -> Mapping[str, object]:
        """Return what any caller needs to turn a line into ids."""
        return {**super().public_metadata(), "replacements": FULL_WIDTH}

    def programs(self) -> dict[str, Program]:
        """Return the graphs that score a couplet, read a line's tones, and search for answers."""
        script = self.runtime.script
        return super().programs() | {
            "read": add_reader,
            "write": lambda g: add_constrained_search(g, self.contents, self.codec, script),
        }

    def javascript_metadata(self) -> Mapping[str, object]:
        """Return what JavaScript needs to convert scripts, check a pattern and word its remarks."""
        table = character_table()
        return {
            **super().javascript_metadata(),
            # A package that knows only version 1 would answer without the lexicon.
            **({"version": 2} if self.lexicon else {}),
            "script": self.runtime.script.native,
            "tones": self.options.tones,
            "function_words": FUNCTION_WORDS,
            "misplaced": [LOOKS_LIKE_LOWER, LOOKS_LIKE_UPPER],
            "only_simplified": table["only_simplified"],
            "only_traditional": table["only_traditional"],
            "to_simplified": table["to_simplified"],
            "to_traditional": table["to_traditional"],
        }

    def compare(self, graph: bytes) -> Figures:
        """Compare best answers on the caller's upper lines, or else on random ones."""
        lines = [unspaced(line) for line in self.references or self._random_lines()]
        compared_lines, from_model = [], []
        for line in lines:
            if best := self._comparable_answer(line):
                compared_lines.append(line)
                from_model.append(best)
        if not compared_lines:
            raise DataError(
                "No line could be compared, so the export is not written. Give --check FILE, with "
                "short couplets that the model can answer and that have no unknown characters."
            )
        sources = [couplet_ids(self.runtime, line) for line in compared_lines]
        figures = differences(from_model, best_answers(graph, sources))
        return figures | {"not_comparable": len(lines) - len(compared_lines)}

    def _random_lines(self) -> list[str]:
        vocabulary = self.codec.source
        return [
            "".join(vocabulary[token] for token in ids) for ids in random_sources(len(vocabulary))
        ]

    def _comparable_answer(self, line: str) -> BestAnswer | None:
        """Return the model's best answer, or None if it has none or the export's may differ."""
        known = self.codec.source.ids
        # A graph that is given only ids cannot read an unknown character's tone.
        if not all(character in known or is_punctuation(character) for character in line):
            return None
        # Nor does it convert between scripts.
        constraints = replace(self.runtime.constraints(line, self.options), is_foreign=False)
        [hypotheses] = self.runtime.searcher.search([constraints], self.beam_size, is_strict=False)
        if not hypotheses:
            return None
        best = hypotheses[0]
        return BestAnswer(tuple(best.ids), best.log_prob)


def couplet_ids(runtime: CoupletsRuntime, line: str) -> list[int]:
    """Return a line's ids as the export takes them.

    An unknown character gets an id of its own past the vocabulary, so that its repeats show.
    """
    vocabulary_size = len(runtime.codec.source)
    ids = []
    for character, token in zip(line, runtime.codec.encode_source(line).ids, strict=True):
        if token != UNKNOWN:
            ids.append(token)
        elif is_punctuation(character):
            ids.append(UNKNOWN_PUNCTUATION)
        else:
            ids.append(vocabulary_size + line.index(character))
    return ids


class _RulesFromIds(FormRules):
    """The rules for a caller who gives the ids of `couplet_ids`, and perhaps nothing else."""

    def __init__(self, runtime: CoupletsRuntime, system: str | None) -> None:
        super().__init__(runtime.codec, runtime.script)
        self._default_system = system_index(system)

    def constraints(self, g: Graph, source: str) -> ConstraintNodes:
        """Add optional inputs for a pattern, a ban and the tones, and read the line's tones."""
        encoder_ids, codes = self._ids_and_codes(g, source)
        nothing = np.zeros((1, 1), np.int64)
        pattern = g.optional_input("pattern", nothing, (None, None))
        ban = g.optional_input("ban", nothing, (None, None))
        # Two numbers: the index of the system of tones, and 1 for strict tones.
        tones = g.optional_input("tones", ints(self._default_system, 0), (2,))

        # Pad or cut the pattern to the length of the source.
        length = g.slice(g.op("Shape", source), 1, axis=0)
        pattern = g.op("Pad", pattern, g.concat(ints(0, 0, 0), length))
        pattern = g.op("Slice", pattern, ints(0), length, ints(1))
        zeros = g.filled(0, g.slice(source, 0, 1))  # [B, 1]: adding it repeats one row B times.
        reading = add_reading(g, codes, hints=0.0, system=g.gather(tones, 0), ending=float(OBLIQUE))
        return ConstraintNodes(
            source=encoder_ids,
            codes=codes,
            wanted=reading.wanted,
            system=reading.system,
            fixed=g.op("Add", pattern, zeros),
            banned=g.op("Add", ban, zeros),
            is_strict=g.op("Greater", g.gather(tones, 1), 0),
        )

    def _ids_and_codes(self, g: Graph, source: str) -> tuple[str, str]:
        """Return `source` with UNKNOWN for each id outside the vocabulary, and its `codes_of`."""
        vocabulary = self.codec.source
        is_unknown_mark = g.op("Less", source, END)
        is_unknown_character = g.op("GreaterOrEqual", source, len(vocabulary))
        ids = g.op("Where", g.op("Or", is_unknown_mark, is_unknown_character), UNKNOWN, source)
        code_by_id = ints(*range(RESERVED), *codes_of("".join(vocabulary.symbols)))
        codes = g.gather(code_by_id, ids)
        # An unknown character gets a code that no real one has, and so has no tone.
        codes = g.op("Where", is_unknown_character, g.op("Add", source, _PAST_UNICODE), codes)
        codes = g.op("Where", is_unknown_mark, 0, codes)
        return ids, codes
