"""Declares the options that only words have."""

from dataclasses import dataclass

from seqling.jobs.base.language.options import CaseOptions
from seqling.jobs.base.options import JobOptions
from seqling.options import FileOptions, PrefixOptions, SampleOptions, option

_READING_COMMANDS = ("train", "learn", "evaluate", "report")


@dataclass(frozen=True, kw_only=True)
class WordOptions(CaseOptions):
    """How the text is used."""

    block: str | None = option(None, "a file of words that the model must not learn", local=True)
    word_list: str | None = option(
        None,
        "more words to offer: a list with or without counts, or an Android or Hunspell dictionary",
        local=True,
    )
    author: str | None = option(
        None,
        "in mail and chats, read only the messages with this exact name or address; put commas "
        "between several, or give `all`",
        _READING_COMMANDS,
        metavar="NAME",
        loose=True,
        private=True,
    )
    public: bool = option(
        False,
        "the text is nobody's secret: keep every author, and rare words and phrases",
        _READING_COMMANDS,
    )
    ngram: bool = option(
        True,
        "combine the network with an n-gram model, which counts short runs of words (the default)",
    )


@dataclass(frozen=True, kw_only=True)
class WordSampling(SampleOptions):
    """What the model writes."""

    block: str | None = option(
        None,
        "a file of words that must never be offered or written",
        ["generate", "suggest"],
        local=True,
    )
    personal: str | None = option(
        None,
        "also suggest the words that `seqling learn` saved in this file",
        ["suggest"],
        local=True,
    )
    as_you_go: bool = option(
        False,
        "learn from each test sentence once it has been measured, as a phone's keyboard would",
        ["evaluate"],
    )


OPTIONS = JobOptions(
    "words", network=PrefixOptions, files=FileOptions, text=WordOptions, answering=WordSampling
)
