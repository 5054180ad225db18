"""Declares what each request may hold, within which limits, and what comes back.

The names and docstrings of these classes appear in /openapi.json.
"""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from seqling import limits
from seqling.jobs.table import declared_by_any
from seqling.options import value_type
from seqling.results import Output, Score, Suggestion, TaggedSpan, TaggedWord, Word

BoundedText = Annotated[str, Field(max_length=limits.SERVED_CHARACTERS)]
BoundedTexts = Annotated[list[BoundedText], Field(max_length=limits.SERVED_ITEMS)]
# The server's own limits on these options are lower than the command's.
_MAX_VALUES = {
    "beam": limits.SERVED_BEAM,
    "nbest": limits.SERVED_BEAM,
    "max_length": limits.PAIR_CHARACTERS,
    "length": limits.SERVED_CHARACTERS,
    "count": limits.SERVED_ITEMS,
}


class Body(BaseModel):
    """What every request has."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    model: BoundedText | None = Field(
        None, description="needed only if several models could answer"
    )


def _request_class(name: str, command: str, description: str, **fields: Any) -> Any:
    """Return a request class with these fields, and one more for each option of `command`.

    An option that is None, or left out, has the model's default.
    """
    for option_name, declaration in declared_by_any(command).items():
        rules = declaration.metadata
        if rules.get("local"):
            continue
        option_type = value_type(declaration)
        field = Field(
            None,
            description=rules["help"],
            ge=rules.get("least"),
            gt=rules.get("above"),
            le=_MAX_VALUES.get(option_name, rules.get("most")),
            max_length=limits.SERVED_CHARACTERS if option_type is str else None,
        )
        fields[option_name] = (option_type | None, field)
    return create_model(name, __base__=Body, __doc__=description, **fields)


# Each field is its type and its default, where `...` means that it is required.
PredictRequest = _request_class(
    "PredictRequest", "predict", "Inputs to answer.", inputs=(BoundedTexts, ...)
)
GenerateRequest = _request_class(
    "GenerateRequest", "generate", "A text to continue.", prompt=(BoundedText, "")
)
CheckRequest = _request_class(
    "CheckRequest",
    "check",
    "A couplet to check.",
    upper=(BoundedText, ...),
    lower=(BoundedText, ...),
)


class ScoreRequest(Body):
    """Texts or pairs to score."""

    inputs: BoundedTexts = Field(description="texts; a pair is its source, a tab and its target")


class SuggestRequest(Body):
    """What has been typed so far, and how many suggestions to give."""

    text: BoundedText = Field(description="end it with a space for the next word")
    n: int = Field(3, ge=1, le=limits.SERVED_ITEMS)


class ExplainRequest(Body):
    """An input, and an answer to it."""

    input: BoundedText
    output: str = Field(max_length=limits.SERVED_CHARACTERS)
    tones: BoundedText | None = Field(None, description="as given to /predict")
    upper: bool | None = Field(None, description="as given to /predict")


class Prediction(BaseModel):
    """The answers to one input, best first."""

    input: str
    outputs: list[Output]
    unknown: list[str]
    words: list[Word] | list[TaggedWord]
    spans: list[TaggedSpan] = Field([], description="for tags")
    tones: str | None = Field(None, description="for couplets: classical or modern")
    remarks: list[str] = Field([], description="for couplets: on the line that was given")


class Predictions(BaseModel):
    """A result for each input, in order."""

    results: list[Prediction]


class Scores(BaseModel):
    """A score for each input, in order."""

    results: list[Score]


class Suggestions(BaseModel):
    """The suggested words, best first."""

    suggestions: list[Suggestion]


class ModelEntry(BaseModel):
    """One model, with what a client needs to know to write its inputs."""

    name: str
    job: str
    source_units: list[str] = []
    names: list[str] = Field([], description="of the source columns, if training was given them")
    tags: list[str] = []
    example: str = ""
    columns: list[str] = Field([], description="of a tagger's labels")
    read_as: str | None = None
    separator: str = Field("", description="between words of scripts such as Chinese and Khmer")


class Models(BaseModel):
    """The models that the server has."""

    models: list[ModelEntry]


class Health(BaseModel):
    """The state of the server."""

    status: str
    requests: int = Field(description="being answered, or waiting")


class Refused(BaseModel):
    """Why a request was refused, and the field at fault if there is one."""

    error: str
    field: str | None
