"""Options, each declared once for the command line, Python, TOML, the server and the model file.

These are the ones that jobs share. A job lists the classes that it takes, its own among them.
"""

import codecs
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from os import PathLike
from typing import Any, Self

import numpy as np

from seqling import limits
from seqling.errors import OptionError

Given = Mapping[str, Any]  # Options by name, as a caller gave them: any may be missing.
Declared = dict[str, Field[Any]]
READING = ("train", "evaluate", "report", "export")
_OF_TABLES = (*READING, "review")


def option(default: Any, help: str, commands: Iterable[str] = ("train",), **rules: Any) -> Any:
    """Declare a field, and the commands that take it.

    `rules` may hold choices, least, above, most and below. A `loose` text may be given as a number,
    a list or a path. A `local` option names a file or shapes printing, so the server lacks it.
    """
    return field(default=default, metadata={"help": help, "commands": tuple(commands), **rules})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def value_type(declared: Field[Any]) -> Any:
    """The type of a field declared as `T` or `T | None`."""
    return getattr(declared.type, "__args__", (declared.type,))[0]


def _check(declared: Field[Any], value: Any) -> None:
    kind, rules = value_type(declared), declared.metadata
    if value is None and declared.default is None:
        return
    fits = type(value) is kind or (kind is float and type(value) is int)
    if kind is str and "choices" in rules:
        wanted = "one of " + ", ".join(rules["choices"])
        fits = fits and value in rules["choices"]
    elif kind in (int, float):
        bounds = {"least": "at least", "above": "above", "most": "at most", "below": "below"}
        ranges = [f"{words} {rules[key]:,}" for key, words in bounds.items() if key in rules]
        wanted = f"a {'whole ' if kind is int else ''}number, " + " and ".join(ranges)
        fits = (
            fits
            and rules.get("least", -math.inf) <= value <= rules.get("most", math.inf)
            and rules.get("above", -math.inf) < value < rules.get("below", math.inf)
        )
    else:
        wanted = "true or false" if kind is bool else "text"
    if not fits:
        raise OptionError(f"{flag(declared.name)} is {value!r}. Give {wanted}.", declared.name)


@dataclass(frozen=True, kw_only=True)
class Options:
    def __post_init__(self) -> None:
        for declared in fields(self):
            _check(declared, getattr(self, declared.name))

    @classmethod
    def among(cls, given: Given) -> Given:
        """The entries of `given` that belong to this class."""
        return {f.name: given[f.name] for f in fields(cls) if f.name in given}

    @classmethod
    def pick(cls, given: Given) -> Self:
        return cls(**cls.among(given))


def declared_for(command: str, classes: Iterable[type[Options]]) -> Declared:
    return {f.name: f for cls in classes for f in fields(cls) if command in f.metadata["commands"]}


def _descendants(kind: type[Options]) -> list[type[Options]]:
    return [own for child in kind.__subclasses__() for own in (child, *_descendants(child))]


def accept(given: Given, command: str, job: str, classes: Iterable[type[Options]]) -> Given:
    """Check each option against those that `job` has for `command`. None means "not given"."""
    known = declared_for(command, classes)
    accepted = {}
    for name, value in given.items():
        if value is None:
            continue
        if name not in known:
            if name in declared_for(command, _descendants(Options)):
                raise OptionError(f"{flag(name)} does not apply to {job}. Leave it out.", name)
            raise _unknown(name, known)
        value = value.item() if isinstance(value, np.generic) else value
        if known[name].metadata.get("local") and value_type(known[name]) is str:
            if not isinstance(value, str | PathLike):
                raise OptionError(f"{name} is the path of a file. Write the entries to one.", name)
            value = str(value)
        elif known[name].metadata.get("loose") and not isinstance(value, str):
            value = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        _check(known[name], value)
        accepted[name] = value
    return accepted


def _unknown(name: str, known: Iterable[str]) -> OptionError:
    import difflib

    close = difflib.get_close_matches(name, list(known), n=1)
    hint = f"Did you mean {close[0]}?" if close else "The command's --help lists them."
    return OptionError(f"There is no option named {name}. {hint}", name)


def parse_duration(text: str) -> float:
    """Turn 90, 90s, 10m or 2h into seconds."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(s|m|min|h|)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise OptionError(
            f"--time is {text!r}. Give a time above zero, such as 90s, 10m or 2h.", "time"
        )
    return float(match[1]) * {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}[match[2]]


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """How a file is laid out. None means "work it out from the file"."""

    encoding: str | None = option(
        None, "text encoding, such as utf-8, cp1252 or gb18030", (*_OF_TABLES, "learn", "lexicon")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            if self.encoding is not None:
                "".encode(codecs.lookup(self.encoding).name)
        except LookupError:
            raise OptionError(
                f"--encoding is {self.encoding!r}. Give a name such as utf-8, cp1252 or gb18030.",
                "encoding",
            ) from None


@dataclass(frozen=True, kw_only=True)
class TableOptions(FileOptions):
    """How a file is laid out."""

    format: str | None = option(
        None,
        "file format",
        _OF_TABLES,
        choices=("tsv", "csv", "csv-semicolon", "jsonl", "lexicon", "excel"),
    )
    sheet: str | None = option(None, "name of the sheet in a workbook", _OF_TABLES, loose=True)
    header: bool | None = option(None, "the first full row names the columns", _OF_TABLES)
    source_column: str | None = option(
        None, "source columns, by number or name: 1 or 1,3 or lemma,tags", _OF_TABLES, loose=True
    )
    target_column: str | None = option(
        None, "target column, by number or name", _OF_TABLES, loose=True
    )
    weight_column: str | None = option(
        None, "column of counts or weights, by number or name", loose=True
    )
    by: str | None = option(
        None, "also give figures for each value of this column", ["evaluate"], loose=True
    )


@dataclass(frozen=True, kw_only=True)
class TextOptions(Options):
    """How text becomes tokens. None means "choose from the data"."""

    min_count: int | None = option(None, "rarer symbols are left unknown", least=1)


@dataclass(frozen=True, kw_only=True)
class LayerOptions(Options):
    """The shape of the network, fixed once it is trained."""

    embedding: int = option(64, "width of a token's embedding", least=1, most=4096)
    hidden: int = option(128, "units in each decoder or language model layer", least=1, most=4096)
    layers: int = option(2, "layers of the decoder or language model", least=1, most=8)
    tied_output: bool = option(False, "the output layer reuses the embedding")


@dataclass(frozen=True, kw_only=True)
class EncoderOptions(LayerOptions):
    """The shape of the network, fixed once it is trained. This kind reads a source."""

    encoder_hidden: int = option(
        128, "units in each direction of an encoder layer", least=1, most=4096
    )
    encoder_layers: int = option(1, "BiLSTM layers of the encoder", least=1, most=8)
    attention: str = option(
        "dot",
        "how the decoder reads the source",
        choices=("monotonic", "dot", "additive", "stepping", "aligned", "none"),
    )
    bridge: str = option(
        "zero",
        "how the encoder's final states start the decoder",
        choices=("zero", "joined", "interleaved"),
    )
    shared_embedding: bool = option(False, "one embedding for source and target")
    ensemble: int = option(1, "networks trained and searched together", least=1, most=16)


@dataclass(frozen=True, kw_only=True)
class StackOptions(LayerOptions):
    """The shape of the network, fixed once it is trained. This kind continues a text."""

    residual: bool = option(False, "each layer after the first adds to its input")


@dataclass(frozen=True, kw_only=True)
class PrefixOptions(StackOptions):
    """The shape of the network, fixed once it is trained. This kind's texts are short."""

    bidirectional: bool = option(False, "read each prefix in both directions")


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(PrefixOptions, EncoderOptions):
    """Any network's shape, as a model file holds it."""

    @property
    def is_stepping(self) -> bool:
        return self.attention == "stepping"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.attention == "none" and self.bridge == "zero":
            raise OptionError(
                "With --attention none and --bridge zero the decoder never sees the source. "
                "Leave --bridge out.",
                "bridge",
            )
        if self.bridge == "interleaved" and (
            self.layers != 2 * self.encoder_layers or self.hidden != self.encoder_hidden
        ):
            raise OptionError(
                "--bridge interleaved needs twice as many --layers as --encoder-layers, "
                "and --hidden equal to --encoder-hidden.",
                "bridge",
            )


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    """How one run trains."""

    time: str | None = option(None, "budget for the whole run: 90s, 10m or 2h", loose=True)
    steps: int | None = option(None, "budget in steps, for a repeatable run", least=1)
    seed: int = option(0, "seed of every random choice", least=0, below=2**63)
    threads: int | None = option(None, "CPU threads to train on", least=1, most=1024)
    device: str = option("cpu", "where to train; any CPU can answer", choices=("cpu", "cuda"))
    batch_size: int = option(32, "rows in a batch", least=1, most=65_536)
    optimizer: str = option("adamw", "optimiser", choices=("adamw", "adam", "rmsprop", "muon"))
    learning_rate: float = option(3e-3, "highest learning rate", above=0)
    schedule: str = option(
        "linear", "a short warm-up then down to zero, or constant", choices=("linear", "constant")
    )
    weight_decay: float = option(0.0, "decoupled weight decay, for adamw and muon", least=0)
    dropout: float = option(0.0, "share of each layer's input that is dropped", least=0, below=1)
    label_smoothing: float = option(0.0, "label smoothing", least=0, below=1)
    clip: float = option(1.0, "largest gradient norm; 0 for no clipping", least=0)
    shortlist: int = option(0, "outputs sampled for each step's softmax; 0 for all", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.time is not None and self.steps is not None:
            raise OptionError("--time and --steps are two budgets. Give one of them.", "time")
        if self.time is not None:
            parse_duration(self.time)

    @property
    def seconds(self) -> float | None:
        return None if self.time is None else parse_duration(self.time)


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """How the beam searches. Given to `train`, these become the model's own defaults."""

    beam: int = option(
        5, "candidates kept; 1 is greedy", ("predict", *READING), least=1, most=limits.BEAM
    )
    nbest: int = option(
        1, "answers for each input", ["predict", "export"], least=1, most=limits.BEAM
    )
    lexicon: str | None = option(None, "file of answers that come first", ["predict"], local=True)


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Options):
    """How one call to `generate` samples."""

    length: int | None = option(None, "most characters or words in a text", ["generate"], least=1)
    count: int = option(1, "texts to make", ["generate"], least=1)
    temperature: float = option(1.0, "lower is safer; 0 is greedy", ["generate"], least=0)
    top_k: int | None = option(None, "sample among the K likeliest tokens", ["generate"], least=1)
    top_p: float = option(
        1.0, "sample among the likeliest tokens that add up to P", ["generate"], above=0, most=1
    )
    seed: int | None = option(None, "the same seed gives the same text", ["generate"], least=0)
