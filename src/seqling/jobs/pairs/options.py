"""Declares the options that only pairs have."""

from dataclasses import dataclass

from seqling import limits
from seqling.jobs.base.options import JobOptions
from seqling.options import (
    DATA_COMMANDS,
    EncoderOptions,
    Options,
    SearchOptions,
    TableOptions,
    TextOptions,
    option,
)

UNITS = ("characters", "symbols", "tags", "subwords")


@dataclass(frozen=True, kw_only=True)
class PairOptions(TextOptions):
    """How the text is used."""

    source_unit: str | None = option(
        None,
        "how to split the source: into characters, into symbols at spaces, into tags at "
        "semicolons, or into subwords, which suit sentences; for several columns give one for "
        "each, as in characters,tags",
        loose=True,
        metavar="UNITS",
    )
    target_unit: str | None = option(
        None, "how to split the target, as for --source-unit", choices=UNITS
    )
    copy_unseen: bool | None = option(
        None, "copy any symbol that was never seen in training from the input to the answer"
    )
    ngram: bool | None = option(
        None,
        "combine the network with an n-gram model of how source and target symbols correspond (by "
        "default, where that helps)",
    )
    keep: bool | None = option(
        None,
        "with --from: whether to keep what that model knows; --no-keep suits a new task, such as "
        "another language",
    )


@dataclass(frozen=True, kw_only=True)
class PairSearch(SearchOptions):
    """The model's answers."""

    max_length: int | None = option(
        None,
        "the most symbols that an answer may have (by default, a limit that suits the input's "
        "length)",
        ("predict", *DATA_COMMANDS),
        least=1,
        most=10 * limits.PAIR_CHARACTERS,
    )
    prefer: str | None = option(
        None,
        "a file of real words, one a line; answers that are in it are preferred",
        ["predict", "evaluate"],
        local=True,
    )
    # These two are declared again, because for pairs `evaluate` takes them too.
    nbest: int | None = option(
        None,
        "how many answers to give for each input, best first",
        ["predict", "export", "evaluate"],
        least=1,
        most=limits.BEAM,
    )
    lexicon: str | None = option(
        None,
        "a file of inputs with their right answers; the model answers only the inputs that are not "
        "in it",
        ["predict", "evaluate", "export"],
        local=True,
    )
    against: str | None = option(
        None,
        "compare with this other model, and list the rows where the two differ",
        ["evaluate"],
        local=True,
        metavar="MODEL",
    )


@dataclass(frozen=True, kw_only=True)
class LexiconOptions(Options):
    """What the dictionary holds."""

    known: str | None = option(
        None,
        "a dictionary or word list that you already have; its words are left out",
        ["lexicon"],
        local=True,
    )
    format: str = option(
        "tsv",
        "tsv, the default, writes word, answer and confidence; mfa is for Montreal Forced Aligner; "
        "kaldi is for Kaldi's lexiconp.txt",
        ["lexicon"],
        choices=("tsv", "mfa", "kaldi"),
    )
    nbest: int = option(
        3, "write up to N variants of each word (default: 3)", ["lexicon"], least=1, most=50
    )
    threshold: float = option(
        0.2,
        "write a second or later variant only if its confidence is at least X, from 0 to 1 "
        "(default: 0.2)",
        ["lexicon"],
        least=0,
        most=1,
    )
    least_sure_first: bool = option(
        False,
        "put the words that the model is least sure of first, in place of alphabetical order",
        ["lexicon"],
    )
    align: bool = option(
        False,
        "add a column that pairs each letter with its sounds, as in c:ʃ h:_ a:a t:_",
        ["lexicon"],
    )


OPTIONS = JobOptions(
    "pairs",
    network=EncoderOptions,
    files=TableOptions,
    text=PairOptions,
    answering=PairSearch,
    by_command={"lexicon": LexiconOptions},
)
