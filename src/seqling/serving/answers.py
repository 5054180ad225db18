"""Answers a well-formed request with a model, or refuses it and names the field at fault."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from seqling import limits
from seqling.errors import DataError, ModelError, OptionError
from seqling.jobs.base.model import Model, runtime_of
from seqling.jobs.base.protocols import Attempts, Checks, Generates, Predictor, Predicts, Suggests
from seqling.jobs.table import declared_by_any
from seqling.options import OptionValues, flag
from seqling.results import Explanation, Verdict
from seqling.serving import schemas
from seqling.serving.guard import Refusal

ResultT = TypeVar("ResultT")
ProtocolT = TypeVar("ProtocolT")
_FIELDS_BY_FLAG = {
    flag(name): name
    for request_class in (schemas.PredictRequest, schemas.GenerateRequest)
    for name in request_class.model_fields
}
# The longest flags come first, so that none is matched by its beginning.
_FLAG = re.compile("|".join(sorted(_FIELDS_BY_FLAG, key=len, reverse=True)))
_ASSUMED_LENGTH = 400  # Of a generated text, if the request gives none.
# Attending to this many source symbols costs about as much as the rest of a decoder's step.
_ATTENDED_SYMBOLS_PER_STEP = 100


class Piece(NamedTuple):
    """A part of a generated text."""

    text_index: int  # Which of the request's texts it belongs to, from 0.
    text: str


# A None stands for work that has produced nothing yet, and gives the server a chance to pause.
Pieces = Iterator[Piece | None]


class Answers:
    """Answers requests with a set of named models.

    The `prepare_` methods are quick, so a request that is too large is refused before it waits
    for a thread.
    """

    def __init__(self, models: Mapping[str, Model]) -> None:
        self._models = models

    def list_models(self) -> schemas.Models:
        """Return each model's name and job, with what the playground needs to know of it."""
        entries = [
            schemas.ModelEntry(name=name, job=model.job, **runtime_of(model).description())
            for name, model in self._models.items()
        ]
        return schemas.Models(models=entries)

    def prepare_predict(self, request: Any) -> Predictor:
        """Return the predictor for a request, or refuse a request that would take too long."""
        model = self._choose_model(request.model, Predicts)
        try:
            predictor = model.predictor(**_options_of(request, "predict"))
        except OptionError as error:
            raise _refusal(error) from None
        cost = 0
        for text in request.inputs:
            sources = text.split(" ") if predictor.splits_into_words else [text]
            for source in sources:
                steps = max(len(source), predictor.max_length)
                cost += _decoding_cost(steps, len(source))
        _check_cost(cost, limits.SERVED_WORK // predictor.hypotheses_per_input)
        return predictor

    def predict(self, predictor: Predictor, texts: list[str]) -> schemas.Predictions:
        """Return the answer to each text."""
        answers = _apply_to_inputs(predictor.predict, texts)
        results = [schemas.Prediction(**answer.as_json()) for answer in answers]
        return schemas.Predictions(results=results)

    def prepare_score(self, request: schemas.ScoreRequest) -> Model:
        """Return the model for a request, or refuse a request that would take too long."""
        cost = 0
        for text in request.inputs:
            source_length = max(text.rfind("\t"), 0)  # Only a pair has a tab, and so a source.
            cost += _decoding_cost(len(text), source_length)
        _check_cost(cost, limits.SERVED_WORK)
        return self._choose_model(request.model, Model)

    def score(self, model: Model, texts: list[str]) -> schemas.Scores:
        """Return the log-probability of each text."""
        scores = _apply_to_inputs(lambda batch: model.score(list(batch)), texts)
        return schemas.Scores(results=scores)

    def suggest(self, request: schemas.SuggestRequest) -> schemas.Suggestions:
        """Return the likeliest words to type next."""
        model = self._choose_model(request.model, Suggests)
        return schemas.Suggestions(suggestions=model.suggest(request.text, request.n))

    def generate(self, request: Any) -> Pieces:
        """Return the pieces of the generated texts, which are made as they are asked for."""
        model = self._choose_model(request.model, Generates)
        count = request.count or 1
        length = request.length or _ASSUMED_LENGTH
        if count * length > limits.SERVED_WORK:
            raise Refusal(
                422,
                "count",
                f"Together, {count:,} texts of length {length:,} are past the limit of "
                f"{limits.SERVED_WORK:,}. Split the request.",
            )
        try:
            sampler = model.sampler(**_options_of(request, "generate"))
            return _numbered_pieces(sampler.attempts(request.prompt))
        except (OptionError, ModelError) as error:
            raise _refusal(error, "model") from None

    def explain(self, request: schemas.ExplainRequest) -> Explanation:
        """Return an input and its answer as symbols, with their attention or their tones."""
        model = self._choose_model(request.model, Predicts)
        try:
            predictor = model.predictor(**_options_of(request, "predict"))
            return predictor.explain(request.input, request.output, limits.SERVED_WORK)
        except (DataError, OptionError) as error:
            raise _refusal(error, "input") from None

    def check(self, request: Any) -> Verdict:
        """Return the faults of a couplet."""
        model = self._choose_model(request.model, Checks)
        try:
            return model.check(request.upper, request.lower, **_options_of(request, "check"))
        except (DataError, OptionError) as error:
            raise _refusal(error) from None

    def _choose_model(self, name: str | None, protocol: type[ProtocolT]) -> ProtocolT:
        """Return the model of this name, or with no name the only one that follows `protocol`."""
        suitable = {
            model_name: model
            for model_name, model in self._models.items()
            if isinstance(model, protocol)
        }
        if name is None and len(suitable) == 1:
            [name] = suitable
        if name in suitable:
            return suitable[name]

        if suitable:
            remedy = f"Give one of: {', '.join(suitable)}."
        else:
            remedy = "This server has no model that can answer such a request."
        if name is None:
            raise Refusal(422, "model", f"The request names no model. {remedy}")
        if name in self._models:
            raise Refusal(422, "model", f"That model does another job. {remedy}")
        raise Refusal(404, "model", f"No model has that name. {remedy}")


def with_field_names(error: Exception) -> str:
    """Return an error's message with each flag spelt as a request's field: --top-k as top_k."""
    return _FLAG.sub(lambda match: _FIELDS_BY_FLAG[match[0]], str(error))


def _refusal(error: DataError | ModelError | OptionError, field: str | None = None) -> Refusal:
    """Return a refusal that blames the error's own option if it has one, and otherwise `field`."""
    return Refusal(422, error.option or field, with_field_names(error))


def _options_of(request: Any, command: str) -> OptionValues:
    """Return those fields of a request that are options of this command."""
    declarations = declared_by_any(command)
    return {name: value for name, value in vars(request).items() if name in declarations}


def _apply_to_inputs(
    work: Callable[[Sequence[str]], list[ResultT]], texts: Sequence[str], first_index: int = 0
) -> list[ResultT]:
    """Return `work(texts)`. If that fails, halve the texts to find the one to name in a refusal."""
    try:
        return work(texts)
    except DataError as error:
        if len(texts) <= 1:
            raise _refusal(error, f"inputs.{first_index}") from None
        half = len(texts) // 2
        results = _apply_to_inputs(work, texts[:half], first_index)
        return results + _apply_to_inputs(work, texts[half:], first_index + half)


def _decoding_cost(steps: int, source_length: int) -> int:
    """Return the cost of so many steps. Each attends to the source, so a long one costs more."""
    return steps * (1 + source_length // _ATTENDED_SYMBOLS_PER_STEP)


def _check_cost(cost: int, max_cost: int) -> None:
    if cost > max_cost:
        raise Refusal(
            422,
            "inputs",
            f"These inputs count as {cost:,} characters, which is past the limit of {max_cost:,} "
            "for such a request. Split the request.",
        )


def _numbered_pieces(attempts: Attempts) -> Pieces:
    """Join the pieces of all the texts into one stream."""
    text_index = 0
    for pieces in attempts:
        if pieces is None:
            yield None
            continue
        for text in pieces:
            yield Piece(text_index, text)
        text_index += 1
