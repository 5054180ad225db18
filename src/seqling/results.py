"""What a model's methods return."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

Figures = dict[str, float]  # Measurements by name. The whole numbers are counts.
PERCENTAGES = (
    *("wer", "token_error_rate", "unknown_rate", "top1", "top3", "keystroke_savings"),
    *("rules_obeyed", "level_endings", "answers_changed", "model_wer", "share_of_full_size"),
    *("nbest_accuracy", "other_wer"),
)


@dataclass(frozen=True)
class Output:
    text: str
    log_prob: float
    truncated: bool = False  # It reached the length limit, or seems to stop short.
    from_lexicon: bool = False
    confidence: float = 1.0  # The chance that it is right.
    too_long: bool = False  # The input is longer than any in training, and could not be cut.


@dataclass(slots=True)
class Word:
    """A part of a line that was answered word by word."""

    text: str
    start: int  # In characters of the input.
    end: int
    answer: str | None  # None for what passes through, such as punctuation.
    confidence: float
    from_lexicon: bool


class Answer(str):
    """The best output, as an ordinary string that also carries the details."""

    input: str
    outputs: list[Output]  # Best first. Empty for a blank input.
    unknown: list[str]  # Symbols of the input that the model never saw.
    words: Sequence[Word] = ()  # From a model that was trained on single words.
    tones: str | None = None  # The system in which a couplet's line was read.
    remarks: Sequence[str] = ()

    @classmethod
    def to(cls, input: str, outputs: list[Output], unknown: Sequence[str] = ()) -> Self:
        answer = cls(outputs[0].text if outputs else "")
        answer.input, answer.outputs = input, outputs
        answer.unknown = list(dict.fromkeys(unknown))
        return answer

    def as_json(self) -> dict[str, Any]:
        outputs, words = ([*map(asdict, own)] for own in (self.outputs, self.words))
        found = {"input": self.input, "outputs": outputs, "unknown": self.unknown, "words": words}
        return found | ({"tones": self.tones, "remarks": [*self.remarks]} if self.tones else {})


@dataclass(frozen=True)
class Score:
    input: str
    log_prob: float
    tokens: int  # Counting each end mark.
    unknown: list[str]  # One entry for each token that the model never saw.


@dataclass(frozen=True)
class Doubt:
    """A row of a table that the model finds unlikely."""

    source: str
    target: str
    suggestion: str
    doubt: float  # In nats.


@dataclass(frozen=True)
class Suggestion:
    text: str
    probability: float
    replaces: str = ""  # The end of the typed text that `text` takes the place of.
    correction: bool = False  # It does not begin with what was typed.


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
    upper: str
    lower: str
    tones: str
    upper_tones: list[str]
    lower_tones: list[str]
    faults: list[Remark]
    weakest: list[Remark]
    readings: list[Remark]  # Where a character was given its rarer tone.


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def likelihood_figures(log_prob: float, tokens: int, unknown_rate: float) -> Figures:
    loss = -log_prob / tokens
    perplexity = math.exp(min(loss, 700))
    return {"tokens": tokens, "loss": loss, "perplexity": perplexity, "unknown_rate": unknown_rate}
