"""Checks a chars model on held-out items, or on a held-out stretch of running text."""

from collections.abc import Sequence

from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.chars.data import CharsData
from seqling.jobs.chars.generation import show_samples
from seqling.jobs.chars.runtime import CharsRuntime
from seqling.results import Figures

# A check reads running text in chunks side by side, which is several times faster than in one row.
_CHUNK_LENGTH = 1000
_UNCHUNKED_COST = 4


class CharsDev(DevSet[CharsRuntime]):
    """The dev set of a chars run."""

    def __init__(self, data: CharsData, check_work: float, report_work: float) -> None:
        if data.text.has_items:
            self._sample_items(data, check_work, report_work)
        else:
            self._cut_running_text(data.dev, check_work, report_work)

    def _sample_items(self, data: CharsData, check_work: float, report_work: float) -> None:
        checked_tokens = max(15_000, 150 * check_work)
        reported_tokens = max(60_000, 600 * report_work)
        items_per_token = len(data.targets) / data.tokens
        self.checked = sample(data.dev, int(checked_tokens * items_per_token))
        self.reported = sample(data.dev, int(reported_tokens * items_per_token))
        self.closing_cost = len(self.reported) / len(self.checked)

    def _cut_running_text(self, texts: list[str], check_work: float, report_work: float) -> None:
        checked_length = int(max(5000, 60 * check_work))
        checked_text = "\n".join(texts)[:checked_length]
        self.checked = [
            checked_text[start : start + _CHUNK_LENGTH]
            for start in range(0, len(checked_text), _CHUNK_LENGTH)
        ]
        reported_length = int(max(10_000, 120 * report_work))
        length_per_text = max(reported_length // len(texts), 100)
        self.reported = [text[:length_per_text] for text in texts]
        self.closing_cost = _UNCHUNKED_COST * sum(map(len, self.reported)) / len(checked_text)

    def check(self, runtime: CharsRuntime) -> DevCheck:
        """Return the loss, and a few samples of what the model writes."""
        samples = show_samples(runtime, item_count=3, text_count=1, length=60, allow_copies=True)
        return DevCheck(runtime.measure(self.checked)["loss"], samples=samples)

    def measure(self, runtime: CharsRuntime, examples: Sequence[str]) -> Figures:
        """Return the loss, the perplexity and the bits a character of these examples."""
        return runtime.measure(examples)
