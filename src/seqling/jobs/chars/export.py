"""A chars model as an export."""

from collections.abc import Mapping

from seqling.jobs.chars.model import CharsModel
from seqling.jobs.common.language.export import LanguageExporter
from seqling.options import Given
from seqling.reading.inputs import Inputs


class CharsExporter(LanguageExporter):
    def __init__(self, model: CharsModel, check: Inputs | None, given: Given) -> None:
        super().__init__(model, check, given)
        self.model = model

    def facts(self) -> Mapping[str, object]:
        reading = {**self.model.text.as_options(), "either_case": self.model.either_case}
        return {**reading, **super().facts()}

    def not_carried(self) -> list[str]:
        copies = "The filter that leaves out copies of training items."
        return super().not_carried() + [copies] * self.model.text.has_items
