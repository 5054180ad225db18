"""A checked request -> a model's answer, or a refusal that names the field."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from seqling import limits
from seqling.errors import DataError, ModelError, OptionError
from seqling.jobs.base.model import Model
from seqling.jobs.base.protocols import Attempts, Checks, Generates, Predictor, Predicts, Suggests
from seqling.jobs.table import declared_by_any, runtime_of
from seqling.options import OptionValues, flag
from seqling.results import Explanation, Verdict
from seqling.serving import schemas
from seqling.serving.guard import Refusal

Result = TypeVar("Result")
ProtocolT = TypeVar("ProtocolT")
_FIELDS = {
    flag(name): name
    for request in (schemas.PredictRequest, schemas.GenerateRequest)
    for name in request.model_fields
}
_FLAG = re.compile("|".join(sorted(_FIELDS, key=len, reverse=True)))
_USUAL_LENGTH = 400
_ATTENDED_AT_THE_COST_OF_ONE = 100
# Each piece with the number of its text, and None for work that has shown nothing yet.
Pieces = Iterator[tuple[int, str] | None]


def in_fields(error: Exception) -> str:
    """A message names options as flags; a request spells them as fields."""
    return _FLAG.sub(lambda found: _FIELDS[found[0]], str(error))


def _options(request: Any, command: str) -> OptionValues:
    return {name: own for name, own in vars(request).items() if name in declared_by_any(command)}


def _each(
    work: Callable[[Sequence[str]], list[Result]], texts: Sequence[str], first: int = 0
) -> list[Result]:
    """Halve the inputs until the one that is refused stands alone."""
    try:
        return work(texts)
    except DataError as error:
        if (half := len(texts) // 2) == 0:
            raise Refusal(422, error.option or f"inputs.{first}", in_fields(error)) from None
        return _each(work, texts[:half], first) + _each(work, texts[half:], first + half)


def _check_work(field: str, amount: int, what: str) -> None:
    if amount > limits.SERVED_WORK:
        cause = f"{what} is {amount:,}, past the limit of {limits.SERVED_WORK:,}"
        raise Refusal(422, field, f"{cause}. Split the request.")


def _numbered(texts: Attempts) -> Pieces:
    number = 0
    for pieces in texts:
        yield from [None] if pieces is None else ((number, piece) for piece in pieces)
        number += pieces is not None


def _cost(length: int, other: int) -> int:
    """Attention compares each of `length` symbols with `other`, which counts for long texts."""
    return length * (1 + other // _ATTENDED_AT_THE_COST_OF_ONE)


class Answers:
    def __init__(self, models: Mapping[str, Model]) -> None:
        self._models = models

    def listed(self) -> schemas.Models:
        entries = [
            schemas.ModelEntry(name=name, job=model.job, **runtime_of(model.contents).description())
            for name, model in self._models.items()
        ]
        return schemas.Models(models=entries)

    def _model(self, name: str | None, protocol: type[ProtocolT]) -> ProtocolT:
        able = {key: model for key, model in self._models.items() if isinstance(model, protocol)}
        if name in able or (name is None and len(able) == 1):
            return able[name or next(iter(able))]
        remedy = f"Give one of: {', '.join(able)}." if able else "None here does that job."
        if name is not None and name not in self._models:
            raise Refusal(404, "model", f"No model has that name. {remedy}")
        cause = "No model is named." if name is None else "That model does another job."
        raise Refusal(422, "model", f"{cause} {remedy}")

    def check_predict(self, request: Any) -> Predictor:
        try:
            predictor = self._model(request.model, Predicts).predictor(
                **_options(request, "predict")
            )
        except OptionError as error:
            raise Refusal(422, error.option, in_fields(error)) from None
        cost = 0
        for text in request.inputs:
            parts = text.split(" ") if predictor.splits_into_words else [text]
            cost += sum(_cost(max(len(own), predictor.max_length), len(own)) for own in parts)
        _check_work(
            "inputs", cost * predictor.hypotheses_per_input, "The work (characters times beam)"
        )
        return predictor

    def predict(self, predictor: Predictor, texts: list[str]) -> schemas.Predictions:
        answers = _each(predictor.predict, texts)
        return schemas.Predictions(results=[schemas.Prediction(**own.as_json()) for own in answers])

    def check_score(self, request: schemas.ScoreRequest) -> Model:
        cost = sum(_cost(len(text), max(text.rfind("\t"), 0)) for text in request.inputs)
        _check_work("inputs", cost, "The work (characters)")
        return self._model(request.model, Model)

    def score(self, model: Model, texts: list[str]) -> schemas.Scores:
        return schemas.Scores(results=_each(lambda part: model.score(list(part)), texts))

    def suggest(self, request: schemas.SuggestRequest) -> schemas.Suggestions:
        model = self._model(request.model, Suggests)
        return schemas.Suggestions(suggestions=model.suggest(request.text, request.n))

    def generate(self, request: Any) -> Pieces:
        model = self._model(request.model, Generates)
        length = request.length or _USUAL_LENGTH
        _check_work("count", (request.count or 1) * length, "Count times length")
        try:
            return _numbered(
                model.sampler(**_options(request, "generate")).attempts(request.prompt)
            )
        except (OptionError, ModelError) as error:
            raise Refusal(422, error.option or "model", in_fields(error)) from None

    def explain(self, request: schemas.ExplainRequest) -> Explanation:
        model = self._model(request.model, Predicts)
        options = _options(request, "predict")
        try:
            return model.predictor(**options).explain(
                request.input, request.output, limits.SERVED_WORK
            )
        except (DataError, OptionError) as error:
            raise Refusal(422, error.option or "input", in_fields(error)) from None

    def check(self, request: Any) -> Verdict:
        model = self._model(request.model, Checks)
        try:
            return model.check(request.upper, request.lower, **_options(request, "check"))
        except (DataError, OptionError) as error:
            raise Refusal(422, error.option, in_fields(error)) from None
