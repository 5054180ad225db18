"""The options that only pairs have."""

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
    """How text becomes tokens."""

    source_unit: str | None = option(
        None, f"tokens of each source column, comma-separated: {', '.join(UNITS)}", loose=True
    )
    target_unit: str | None = option(None, "tokens of the target", choices=UNITS)
    copy_unseen: bool | None = option(None, "copy unseen symbols to the answer")
    ngram: bool | None = option(None, "mix the network with a Kneser-Ney n-gram")
    keep: bool | None = option(None, "with --from: keep what the model knows, or move on from it")


@dataclass(frozen=True, kw_only=True)
class PairSearch(SearchOptions):
    """How the beam searches."""

    max_length: int | None = option(
        None,
        "most tokens in an answer",
        ("predict", *DATA_COMMANDS),
        least=1,
        most=10 * limits.PAIR_CHARACTERS,
    )
    prefer: str | None = option(
        None, "file of real words for answers to favour", ["predict", "evaluate"], local=True
    )

    nbest: int | None = option(
        None,
        "number of answers for each input",
        ["predict", "export", "evaluate"],
        least=1,
        most=limits.BEAM,
    )
    lexicon: str | None = option(
        None,
        "file of answers to give in place of the model's",
        ["predict", "evaluate", "export"],
        local=True,
    )
    against: str | None = option(None, "another model to compare with", ["evaluate"], local=True)


@dataclass(frozen=True, kw_only=True)
class LexiconOptions(Options):
    """What the dictionary holds."""

    known: str | None = option(
        None, "dictionary or list of words to leave out", ["lexicon"], local=True
    )
    format: str = option("tsv", "layout", ["lexicon"], choices=("tsv", "mfa", "kaldi"))
    nbest: int = option(3, "most variants of a word", ["lexicon"], least=1, most=50)
    threshold: float = option(
        0.2, "least confidence of a further variant", ["lexicon"], least=0, most=1
    )
    least_sure_first: bool = option(
        False, "order by confidence, to check from the top", ["lexicon"]
    )
    align: bool = option(False, "add a column with each letter's sounds", ["lexicon"])


OPTIONS = JobOptions(
    "pairs",
    network=EncoderOptions,
    files=TableOptions,
    text=PairOptions,
    answering=PairSearch,
    by_command={"lexicon": LexiconOptions},
)
