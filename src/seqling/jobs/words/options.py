"""The options that only words have."""

from dataclasses import dataclass

from seqling.jobs.base.language.options import CaseOptions
from seqling.jobs.base.options import JobOptions
from seqling.options import FileOptions, PrefixOptions, SampleOptions, option


@dataclass(frozen=True, kw_only=True)
class WordOptions(CaseOptions):
    """How text becomes tokens."""

    block: str | None = option(None, "file of words to leave out of the model", local=True)
    author: str | None = option(
        None,
        "keep only this person's mail or chat messages",
        ["train", "learn", "evaluate", "report"],
    )
    ngram: bool = option(True, "mix the network with a Kneser-Ney n-gram")


@dataclass(frozen=True, kw_only=True)
class WordSampling(SampleOptions):
    """How one call to `generate` samples."""

    block: str | None = option(
        None, "file of words never to write", ["generate", "suggest"], local=True
    )
    personal: str | None = option(None, "a layer that `learn` wrote", ["suggest"], local=True)
    as_you_go: bool = option(False, "learn each sentence after typing it", ["evaluate"])


OPTIONS = JobOptions(
    "words", network=PrefixOptions, files=FileOptions, text=WordOptions, answering=WordSampling
)
