"""Builds a job's ONNX file, checks it against the model, and only then writes it."""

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
_PUBLIC_METADATA_VERSION = 1
_JAVASCRIPT_METADATA_VERSION = 1
_MAX_SCORE_CHANGE = 1e-3
# Two answers can be so close that rounding decides between them, but only seldom.
_MAX_PERCENT_CHANGED = 1.0
Program = Callable[[Graph], None]  # Adds the nodes of a further graph.


class Exporter(ABC):
    """Builds the ONNX file of one model. Each job's subclass supplies the graph and metadata."""

    contents: Contents
    has_examples = False  # Whether `compare` uses the caller's examples, or made-up inputs.

    @abstractmethod
    def add_nodes(self, g: Graph) -> None:
        """Add the main graph, which is the one that a bare ONNX Runtime runs."""

    @abstractmethod
    def public_metadata(self) -> Mapping[str, object]:
        """Return what any caller of the graph needs to turn text into ids and back."""

    def programs(self) -> dict[str, Program]:
        """Return further graphs by name, which the JavaScript package joins to the main weights."""
        return {}

    @abstractmethod
    def javascript_metadata(self) -> Mapping[str, object]:
        """Return the tables that only the JavaScript package reads. See js/src/schema.js."""

    def not_carried(self) -> list[str]:
        """Return a sentence on each thing that the model does and the JavaScript package cannot."""
        return []

    @abstractmethod
    def compare(self, graph: bytes) -> Figures:
        """Run an export beside the model, and return at least the figures of `differences`."""

    def build(self, int8: bool = False) -> bytes:
        """Return the bytes of the ONNX file, with its metadata."""
        graph = Graph(int8)
        self.add_nodes(graph)
        public = {
            "version": _PUBLIC_METADATA_VERSION,
            "job": self.contents.job,
            "target_symbols": symbols_by_id(self.contents.target_symbols),
            **self.public_metadata(),
            "not_carried": self.not_carried(),
        }
        programs = {
            name: _encoded_program(program, graph) for name, program in self.programs().items()
        }
        javascript = {
            "version": _JAVASCRIPT_METADATA_VERSION,
            **self.javascript_metadata(),
            "programs": programs,
        }
        # Some callers take the file's last bytes for the public metadata, so that stays last.
        metadata = {
            "seqling.library": json.dumps(javascript, ensure_ascii=False, separators=(",", ":")),
            "seqling": json.dumps(public, ensure_ascii=False, separators=(",", ":")),
        }
        return graph.serialized(metadata)


def _encoded_program(program: Program, main_graph: Graph) -> str:
    """Return a program's graph in base64, without the weights that the main graph holds."""
    graph = main_graph.sibling()
    program(graph)
    return base64.b64encode(graph.serialized(beside=main_graph)).decode()


def write_export(exporter: Exporter, path: Path, int8: bool) -> dict[str, Any]:
    """Write a checked export, and return its figures. Only an earlier export may be replaced."""
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file in it, or add --page.")
    storage.check_destination(
        path, "an ONNX export", lambda first_bytes: first_bytes.startswith(OPENING)
    )
    content, figures = checked_export(exporter, int8)
    storage.write_atomically(path, content)
    return figures


def checked_export(exporter: Exporter, int8: bool) -> tuple[bytes, dict[str, Any]]:
    """Return an export's bytes, and figures on how its answers differ from the model's.

    The float32 export must answer as the model does. An int8 one is then only measured.
    """
    content = exporter.build()
    comparison = exporter.compare(content)
    agrees_with_model = (
        comparison["answers_changed"] <= _MAX_PERCENT_CHANGED
        and comparison["largest_score_change"] <= _MAX_SCORE_CHANGE
    )
    if not agrees_with_model:
        raise ModelError(
            f"The export does not answer as the model does ({comparison}), so it is not written. "
            "Please report this fault."
        )
    if int8:
        full_size = len(content)
        content = exporter.build(int8=True)
        comparison = exporter.compare(content)
        comparison["share_of_full_size"] = 100 * len(content) / full_size

    not_carried = exporter.not_carried()
    for sentence in not_carried:
        log.warning("Not in the export. %s", sentence)
    figures = {
        "bytes": len(content),
        "checked_on": "your examples" if exporter.has_examples else "made-up inputs",
        **comparison,
        "not_carried": not_carried,
    }
    return content, figures
