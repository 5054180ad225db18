"""What every model has, and how bulk work is cut into batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, overload

from seqling import modelfile, storage
from seqling.errors import DataError, ModelError
from seqling.machine import usable_cores
from seqling.options import declared_for
from seqling.reading.lines import FilePath
from seqling.results import Score

Result = TypeVar("Result")
_MOST_THREADS = 4
_LONG_TABLES = ("spellings", "subwords")


class Model(ABC):
    commands: str  # What the job offers, for the message about what it does not.

    def __init__(self, contents: modelfile.Contents) -> None:
        self.contents = contents
        # The figures of the run that made the model. `train` adds the timings.
        self.training = dict(contents.training)

    @property
    def job(self) -> str:
        return self.contents.job

    def save(self, path: FilePath) -> None:
        storage.check_destination(Path(path))
        modelfile.write(Path(path), self.contents)

    def info(self) -> dict[str, Any]:
        contents, layout = self.contents, self.contents.layout
        applicable = declared_for(self.job, type(contents.network))
        sizes = {"source": len(contents.source_symbols), "target": len(contents.target_symbols)}
        return {
            "job": self.job,
            "format": storage.FORMAT_VERSION,
            "weights": layout.weight_count() * len(contents.members),
            "vocabulary": {side: size for side, size in sizes.items() if size},
            "network": {k: v for k, v in asdict(contents.network).items() if k in applicable},
            "text": {k: v for k, v in contents.text.items() if k not in _LONG_TABLES},
            "training": contents.training,
        }

    @overload
    def score(self, text: str | tuple[str, str]) -> Score: ...
    @overload
    def score(self, text: list[str] | list[tuple[str, str]]) -> list[Score]: ...
    def score(self, text: Any) -> Any:
        """Give a text's log-probability. A pair is `source TAB target`, or a tuple."""
        if isinstance(text, str) or (isinstance(text, tuple) and self.contents.source_symbols):
            return self.score_all(strings([text if isinstance(text, str) else "\t".join(text)]))[0]
        return self.score_all(
            strings("\t".join(t) if isinstance(t, tuple | list) else t for t in text)
        )

    @abstractmethod
    def score_all(self, texts: Sequence[str]) -> list[Score]: ...

    @abstractmethod
    def evaluate(self, data: Any, **options: Any) -> dict[str, Any]:
        """Measure the model on held-out data, given in any form that `train` takes."""

    def predict(self, text: Any, **options: Any) -> Any:
        raise self.cannot("predict")

    def suggest(self, text: str, n: int = 3, **options: Any) -> Any:
        raise self.cannot("suggest")

    def generate(self, prompt: str = "", **options: Any) -> Any:
        raise self.cannot("generate")

    def cannot(self, command: str) -> ModelError:
        return ModelError(f"A {self.job} model has no `{command}`. Use {self.commands}.")


def strings(texts: Iterable[Any]) -> list[str]:
    texts = list(texts)
    for text in texts:
        if not isinstance(text, str):
            raise DataError(f"An input is {text!r:.60}. Give a string, or a list of strings.")
    return texts


def in_batches(
    work: Callable[[list[int]], Sequence[Result]], lengths: Sequence[int], most_tokens: int
) -> list[Result]:
    """Call `work` on lists of indices of like length, and return the results in input order."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > most_tokens:
            batches.append([])
        batches[-1].append(index)
    if len(batches) > 1:
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
            done = list(pool.map(work, batches))
    else:
        done = [work(batch) for batch in batches]
    found = {
        i: result
        for pair in zip(batches, done, strict=True)
        for i, result in zip(*pair, strict=True)
    }
    return [found[index] for index in range(len(lengths))]
