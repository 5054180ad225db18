"""The chars job: generate and score running text, or whole items such as names."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.chars.options import CharOptions, CharSampling
from seqling.options import FileOptions, Given, StackOptions
from seqling.reading.inputs import Inputs

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.chars.model import CharsModel
    from seqling.reporting.findings import Findings


class Chars(Job["CharsModel"]):
    name = "chars"
    network, files, own, answering = StackOptions, FileOptions, CharOptions, CharSampling

    def model_class(self) -> type["CharsModel"]:
        from seqling.jobs.chars.model import CharsModel

        return CharsModel

    def training(self) -> Training[Any]:
        from seqling.jobs.chars import data, defaults, dev

        return Training(data.prepare, defaults.choose, dev.CharsDev)

    def exporter(self, model: "CharsModel", check: Inputs | None, given: Given) -> "Exporter":
        from seqling.jobs.chars.export import CharsExporter

        return CharsExporter(model, check, given)

    def findings(self, model: "CharsModel", test: Inputs | None, given: Given) -> "Findings":
        from seqling.jobs.chars.report import findings

        return findings(model, test, given)


JOB = Chars()
