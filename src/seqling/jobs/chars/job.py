"""Connects the chars job to the rest of seqling."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.chars.options import OPTIONS

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.base.options import AnyCallOptions
    from seqling.jobs.chars.model import CharsModel
    from seqling.jobs.chars.runtime import CharsRuntime
    from seqling.reading.inputs import Inputs
    from seqling.reporting.findings import Findings


class CharsJob(Job["CharsRuntime"]):
    """The chars job, which learns to write and score text or names, character by character."""

    options = OPTIONS
    summary = "write and score text or names, character by character"
    data_help = "files or folders of running text, or of items such as names, one a line"
    example = "seqling train chars names.txt -o names.seqling --time 60s"

    def model_class(self) -> type["CharsModel"]:
        """Return the class that users call."""
        from seqling.jobs.chars.model import CharsModel

        return CharsModel

    def training(self) -> Training[Any]:
        """Return the functions that prepare a run."""
        from seqling.jobs.chars import data, defaults, dev

        return Training(data.prepare, defaults.choose, dev.CharsDev)

    def exporter(
        self, runtime: "CharsRuntime", check: "Inputs | None", options: "AnyCallOptions"
    ) -> "Exporter":
        """Return the object that builds and checks an ONNX export."""
        from seqling.jobs.chars.export import CharsExporter

        return CharsExporter(runtime, check)

    def findings(
        self, runtime: "CharsRuntime", test: "Inputs | None", options: "AnyCallOptions"
    ) -> "Findings":
        """Return what a report shows."""
        from seqling.jobs.chars.report import findings

        return findings(runtime, test, options)
