"""Build a job's graph, check it against the model, and only then write it."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqling.errors import ModelError
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents
from seqling.results import Figures
from seqling.runtime.graph import OPENING, Graph
from seqling.text.vocabulary import by_id

log = logging.getLogger(__name__)
_METADATA_VERSION = 1
_SCORE_TOLERANCE = 1e-3
# Two answers can be so close that rounding decides between them, but only seldom.
_CHANGED_BY_ROUNDING = 1.0


class Exporter(ABC):
    """What a job supplies."""

    contents: Contents
    has_examples = False  # Whether `compare` uses the caller's.

    @abstractmethod
    def add_nodes(self, g: Graph) -> None: ...

    @abstractmethod
    def facts(self) -> Mapping[str, object]:
        """What travels beside the graph: how text becomes ids and back."""

    @abstractmethod
    def not_carried(self) -> list[str]: ...

    @abstractmethod
    def compare(self, graph: bytes) -> Figures:
        """Run the graph beside the model, and give at least the figures of `differences`."""

    def build(self, int8: bool = False) -> bytes:
        self.add_nodes(g := Graph(int8))
        facts = {
            "version": _METADATA_VERSION,
            "job": self.contents.job,
            "target_symbols": by_id(self.contents.target_symbols),
            **self.facts(),
            "not_carried": self.not_carried(),
        }
        return g.serialized({"seqling": json.dumps(facts, ensure_ascii=False)})


def write_export(exporter: Exporter, path: Path, int8: bool) -> dict[str, Any]:
    storage.check_destination(path, "an ONNX export", lambda start: start.startswith(OPENING))
    content = exact = exporter.build()
    figures = exporter.compare(exact)
    if not (
        figures["answers_changed"] <= _CHANGED_BY_ROUNDING
        and figures["largest_score_change"] <= _SCORE_TOLERANCE
    ):
        raise ModelError(
            f"The export does not answer as the model does ({figures}), so it is not written. "
            "Please report this fault."
        )
    if int8:
        content = exporter.build(int8=True)
        figures = exporter.compare(content)
        figures["share_of_full_size"] = 100 * len(content) / len(exact)
    storage.write_atomically(path, content)
    for thing in (not_carried := exporter.not_carried()):
        log.warning("Not in the export. %s", thing)
    checked_on = "your examples" if exporter.has_examples else "made-up inputs"
    return {"bytes": len(content), "checked_on": checked_on, **figures, "not_carried": not_carried}
