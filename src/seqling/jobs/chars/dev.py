"""Checks on held-out items, or on a held-out stretch of running text."""

from collections.abc import Sequence

from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.chars.data import CharsData
from seqling.jobs.chars.generation import show_samples
from seqling.jobs.chars.runtime import CharsRuntime
from seqling.results import Figures

_CHECKED_PIECE = 1000


class CharsDev(DevSet[CharsRuntime]):
    def __init__(self, data: CharsData, check_work: float, report_work: float) -> None:
        if data.text.has_items:
            rows_a_token = len(data.targets) / data.tokens
            self.checked = sample(data.dev, int(max(15_000, 150 * check_work) * rows_a_token))
            self.reported = sample(data.dev, int(max(60_000, 600 * report_work) * rows_a_token))
            self.closing_cost = len(self.reported) / len(self.checked)
            return
        each = max(int(max(10_000, 120 * report_work)) // len(data.dev), 100)
        self.reported = [text[:each] for text in data.dev]
        # Pieces can be read side by side, which is several times faster than one long row.
        whole = "\n".join(data.dev)[: int(max(5000, 60 * check_work))]
        self.checked = [
            whole[at : at + _CHECKED_PIECE] for at in range(0, len(whole), _CHECKED_PIECE)
        ]
        self.closing_cost = 4 * sum(map(len, self.reported)) / len(whole)

    def check(self, runtime: CharsRuntime) -> DevCheck:
        samples = show_samples(runtime, items=3, texts=1, length=60, allow_copies=True)
        return DevCheck(runtime.measure(self.checked)["loss"], samples=samples)

    def measure(self, runtime: CharsRuntime, examples: Sequence[str]) -> Figures:
        return runtime.measure(examples)
