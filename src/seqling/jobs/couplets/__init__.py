"""The couplets job: an upper line -> lower lines in form."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.couplets.options import CoupletSearch
from seqling.options import EncoderOptions, Given, TableOptions, TextOptions
from seqling.reading.inputs import Inputs

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.couplets.model import CoupletsModel
    from seqling.reporting.findings import Findings


class Couplets(Job["CoupletsModel"]):
    name = "couplets"
    network, files, own, answering = EncoderOptions, TableOptions, TextOptions, CoupletSearch

    def model_class(self) -> type["CoupletsModel"]:
        from seqling.jobs.couplets.model import CoupletsModel

        return CoupletsModel

    def training(self) -> Training[Any]:
        from seqling.jobs.couplets import data, defaults, dev

        return Training(data.prepare, defaults.choose, dev.CoupletsDev)

    def exporter(self, model: "CoupletsModel", check: Inputs | None, given: Given) -> "Exporter":
        from seqling.jobs.couplets.export import CoupletsExporter

        return CoupletsExporter(model, check, given)

    def findings(self, model: "CoupletsModel", test: Inputs | None, given: Given) -> "Findings":
        from seqling.jobs.couplets.report import findings

        return findings(model, test, given)


JOB = Couplets()
