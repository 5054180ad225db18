"""A chars model as an export."""

import base64
from collections.abc import Mapping

import numpy as np

from seqling.jobs.base.language.export import LanguageExporter
from seqling.jobs.chars import model as writing
from seqling.jobs.chars.model import CharsModel
from seqling.options import Given
from seqling.reading.inputs import Inputs


class CharsExporter(LanguageExporter):
    def __init__(self, model: CharsModel, check: Inputs | None, given: Given) -> None:
        super().__init__(model, check, given)
        self.model = model

    def facts(self) -> Mapping[str, object]:
        reading = {**self.model.text.as_options(), "either_case": self.model.either_case}
        return {**reading, **super().facts()}

    def library(self) -> Mapping[str, object]:
        # Half of each hash is enough to tell a copy from a new item.
        items = self.contents.tables.get("items", np.zeros(0)).astype("<u4").tobytes()
        return {
            **super().library(),
            "longest_item": self.model.text.longest_item,
            "items": base64.b64encode(items).decode(),
            "model": {
                "DEFAULT_LENGTH": writing.DEFAULT_LENGTH,
                "MOST_MISSES_IN_A_ROW": writing.MOST_MISSES_IN_A_ROW,
            },
        }
