"""Declares options, once for the command line, Python, TOML, the server and the model file.

Each option is a field of a dataclass. An entry point receives options as a table of names and
values, checks the table, and hands dataclasses to the code behind it. This module has the classes
that several jobs share. Each job's `options.py` has the rest.
"""

import codecs
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import Field, asdict, dataclass, field, fields
from os import PathLike
from typing import Any, Self

import numpy as np

from seqling import limits
from seqling.errors import OptionError

# Options by name, as flags, keywords and files hold them. Any option may be missing.
OptionValues = Mapping[str, Any]
Declarations = dict[str, Field[Any]]
DATA_COMMANDS = ("train", "evaluate", "report", "export")  # The commands that read examples.
_TABLE_COMMANDS = (*DATA_COMMANDS, "review")
_BOUND_WORDS = {"least": "at least", "above": "above", "most": "at most", "below": "below"}
_SECONDS_PER_UNIT = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def option(default: Any, help: str, commands: Iterable[str] = ("train",), **rules: Any) -> Any:
    """Declare a dataclass field as an option of these commands.

    `rules` may limit its value with `choices`, `least`, `above`, `most` and `below`. A `loose`
    option is text that may also be given as a number, a list or a path. A `local` option names a
    file or changes what is printed, so the server does not offer it.
    """
    return field(default=default, metadata={"help": help, "commands": tuple(commands), **rules})


def flag(name: str) -> str:
    """Return an option's name as the command line spells it."""
    return "--" + name.replace("_", "-")


def value_type(declaration: Field[Any]) -> Any:
    """Return `T` for a field that is declared as `T` or `T | None`."""
    return getattr(declaration.type, "__args__", (declaration.type,))[0]


def _check_value(declaration: Field[Any], value: Any) -> None:
    expected_type, rules = value_type(declaration), declaration.metadata
    if value is None and declaration.default is None:
        return
    is_valid = type(value) is expected_type or (expected_type is float and type(value) is int)
    if expected_type is str and "choices" in rules:
        wanted = "one of " + ", ".join(rules["choices"])
        is_valid = is_valid and value in rules["choices"]
    elif expected_type in (int, float):
        bounds = [f"{words} {rules[key]:,}" for key, words in _BOUND_WORDS.items() if key in rules]
        noun = "a whole number" if expected_type is int else "a number"
        wanted = f"{noun}, {' and '.join(bounds)}"
        is_valid = (
            is_valid
            and rules.get("least", -math.inf) <= value <= rules.get("most", math.inf)
            and rules.get("above", -math.inf) < value < rules.get("below", math.inf)
        )
    else:
        wanted = "true or false" if expected_type is bool else "text"
    if not is_valid:
        name = declaration.name
        raise OptionError(f"{flag(name)} is {value!r}. Give {wanted}.", name)


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, checked as it is made.

    The first sentence of a subclass's docstring is the heading of its group in `--help`.
    """

    def __post_init__(self) -> None:
        for declaration in fields(self):
            _check_value(declaration, getattr(self, declaration.name))

    @classmethod
    def select(cls, values: OptionValues) -> dict[str, Any]:
        """Return the entries of `values` that are fields of this class."""
        names = (declaration.name for declaration in fields(cls))
        return {name: values[name] for name in names if name in values}

    @classmethod
    def from_values(cls, values: OptionValues) -> Self:
        """Make the options from those entries of `values` that are fields of this class."""
        return cls(**cls.select(values))

    def to_values(self) -> dict[str, Any]:
        """Return the options by name, without those that are None."""
        return {name: value for name, value in asdict(self).items() if value is not None}


def declared_for(command: str, classes: Iterable[type[Options]]) -> Declarations:
    """Return the fields of these classes that `command` takes, by name."""
    return {
        declaration.name: declaration
        for option_class in classes
        for declaration in fields(option_class)
        if command in declaration.metadata["commands"]
    }


def check_values(
    values: OptionValues, command: str, job: str, classes: Iterable[type[Options]]
) -> OptionValues:
    """Check a caller's options against those that `job` has for `command`, and return them.

    Loose values become text. An option whose value is None counts as left out.
    """
    declarations = declared_for(command, classes)
    checked = {}
    for name, value in values.items():
        if value is None:
            continue
        if name not in declarations:
            raise _unknown_option(name, command, job, declarations)
        checked[name] = _converted(declarations[name], value)
        _check_value(declarations[name], checked[name])
    return checked


def _converted(declaration: Field[Any], value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if declaration.metadata.get("local") and value_type(declaration) is str:
        if not isinstance(value, str | PathLike):
            name = declaration.name
            raise OptionError(f"{name} must be the path of a file. Save the entries in one.", name)
        return str(value)
    if declaration.metadata.get("loose"):
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return value


def _unknown_option(name: str, command: str, job: str, known: Iterable[str]) -> OptionError:
    import difflib

    if name in declared_for(command, _subclasses(Options)):  # Another job has it.
        return OptionError(f"{flag(name)} does not apply to {job}. Leave it out.", name)
    similar = difflib.get_close_matches(name, list(known), n=1)
    hint = f"Did you mean {similar[0]}?" if similar else "The command's --help lists the options."
    return OptionError(f"There is no option named {name}. {hint}", name)


def _subclasses(parent: type[Options]) -> Iterator[type[Options]]:
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)


def parse_duration(text: str) -> float:
    """Turn a duration such as 90, 90s, 10m or 2h into seconds."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(s|m|min|h|)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise OptionError(
            f"--time is {text!r}. Give a time above zero, such as 90s, 10m or 2h.", "time"
        )
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """How a file is laid out. None means "work it out from the file"."""

    encoding: str | None = option(
        None,
        "text encoding, such as utf-8, cp1252 or gb18030",
        (*_TABLE_COMMANDS, "learn", "lexicon"),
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
        _TABLE_COMMANDS,
        choices=("tsv", "csv", "csv-semicolon", "jsonl", "lexicon", "excel"),
    )
    sheet: str | None = option(None, "name of the sheet in a workbook", _TABLE_COMMANDS, loose=True)
    header: bool | None = option(None, "the first full row names the columns", _TABLE_COMMANDS)
    source_column: str | None = option(
        None,
        "source columns, by number or name: 1 or 1,3 or lemma,tags",
        _TABLE_COMMANDS,
        loose=True,
    )
    target_column: str | None = option(
        None, "target column, by number or name", _TABLE_COMMANDS, loose=True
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
        """Whether the decoder is a transducer, which writes actions in place of symbols."""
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
        """The time budget in seconds, if there is one."""
        return None if self.time is None else parse_duration(self.time)


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """How the beam searches. OptionValues to `train`, these become the model's own defaults."""

    beam: int = option(
        5, "candidates kept; 1 is greedy", ("predict", *DATA_COMMANDS), least=1, most=limits.BEAM
    )
    nbest: int | None = option(
        None, "number of answers for each input", ["predict", "export"], least=1, most=limits.BEAM
    )
    lexicon: str | None = option(
        None, "file of answers to give in place of the model's", ["predict", "export"], local=True
    )

    @property
    def answer_count(self) -> int:
        """The number of answers to give for each input."""
        return self.nbest or 1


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
