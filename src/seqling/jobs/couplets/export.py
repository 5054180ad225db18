"""A couplets model as an export."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from seqling.errors import DataError
from seqling.exporting.check import BestAnswer, best_answers, differences, random_sources
from seqling.exporting.exporter import Program
from seqling.ids import END, RESERVED, UNKNOWN
from seqling.jobs.base.seq2seq.export import Seq2SeqExporter
from seqling.jobs.couplets import characters
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.pipeline import MISPLACED
from seqling.jobs.couplets.rules import DemandNodes, FormRules
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.text import FULL_WIDTH, FUNCTION_WORDS, is_punctuation, unspaced
from seqling.jobs.couplets.tones import OBLIQUE, add_reader, add_reading, codes_of
from seqling.jobs.couplets.writer import add_writing
from seqling.results import Figures
from seqling.runtime.beam import SearchNodes, add_search
from seqling.runtime.graph import Graph, ints

UNKNOWN_PUNCTUATION = -1
_PAST_UNICODE = 0x110000


class CoupletsExporter(Seq2SeqExporter[CoupletsRuntime, CoupletSearch]):
    def add_search(self, g: Graph) -> SearchNodes:
        rules = _PlainRules(self.runtime, self.options.tones)
        return add_search(g, self.contents, rules, self.beam_size, math.inf)

    def public_metadata(self) -> Mapping[str, object]:
        return {**super().public_metadata(), "replacements": FULL_WIDTH}

    def programs(self) -> dict[str, Program]:
        return super().programs() | {
            "read": add_reader,
            "write": lambda g: add_writing(g, self.contents, self.codec, self.runtime.script),
        }

    def javascript_metadata(self) -> Mapping[str, object]:
        table = characters.table()
        return {
            **super().javascript_metadata(),
            "script": self.runtime.script.own,
            "tones": self.options.tones,
            "function_words": FUNCTION_WORDS,
            "misplaced": MISPLACED,
            "only_simplified": table["only_simplified"],
            "only_traditional": table["only_traditional"],
            "to_simplified": table["to_simplified"],
            "to_traditional": table["to_traditional"],
        }

    def compare(self, graph: bytes) -> Figures:
        """A graph that is given only ids cannot read an unknown character's tone."""
        runtime, source, texts = self.runtime, self.codec.source, list(self.references)
        texts = texts or [
            "".join(map(source.__getitem__, ids)) for ids in random_sources(len(source))
        ]
        lines, ours = [], []
        for line in map(unspaced, texts):
            if all(own in source.ids or is_punctuation(own) for own in line):
                asked = replace(runtime.demands(line, self.options), is_foreign=False)
                for best in runtime.writer.search([asked], self.beam_size, False)[0][:1]:
                    lines.append(line)
                    ours.append(BestAnswer(tuple(best.ids), best.log_prob))
        if not lines:
            raise DataError(
                "No line could be compared, so the export is not written. Give --check FILE, with "
                "short couplets that the model can answer and that have no unknown characters."
            )
        theirs = best_answers(graph, [couplet_ids(runtime, line) for line in lines])
        return differences(ours, theirs) | {"not_comparable": len(texts) - len(lines)}


def couplet_ids(runtime: CoupletsRuntime, line: str) -> list[int]:
    """An unknown character gets an id of its own past the vocabulary, so that repeats show."""
    ids, size = runtime.codec.encode_source(line).ids, len(runtime.codec.source)
    return [
        token
        if token != UNKNOWN
        else UNKNOWN_PUNCTUATION
        if is_punctuation(c)
        else size + line.index(c)
        for c, token in zip(line, ids, strict=True)
    ]


class _PlainRules(FormRules):
    """For a caller who gives ids, and perhaps nothing else."""

    def __init__(self, runtime: CoupletsRuntime, system: str | None) -> None:
        super().__init__(runtime.codec, runtime.script)
        self._system = characters.SYSTEMS.index(system) if system else -1

    def demands(self, g: Graph, given: str) -> DemandNodes:
        size, none = len(self.codec.source), np.zeros((1, 1), np.int64)
        is_mark, is_new = g.op("Less", given, END), g.op("GreaterOrEqual", given, size)
        source = g.op("Where", g.op("Or", is_mark, is_new), UNKNOWN, given)
        known = g.gather(
            ints(*range(RESERVED), *codes_of("".join(self.codec.source.symbols))), source
        )
        codes = g.op("Where", is_new, g.op("Add", given, _PAST_UNICODE), known)
        codes = g.op("Where", is_mark, 0, codes)

        pattern, ban = (g.optional_input(name, none, (None, None)) for name in ("pattern", "ban"))
        tones = g.optional_input("tones", ints(self._system, 0), (2,))
        length = g.slice(g.op("Shape", given), 1, axis=0)
        pattern = g.op("Pad", pattern, g.concat(ints(0, 0, 0), length))
        pattern = g.op("Slice", pattern, ints(0), length, ints(1))
        rows = g.filled(0, g.slice(given, 0, 1))
        read = add_reading(g, codes, 0.0, g.gather(tones, 0), float(OBLIQUE))
        fixed, banned = (g.op("Add", own, rows) for own in (pattern, ban))
        is_strict = g.op("Greater", g.gather(tones, 1), 0)
        return DemandNodes(source, codes, read.wanted, read.system, fixed, banned, is_strict)
