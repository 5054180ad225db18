"""What a request may hold, its limits, and what comes back."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from seqling import limits
from seqling.jobs.table import declared_by_any
from seqling.options import value_type
from seqling.results import Output, Score, Suggestion, Word

BoundedText = Annotated[str, Field(max_length=limits.SERVED_CHARACTERS)]
BoundedTexts = Annotated[list[BoundedText], Field(max_length=limits.SERVED_ITEMS)]
_MOST = {
    "beam": limits.SERVED_BEAM,
    "nbest": limits.SERVED_BEAM,
    "max_length": limits.PAIR_CHARACTERS,
    "length": limits.SERVED_CHARACTERS,
    "count": limits.SERVED_ITEMS,
}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    model: BoundedText | None = Field(
        None, description="needed only if several models could answer"
    )


def _with_options(name: str, command: str, **own: Any) -> Any:
    """A request with a field for each declared option. None leaves the model's default."""
    for declared in declared_by_any(command).values():
        if not declared.metadata.get("local"):
            rules, value = declared.metadata, value_type(declared)
            field = Field(
                None,
                description=rules["help"],
                ge=rules.get("least"),
                gt=rules.get("above"),
                le=_MOST.get(declared.name, rules.get("most")),
                max_length=limits.SERVED_CHARACTERS if value is str else None,
            )
            own[declared.name] = value | None, field
    return create_model(name, __base__=Body, **own)


PredictRequest = _with_options("PredictRequest", "predict", inputs=(BoundedTexts, ...))
GenerateRequest = _with_options("GenerateRequest", "generate", prompt=(BoundedText, ""))
CheckRequest = _with_options(
    "CheckRequest", "check", upper=(BoundedText, ...), lower=(BoundedText, ...)
)


class ScoreRequest(Body):
    inputs: BoundedTexts = Field(description="texts; a pair is its source, a tab and its target")


class SuggestRequest(Body):
    text: BoundedText = Field(description="end it with a space for the next word")
    n: int = Field(3, ge=1, le=limits.SERVED_ITEMS)


class ExplainRequest(Body):
    input: BoundedText
    output: str = Field(max_length=limits.SERVED_CHARACTERS)
    tones: BoundedText | None = Field(None, description="as given to /predict")
    upper: bool | None = Field(None, description="as given to /predict")


class Prediction(BaseModel):
    input: str
    outputs: list[Output]
    unknown: list[str]
    words: list[Word]
    tones: str | None = Field(None, description="for couplets: classical or modern")
    remarks: list[str] = Field([], description="for couplets: on the line that was given")


class Predictions(BaseModel):
    results: list[Prediction]


class Scores(BaseModel):
    results: list[Score]


class Suggestions(BaseModel):
    suggestions: list[Suggestion]


class ModelEntry(BaseModel):
    name: str
    job: str
    source_units: list[str] = []
    names: list[str] = Field([], description="of the source columns, if training was given them")
    tags: list[str] = []
    example: str = ""
    read_as: str | None = None


class Models(BaseModel):
    models: list[ModelEntry]


class Health(BaseModel):
    status: str
    requests: int = Field(description="being answered, or waiting")


class Refused(BaseModel):
    error: str
    field: str | None
