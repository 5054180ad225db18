"""Connects the pairs job to the rest of seqling."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.pairs.options import OPTIONS

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.base.options import AnyCallOptions
    from seqling.jobs.pairs.model import PairsModel
    from seqling.jobs.pairs.predict.runtime import PairsRuntime
    from seqling.reading.inputs import Inputs
    from seqling.reporting.findings import Findings


class PairsJob(Job["PairsRuntime"]):
    """The pairs job, which learns to turn one sequence into another."""

    options = OPTIONS
    summary = "turn one sequence into another, such as a word into its sounds"
    data_help = (
        "the examples to learn from, one a line: a source (the input), a tab and its target (the "
        "right answer); CSV, Excel, JSON Lines and pronunciation dictionaries work too"
    )
    example = "seqling train pairs lexicon.tsv -o fr.seqling --time 60s"

    def model_class(self) -> type["PairsModel"]:
        """Return the class that users call."""
        from seqling.jobs.pairs.model import PairsModel

        return PairsModel

    def training(self) -> Training[Any]:
        """Return the functions that prepare a run."""
        from seqling.jobs.pairs.train import data, defaults, dev, format1

        return Training(data.prepare, defaults.choose, dev.PairsDev, {1: format1.prepare})

    def exporter(
        self, runtime: "PairsRuntime", check: "Inputs | None", options: "AnyCallOptions"
    ) -> "Exporter":
        """Return the object that builds and checks an ONNX export."""
        from seqling.jobs.pairs.export import PairsExporter

        return PairsExporter(runtime, check, options)

    def findings(
        self, runtime: "PairsRuntime", test: "Inputs | None", options: "AnyCallOptions"
    ) -> "Findings":
        """Return what a report shows."""
        from seqling.jobs.pairs.evaluate.report import findings

        return findings(runtime, test, options)
