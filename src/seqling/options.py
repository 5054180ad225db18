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
TABLE_COMMANDS = (*DATA_COMMANDS, "review")
_BOUND_WORDS = {"least": "at least", "above": "above", "most": "at most", "below": "below"}
_SECONDS_PER_UNIT = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
_ENSEMBLE_HELP = (
    "train N networks and average them; this helps with little data, but answers more slowly"
)


def option(default: Any, help: str, commands: Iterable[str] = ("train",), **rules: Any) -> Any:
    """Declare a dataclass field as an option of these commands.

    `rules` may limit its value with `choices`, `least`, `above`, `most` and `below`. A `loose`
    option is text that may also be given as a number, a list or a path. A `local` option names a
    file or changes what is printed, so the server does not offer it. A model file records neither
    that nor a `private` one. `metavar` is what `--help` calls the value. The server's
    description of a field is `help` too.
    """
    return field(default=default, metadata={"help": help, "commands": tuple(commands), **rules})


def flag(name: str) -> str:
    """Return an option's name as the command line spells it."""
    return "--" + name.replace("_", "-")


def value_type(declaration: Field[Any]) -> Any:
    """Return `T` for a field that is declared as `T` or `T | None`."""
    return getattr(declaration.type, "__args__", (declaration.type,))[0]


def _check_value(declaration: Field[Any], value: Any) -> None:
    """Refuse a value that has the wrong type, or that breaks the option's rules."""
    expected_type = value_type(declaration)
    rules = declaration.metadata
    if value is None and declaration.default is None:
        return
    # Not `isinstance`, which would take True for a number.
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
    """Return a NumPy scalar as a plain value, and a path or a loose value as text."""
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
    """How files are read. None means "work it out from the file"."""

    encoding: str | None = option(
        None,
        "the text's encoding, such as utf-8, cp1252 or gb18030; a file's is usually detected",
        (*TABLE_COMMANDS, "learn", "lexicon"),
        metavar="NAME",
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
class SheetOptions(FileOptions):
    """How files are read. These files are tables."""

    format: str | None = option(
        None,
        "the file's format; usually detected",
        TABLE_COMMANDS,
        choices=("tsv", "csv", "csv-semicolon", "jsonl", "lexicon", "excel"),
    )
    sheet: str | None = option(
        None,
        "the sheet to read, if an Excel file has several",
        TABLE_COMMANDS,
        loose=True,
        metavar="NAME",
    )
    header: bool | None = option(
        None,
        "whether the first row holds the names of the columns; usually detected",
        TABLE_COMMANDS,
    )


@dataclass(frozen=True, kw_only=True)
class TableOptions(SheetOptions):
    """How files are read. These tables hold pairs."""

    source_column: str | None = option(
        None,
        "the column or columns that hold the source, by number or by name: 1, or 1,3, or "
        "lemma,tags",
        TABLE_COMMANDS,
        loose=True,
        metavar="COLUMNS",
    )
    target_column: str | None = option(
        None,
        "the column that holds the target, by number or by name",
        TABLE_COMMANDS,
        loose=True,
        metavar="COLUMN",
    )
    weight_column: str | None = option(
        None,
        "a column of counts, by number or by name; rows with higher counts are trained on more "
        "often",
        loose=True,
        metavar="COLUMN",
    )
    by: str | None = option(
        None,
        "also give the figures for each value in this column, such as each language",
        ["evaluate"],
        loose=True,
        metavar="COLUMN",
    )


@dataclass(frozen=True, kw_only=True)
class TextOptions(Options):
    """How the text is used. None means "choose from the data"."""

    min_count: int | None = option(
        None,
        "learn only the symbols or words that appear at least N times, and treat the rest as "
        "unknown",
        least=1,
    )


@dataclass(frozen=True, kw_only=True)
class LayerOptions(Options):
    """The size and shape of the network. They cannot change once it is trained."""

    embedding: int = option(
        64, "the size of the vector that stands for each symbol or word", least=1, most=4096
    )
    hidden: int = option(
        128,
        "the size of each LSTM layer that writes the output; a larger one can learn more, but is "
        "slower",
        least=1,
        most=4096,
    )
    layers: int = option(2, "the number of LSTM layers that write the output", least=1, most=8)
    tied_output: bool = option(
        False, "reuse the embedding as the output layer, which makes the model smaller"
    )


@dataclass(frozen=True, kw_only=True)
class EncoderOptions(LayerOptions):
    """The size and shape of the network. This kind reads a source."""

    encoder_hidden: int = option(
        128,
        "the size of each LSTM layer that reads the source, in each of its two directions",
        least=1,
        most=4096,
    )
    encoder_layers: int = option(
        1, "the number of LSTM layers that read the source", least=1, most=8
    )
    attention: str = option(
        "dot",
        "how the network looks at the source as it writes: stepping moves along it one symbol "
        "at a time; aligned matches position to position; dot and additive may look anywhere; "
        "monotonic is dot with a preference for going in order; none sees only a summary",
        choices=("monotonic", "dot", "additive", "stepping", "aligned", "none"),
    )
    bridge: str = option(
        "zero",
        "the state that the writing layers start from: zero, the top reading layer's final "
        "states (joined), or those of each reading layer in turn (interleaved)",
        choices=("zero", "joined", "interleaved"),
    )
    shared_embedding: bool = option(
        False, "give a symbol the same vector in the source and in the target"
    )
    ensemble: int = option(1, _ENSEMBLE_HELP, least=1, most=16)


@dataclass(frozen=True, kw_only=True)
class StackOptions(LayerOptions):
    """The size and shape of the network. This kind continues a text."""

    residual: bool = option(
        False, "add the input of each layer but the first to its output (residual connections)"
    )


@dataclass(frozen=True, kw_only=True)
class PrefixOptions(StackOptions):
    """The size and shape of the network. This kind's texts are short."""

    bidirectional: bool = option(
        False, "read the words typed so far in both directions, which is slower"
    )


@dataclass(frozen=True, kw_only=True)
class TaggerOptions(LayerOptions):
    """The size and shape of the network. This kind labels words."""

    hidden: int = option(
        96,
        "the size of each LSTM layer, in each of its two directions; a larger one can learn more, "
        "but is slower",
        least=1,
        most=4096,
    )
    layers: int = option(1, "the number of LSTM layers that read the sentence", least=1, most=8)
    tied_output: bool = option(False, "labels have no embedding to reuse", commands=())
    ensemble: int = option(1, _ENSEMBLE_HELP, least=1, most=16)


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(PrefixOptions, EncoderOptions):
    """The shape of any job's network, as a model file holds it."""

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
    """How the model is trained."""

    time: str | None = option(
        None, "how long to train, such as 90s, 10m or 2h", loose=True, metavar="TIME"
    )
    steps: int | None = option(
        None,
        "train for N steps of one batch each, in place of --time; such a run can be repeated "
        "exactly",
        least=1,
    )
    seed: int = option(
        0,
        "the seed for random choices; another seed gives a slightly different model (default: 0)",
        least=0,
        below=2**63,
    )
    threads: int | None = option(None, "how many processor cores to train on", least=1, most=1024)
    device: str = option(
        "cpu",
        "train on the processor (cpu, the default) or on an NVIDIA graphics card (cuda); using the "
        "trained model never needs a graphics card",
        choices=("cpu", "cuda"),
    )
    batch_size: int = option(32, "how many examples each step learns from", least=1, most=65_536)
    optimizer: str = option(
        "adamw", "the method that updates the weights", choices=("adamw", "adam", "rmsprop", "muon")
    )
    learning_rate: float = option(
        3e-3, "how far each step moves the weights, at the peak of --schedule", above=0
    )
    schedule: str = option(
        "linear",
        "how the learning rate changes: linear rises briefly and then falls to zero; constant does "
        "not change",
        choices=("linear", "constant"),
    )
    weight_decay: float = option(
        0.0,
        "how strongly each step shrinks the weights, to reduce overfitting; for adamw and muon "
        "only",
        least=0,
    )
    dropout: float = option(
        0.0,
        "hide this share of each layer's input at random, such as 0.2, to reduce overfitting",
        least=0,
        below=1,
    )
    label_smoothing: float = option(
        0.0,
        "spread this share of probability over the wrong symbols, such as 0.1, to reduce "
        "overconfidence",
        least=0,
        below=1,
    )
    clip: float = option(
        1.0, "scale down any gradient whose norm is above X; 0 turns this off", least=0
    )
    shortlist: int = option(
        0,
        "score only a sample of N symbols at each step, which is faster with a large vocabulary "
        "(sampled softmax); 0 scores all",
        least=0,
    )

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
    """The model's answers. Given to `train`, these options become the model's own defaults."""

    beam: int = option(
        5,
        "how many candidate answers the search keeps; more is slower, and may be more accurate "
        "(default: 5, or the value given to `train`)",
        ("predict", *DATA_COMMANDS),
        least=1,
        most=limits.BEAM,
    )
    nbest: int | None = option(
        None,
        "how many answers to give for each input, best first",
        ["predict", "export"],
        least=1,
        most=limits.BEAM,
    )
    lexicon: str | None = option(
        None,
        "a file of inputs with their right answers; the model answers only the inputs that are not "
        "in it",
        ["predict", "export"],
        local=True,
    )

    @property
    def answer_count(self) -> int:
        """The number of answers to give for each input."""
        return self.nbest or 1


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Options):
    """What the model writes."""

    length: int | None = option(
        None,
        "how long each text may be: in characters for a chars model, in words for a words model",
        ["generate"],
        least=1,
    )
    count: int = option(1, "how many texts to write (default: 1)", ["generate"], least=1)
    temperature: float = option(
        1.0,
        "below 1 gives more predictable text, and above 1 more surprising text; 0 always takes the "
        "likeliest choice (default: 1)",
        ["generate"],
        least=0,
    )
    top_k: int | None = option(
        None,
        "choose only among this many of the likeliest characters or words",
        ["generate"],
        least=1,
    )
    top_p: float = option(
        1.0,
        "choose only among the likeliest characters or words whose probabilities add up to this, "
        "such as 0.9",
        ["generate"],
        above=0,
        most=1,
    )
    seed: int | None = option(
        None,
        "the seed for random choices; the same seed gives the same text",
        ["generate"],
        least=0,
    )
