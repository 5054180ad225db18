"""Build a job's graph, check it against the model, and only then write it."""

import base64
import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from seqling.errors import ModelError, OutputError
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents
from seqling.results import Figures
from seqling.runtime.graph import OPENING, Graph
from seqling.text.vocabulary import symbols_by_id

log = logging.getLogger(__name__)
_METADATA_VERSION = _LIBRARY_VERSION = 1
_SCORE_TOLERANCE = 1e-3
# Two answers can be so close that rounding decides between them, but only seldom.
_CHANGED_BY_ROUNDING = 1.0
Program = Callable[[Graph], None]


class Exporter(ABC):
    """What a job supplies."""

    contents: Contents
    has_examples = False  # Whether `compare` uses the caller's.

    @abstractmethod
    def add_nodes(self, g: Graph) -> None: ...

    @abstractmethod
    def public_metadata(self) -> Mapping[str, object]:
        """What travels beside the graph: how text becomes ids and back."""

    def programs(self) -> dict[str, Program]:
        """Graphs that seqling itself runs, for the JavaScript package to join to the weights."""
        return {}

    @abstractmethod
    def javascript_metadata(self) -> Mapping[str, object]:
        """The tables that only that package reads. js/src/schema.js declares them."""

    def not_carried(self) -> list[str]:
        """What even that package does otherwise."""
        return []

    @abstractmethod
    def compare(self, graph: bytes) -> Figures:
        """Run the graph beside the model, and give at least the figures of `differences`."""

    def build(self, int8: bool = False) -> bytes:
        self.add_nodes(g := Graph(int8))
        facts = {
            "version": _METADATA_VERSION,
            "job": self.contents.job,
            "target_symbols": symbols_by_id(self.contents.target_symbols),
            **self.public_metadata(),
            "not_carried": self.not_carried(),
        }
        programs = {}
        for name, add_nodes in self.programs().items():
            add_nodes(own := g.sibling())
            programs[name] = base64.b64encode(own.serialized(beside=g)).decode()
        library = {"version": _LIBRARY_VERSION, **self.javascript_metadata(), "programs": programs}
        # Some callers take the file's last bytes for the facts, so those stay last.
        both = {"seqling.library": library, "seqling": facts}
        return g.serialized({key: json.dumps(own, ensure_ascii=False) for key, own in both.items()})


def write_export(exporter: Exporter, path: Path, int8: bool) -> dict[str, Any]:
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file in it, or add --page.")
    storage.check_destination(path, "an ONNX export", lambda start: start.startswith(OPENING))
    content, figures = checked_export(exporter, int8)
    storage.write_atomically(path, content)
    return figures


def checked_export(exporter: Exporter, int8: bool) -> tuple[bytes, dict[str, Any]]:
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
    for thing in (not_carried := exporter.not_carried()):
        log.warning("Not in the export. %s", thing)
    checked_on = "your examples" if exporter.has_examples else "made-up inputs"
    facts = {"bytes": len(content), "checked_on": checked_on, **figures, "not_carried": not_carried}
    return content, facts
