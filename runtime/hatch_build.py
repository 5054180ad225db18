"""Adds seqling's source, which lies outside this folder, to the builds of seqling-runtime."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Each folder of the repository, and its place in a wheel.
_SOURCES = {"src/seqling": "seqling", "js/src": "seqling/exporting/library"}


class SharedSource(BuildHookInterface[Any]):
    """Takes the source from the clone, or from the source distribution that is being built."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """List the folders to include."""
        root = Path(self.root)
        is_source_distribution = (root / "PKG-INFO").exists()
        repository = root if is_source_distribution else root.parent
        for folder, place_in_wheel in _SOURCES.items():
            destination = place_in_wheel if self.target_name == "wheel" else folder
            build_data["force_include"][str(repository / folder)] = destination
