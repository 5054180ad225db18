"""Connects the couplets job to the rest of seqling."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.couplets.options import OPTIONS

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.base.options import AnyCallOptions
    from seqling.jobs.couplets.model import CoupletsModel
    from seqling.jobs.couplets.runtime import CoupletsRuntime
    from seqling.reading.inputs import Inputs
    from seqling.reporting.findings import Findings


class CoupletsJob(Job["CoupletsRuntime"]):
    """The couplets job, which learns to answer a Chinese upper line with a lower line."""

    options = OPTIONS
    summary = "answer a Chinese upper line with a lower line"
    data_help = (
        "the couplets to learn from, one a line: the upper line (the source), a tab and the lower "
        "line (the target); CSV, Excel and JSON Lines work too"
    )
    example = "seqling train couplets couplets.tsv -o couplets.seqling --time 10m"

    def model_class(self) -> type["CoupletsModel"]:
        """Return the class that users call."""
        from seqling.jobs.couplets.model import CoupletsModel

        return CoupletsModel

    def training(self) -> Training[Any]:
        """Return the functions that prepare a run."""
        from seqling.jobs.couplets import data, defaults, dev

        return Training(data.prepare, defaults.choose, dev.CoupletsDev)

    def exporter(
        self, runtime: "CoupletsRuntime", check: "Inputs | None", options: "AnyCallOptions"
    ) -> "Exporter":
        """Return the object that builds and checks an ONNX export."""
        from seqling.jobs.couplets.export import CoupletsExporter

        return CoupletsExporter(runtime, check, options)

    def findings(
        self, runtime: "CoupletsRuntime", test: "Inputs | None", options: "AnyCallOptions"
    ) -> "Findings":
        """Return what a report shows."""
        from seqling.jobs.couplets.report import findings

        return findings(runtime, test, options)
