"""The pairs job: a source -> its likeliest targets."""

from typing import TYPE_CHECKING, Any, ClassVar

from seqling.jobs.base.job import Job, Training
from seqling.jobs.pairs.options import LexiconOptions, PairOptions, PairSearch
from seqling.options import EncoderOptions, Given, TableOptions
from seqling.reading.inputs import Inputs

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.pairs.model import PairsModel
    from seqling.reporting.findings import Findings


class Pairs(Job["PairsModel"]):
    name = "pairs"
    network, files, own, answering = EncoderOptions, TableOptions, PairOptions, PairSearch
    commands: ClassVar = {"lexicon": LexiconOptions}

    def model_class(self) -> type["PairsModel"]:
        from seqling.jobs.pairs.model import PairsModel

        return PairsModel

    def training(self) -> Training[Any]:
        from seqling.jobs.pairs.train import data, defaults, dev

        return Training(data.prepare, defaults.choose, dev.PairsDev)

    def exporter(self, model: "PairsModel", check: Inputs | None, given: Given) -> "Exporter":
        from seqling.jobs.pairs.export import PairsExporter

        return PairsExporter(model, check, given)

    def findings(self, model: "PairsModel", test: Inputs | None, given: Given) -> "Findings":
        from seqling.jobs.pairs.evaluate.report import findings

        return findings(model, test, given)


JOB = Pairs()
