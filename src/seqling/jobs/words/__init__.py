"""The words job: suggest, complete, generate and score, from an LSTM mixed with an n-gram."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.words.options import WordOptions, WordSampling
from seqling.options import FileOptions, Given, PrefixOptions
from seqling.reading.inputs import Inputs

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.words.model import WordsModel
    from seqling.reporting.findings import Findings


class Words(Job["WordsModel"]):
    name = "words"
    network, files, own, answering = PrefixOptions, FileOptions, WordOptions, WordSampling

    def model_class(self) -> type["WordsModel"]:
        from seqling.jobs.words.model import WordsModel

        return WordsModel

    def training(self) -> Training[Any]:
        from seqling.jobs.words.train import data, defaults, dev

        return Training(data.prepare, defaults.choose, dev.WordsDev)

    def exporter(self, model: "WordsModel", check: Inputs | None, given: Given) -> "Exporter":
        from seqling.jobs.words.export import WordsExporter

        return WordsExporter(model, check, given)

    def findings(self, model: "WordsModel", test: Inputs | None, given: Given) -> "Findings":
        from seqling.jobs.words.evaluate.report import findings

        return findings(model, test, given)


JOB = Words()
