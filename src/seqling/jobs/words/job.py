"""Connects the words job to the rest of seqling."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.words.options import OPTIONS

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.base.options import AnyCallOptions
    from seqling.jobs.words.model import WordsModel
    from seqling.jobs.words.runtime import WordsRuntime
    from seqling.reading.inputs import Inputs
    from seqling.reporting.findings import Findings


class WordsJob(Job["WordsRuntime"]):
    """The words job, which learns to suggest and complete the next word."""

    options = OPTIONS
    summary = "suggest and complete the next word"
    data_help = (
        "files or folders of writing: plain text, mail, chats, Markdown, HTML or Word documents"
    )
    example = "seqling train words mail/ -o mine.seqling --time 3m"

    def model_class(self) -> type["WordsModel"]:
        """Return the class that users call."""
        from seqling.jobs.words.model import WordsModel

        return WordsModel

    def training(self) -> Training[Any]:
        """Return the functions that prepare a run."""
        from seqling.jobs.words.train import data, defaults, dev
        from seqling.jobs.words.train.earlier import format1, format2

        earlier = {1: format1.prepare, 2: format2.prepare}
        return Training(data.prepare, defaults.choose, dev.WordsDev, earlier)

    def exporter(
        self, runtime: "WordsRuntime", check: "Inputs | None", options: "AnyCallOptions"
    ) -> "Exporter":
        """Return the object that builds and checks an ONNX export."""
        from seqling.jobs.words.export import WordsExporter

        return WordsExporter(runtime, check)

    def findings(
        self, runtime: "WordsRuntime", test: "Inputs | None", options: "AnyCallOptions"
    ) -> "Findings":
        """Return what a report shows."""
        from seqling.jobs.words.evaluate.report import findings

        return findings(runtime, test, options)
