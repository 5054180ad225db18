"""Connects the tags job to the rest of seqling."""

from typing import TYPE_CHECKING, Any

from seqling.jobs.base.job import Job, Training
from seqling.jobs.tags.options import OPTIONS

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.base.options import AnyCallOptions
    from seqling.jobs.tags.model import TagsModel
    from seqling.jobs.tags.runtime import TagsRuntime
    from seqling.reading.inputs import Inputs
    from seqling.reporting.findings import Findings


class TagsJob(Job["TagsRuntime"]):
    """The tags job, which learns to label each word in its sentence."""

    options = OPTIONS
    summary = "label each word in its sentence: parts of speech, lemmas, names"
    data_help = (
        "CoNLL-U; or a word and its labels on each line, with a blank line after each sentence; "
        "or lines such as The/DET cat/NOUN; or a table or JSON Lines with lists of words and labels"
    )
    example = "seqling train tags train.conllu -o tagger.seqling --time 60s"

    def model_class(self) -> type["TagsModel"]:
        """Return the class that users call."""
        from seqling.jobs.tags.model import TagsModel

        return TagsModel

    def training(self) -> Training[Any]:
        """Return the functions that prepare a run."""
        from seqling.jobs.tags.train import data, defaults, dev

        return Training(data.prepare, defaults.choose, dev.TagsDev)

    def exporter(
        self, runtime: "TagsRuntime", check: "Inputs | None", options: "AnyCallOptions"
    ) -> "Exporter":
        """Return the object that builds and checks an ONNX export."""
        from seqling.jobs.tags.export import TagsExporter

        return TagsExporter(runtime, check, options.files)

    def findings(
        self, runtime: "TagsRuntime", test: "Inputs | None", options: "AnyCallOptions"
    ) -> "Findings":
        """Return what a report shows."""
        from seqling.jobs.tags.evaluate.report import findings

        return findings(runtime, test, options.files)
