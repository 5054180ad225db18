"""Defines what a model's methods return."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

Figures = dict[str, float]  # Measurements by name. The whole numbers are counts.
# The names of the figures that are percentages.
PERCENTAGES = (
    "accuracy",
    "answers_changed",
    "baseline_accuracy",
    "baseline_f1",
    "baseline_keystroke_savings",
    "f1",
    "keystroke_savings",
    "level_endings",
    "model_wer",
    "nbest_accuracy",
    "other_wer",
    "precision",
    "recall",
    "rules_obeyed",
    "seen_accuracy",
    "share_of_full_size",
    "token_error_rate",
    "top1",
    "top3",
    "unknown_rate",
    "unseen_accuracy",
    "wer",
)
_MAX_EXPONENT = 700  # `math.exp` overflows a little above this.


@dataclass(frozen=True)
class Output:
    """One of the possible answers to an input."""

    text: str
    log_prob: float  # The network's own, in nats.
    truncated: bool = False  # The text reached the length limit, or seems to stop short.
    from_lexicon: bool = False
    confidence: float = 1.0  # The chance that this answer is right.
    too_long: bool = False  # The input is far longer than in training, and could not be cut.


@dataclass(slots=True)
class Word:
    """A part of a line that was answered word by word."""

    text: str
    start: int  # In characters of the input.
    end: int
    answer: str | None  # None for what passes through, such as punctuation.
    confidence: float
    from_lexicon: bool


@dataclass
class TaggedWord:
    """A word with its label in each column."""

    text: str
    start: int  # In characters of the input. The words of a contraction share its place.
    end: int
    confidence: float  # The chance that all its labels are right.
    labels: dict[str, str]
    confidences: dict[str, float]  # The chance that each one is.


@dataclass
class TaggedSpan:
    """Some words that have one label together, such as a name."""

    text: str
    start: int
    end: int
    label: str
    column: str


class Answer(str):
    """The best output, as an ordinary string that also carries the details."""

    input: str
    outputs: list[Output]  # Best first. Empty for a blank input.
    unknown: list[str]  # Symbols of the input that the model never saw.
    words: Sequence[Any] = ()  # Of `Word` if the model learnt single words, or of `TaggedWord`.
    tones: str | None = None  # The system in which a couplet's line was read.
    remarks: Sequence[str] = ()  # On that line itself.

    @classmethod
    def from_outputs(cls, input: str, outputs: list[Output], unknown: Sequence[str] = ()) -> Self:
        """Return the answer to `input` that has these outputs, best first."""
        answer = cls(outputs[0].text if outputs else "")
        answer.input = input
        answer.outputs = outputs
        answer.unknown = list(dict.fromkeys(unknown))
        return answer

    def as_json(self) -> dict[str, Any]:
        """Return the answer as `predict --json` prints it."""
        fields = {
            "input": self.input,
            "outputs": [asdict(output) for output in self.outputs],
            "unknown": self.unknown,
            "words": [asdict(word) for word in self.words],
        }
        if self.tones:
            fields["tones"] = self.tones
            fields["remarks"] = list(self.remarks)
        return fields


@dataclass(frozen=True)
class Score:
    """How likely a model finds a text or a pair."""

    input: str
    log_prob: float  # In nats.
    tokens: int  # Counting each end mark.
    unknown: list[str]  # One entry for each token that the model never saw.


@dataclass(frozen=True)
class Doubt:
    """A row of a table that the model finds unlikely."""

    source: str
    target: str
    suggestion: str  # The model's own answer.
    doubt: float  # The suggestion's log-probability minus the target's, in nats.

    def as_row(self) -> dict[str, object]:
        """Return the cells that `review` prints, by heading."""
        source, *others = self.source.split("\t")
        further = {f"column {number}": cell for number, cell in enumerate(others, 2)}
        rest = {"target": self.target, "suggestion": self.suggestion, "doubt": self.doubt}
        return {"source": source, **further, **rest}


@dataclass(frozen=True)
class LabelDoubt:
    """A word's label that the model finds unlikely."""

    line: int
    word: str
    column: str
    label: str
    suggestion: str
    doubt: float  # The suggestion's log-probability minus the label's, in nats.
    context: str  # The words around it, with the word itself in brackets.

    def as_row(self) -> dict[str, object]:
        """Return the cells that `review` prints, by heading."""
        return asdict(self)


@dataclass(frozen=True)
class Suggestion:
    """A word to type next, or to put in place of the one being typed."""

    text: str
    probability: float
    replaces: str = ""  # The end of the typed text that `text` takes the place of.
    correction: bool = False  # The word does not begin with what was typed.


@dataclass(frozen=True)
class Explanation:
    """An input and an answer as symbols, with what the model can show of their relation."""

    source: list[str]
    target: list[str]
    # A row for each target symbol and the end; a column likewise for the source.
    attention: list[list[float]] | None = None
    source_tones: list[str] | None = None
    target_tones: list[str] | None = None


@dataclass(frozen=True)
class Remark:
    """What is wrong or weak at one place of a couplet."""

    kind: str  # length, punctuation, repeats, tones, ending, three_tones, weak or reading.
    line: str  # upper or lower.
    position: int  # From 1.
    message: str
    replacements: list[str]  # Best first. For a wrong length they are whole lines.


@dataclass(frozen=True)
class Verdict:
    """What `check` found in a couplet."""

    upper: str
    lower: str
    tones: str  # The system in which both lines were read: classical or modern.
    upper_tones: list[str]  # One for each character.
    lower_tones: list[str]
    faults: list[Remark]  # Where the couplet breaks the form.
    weakest: list[Remark]  # The characters that the model finds least likely.
    readings: list[Remark]  # Where a character was given its rarer tone.


def percent(part: float, whole: float) -> float:
    """Return `part` as a percentage of `whole`, or 0 if `whole` is 0."""
    return 100 * part / whole if whole else 0.0


def likelihood_figures(log_prob: float, tokens: int, unknown_rate: float) -> Figures:
    """Return the loss per token and the perplexity, from the log-probability of all the tokens."""
    loss = -log_prob / tokens
    perplexity = math.exp(min(loss, _MAX_EXPONENT))
    return {"tokens": tokens, "loss": loss, "perplexity": perplexity, "unknown_rate": unknown_rate}
