"""Exports a chars model. js/src/schema.js declares the keys that are written here."""

import base64
from collections.abc import Mapping

import numpy as np

from seqling.jobs.base.language.export import LanguageExporter
from seqling.jobs.chars import generation
from seqling.jobs.chars.runtime import CharsRuntime


class CharsExporter(LanguageExporter[CharsRuntime]):
    """Builds and checks the export of a chars model."""

    def public_metadata(self) -> Mapping[str, object]:
        """Return how text is read and turned into ids, and the state inputs."""
        return {
            **self.runtime.text.fixed_options(),
            "either_case": self.runtime.either_case,
            **super().public_metadata(),
        }

    def javascript_metadata(self) -> Mapping[str, object]:
        """Return what JavaScript needs to sample as `generation.py` does."""
        # Half of each hash is enough to tell a copy from a new item.
        item_hashes = self.contents.tables.get("items", np.zeros(0)).astype("<u4").tobytes()
        return {
            **super().javascript_metadata(),
            "longest_item": self.runtime.text.longest_item,
            "items": base64.b64encode(item_hashes).decode(),
            "model": {
                "DEFAULT_LENGTH": generation.DEFAULT_LENGTH,
                "MOST_MISSES_IN_A_ROW": generation.MAX_REJECTIONS,
            },
        }
