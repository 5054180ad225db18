"""A checked request -> a model's answer, or a refusal that names the field."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from seqling import limits
from seqling.couplet_text import unspaced
from seqling.errors import DataError, ModelError, OptionError
from seqling.models.base import Model
from seqling.models.language import LanguageModel
from seqling.models.seq2seq import Seq2SeqModel
from seqling.options import LANGUAGE, SEQ2SEQ, SampleOptions, SearchOptions, accept, flag
from seqling.serving import schemas
from seqling.serving.guard import Refusal

Result = TypeVar("Result")
_FIELDS = {
    flag(name): name
    for request in (schemas.PredictRequest, schemas.GenerateRequest)
    for name in request.model_fields
}
_FLAG = re.compile("|".join(sorted(_FIELDS, key=len, reverse=True)))
_USUAL_LENGTH = 400
_ATTENDED_AT_THE_COST_OF_ONE = 100
_COUPLET_CONTROLS = ("pattern", "strict_tones", "ban")
# Each piece with the number of its text, and None for work that has shown nothing yet.
Pieces = Iterator[tuple[int, str] | None]


def in_fields(error: Exception) -> str:
    """A message names options as flags; a request spells them as fields."""
    return _FLAG.sub(lambda found: _FIELDS[found[0]], str(error))


def _refused_option(error: OptionError) -> Refusal:
    found = _FLAG.search(str(error))
    return Refusal(422, _FIELDS[found[0]] if found else None, in_fields(error))


def _each(
    work: Callable[[Sequence[str]], list[Result]], texts: Sequence[str], first: int = 0
) -> list[Result]:
    """Halve the inputs until the one that is refused stands alone."""
    try:
        return work(texts)
    except DataError as error:
        if (half := len(texts) // 2) == 0:
            named = (own for own in _COUPLET_CONTROLS if flag(own) in str(error))
            raise Refusal(422, next(named, f"inputs.{first}"), in_fields(error)) from None
        return _each(work, texts[:half], first) + _each(work, texts[half:], first + half)


def _check_work(field: str, amount: int, what: str) -> None:
    if amount > limits.SERVED_WORK:
        cause = f"{what} is {amount:,}, past the limit of {limits.SERVED_WORK:,}"
        raise Refusal(422, field, f"{cause}. Split the request.")


def _numbered(texts: Iterator[Iterator[str] | None]) -> Pieces:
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
            schemas.ModelEntry(
                name=name,
                job=model.job,
                source_units=model.contents.text.get("source_units", []),
                read_as=model.contents.text.get("read_as"),
            )
            for name, model in self._models.items()
        ]
        return schemas.Models(models=entries)

    def _model(self, name: str | None, jobs: Sequence[str] | None = None) -> Any:
        able = [own for own, model in self._models.items() if jobs is None or model.job in jobs]
        if name in able or (name is None and len(able) == 1):
            return self._models[name or able[0]]
        remedy = f"Give one of: {', '.join(able)}." if able else "None here does that job."
        if name is not None and name not in self._models:
            raise Refusal(404, "model", f"No model has that name. {remedy}")
        cause = "No model is named." if name is None else "That model does another job."
        raise Refusal(422, "model", f"{cause} {remedy}")

    def check_predict(self, request: Any) -> tuple[Seq2SeqModel, SearchOptions]:
        model = self._model(request.model, SEQ2SEQ)
        try:
            options = model.search_options(SearchOptions.among(request.model_dump()))
        except OptionError as error:
            raise _refused_option(error) from None
        # Each of a couplet's alternatives takes a search of its own.
        searches = options.nbest if model.job == "couplets" else 1
        rows = max(options.beam, options.nbest) * searches
        cost = sum(_cost(max(len(t), options.max_length or 0), len(t)) for t in request.inputs)
        _check_work("inputs", cost * rows, "The work (characters times beam)")
        return model, options

    def predict(self, model: Seq2SeqModel, options: SearchOptions, texts: list[str]) -> Any:
        answers = _each(lambda own: model.answer_all(own, options, {}), texts)
        results = [
            schemas.Prediction(input=a.input, outputs=a.outputs, unknown=a.unknown) for a in answers
        ]
        return schemas.Predictions(results=results)

    def check_score(self, request: schemas.ScoreRequest) -> Model:
        cost = sum(_cost(len(text), max(text.rfind("\t"), 0)) for text in request.inputs)
        _check_work("inputs", cost, "The work (characters)")
        return self._model(request.model)

    def score(self, model: Model, texts: list[str]) -> schemas.Scores:
        return schemas.Scores(results=_each(model.score_all, texts))

    def suggest(self, request: schemas.SuggestRequest) -> schemas.Suggestions:
        model = self._model(request.model, ["words"])
        return schemas.Suggestions(suggestions=model.suggest(request.text, request.n))

    def generate(self, request: Any) -> Pieces:
        model: LanguageModel = self._model(request.model, LANGUAGE)
        try:
            given = accept(SampleOptions.among(request.model_dump()), model.job, SampleOptions)
            length = given.get("length", _USUAL_LENGTH)
            _check_work("count", given.get("count", 1) * length, "Count times length")
            texts = model.attempts(request.prompt, given)
        except OptionError as error:
            raise _refused_option(error) from None
        except ModelError as error:
            raise Refusal(422, "model", in_fields(error)) from None
        return _numbered(texts)

    def explain(self, request: schemas.ExplainRequest) -> schemas.Explanation:
        model: Seq2SeqModel = self._model(request.model, SEQ2SEQ)
        try:
            source = model.codec.tidy_source(request.input)
        except DataError as error:
            raise Refusal(422, "input", str(error)) from None
        if not source:
            raise Refusal(422, "input", "It is blank, so there is nothing to explain.")
        if model.job == "couplets":
            from seqling.tones import tones_in

            upper, lower = unspaced(source), unspaced(request.output)
            tones = {"source_tones": tones_in(upper), "target_tones": tones_in(lower)}
            return schemas.Explanation(source=[*upper], target=[*lower], attention=None, **tones)
        symbols, target = (
            model.codec.read_symbols(source),
            model.codec.text.split_target(request.output),
        )
        _check_work("input", len(symbols) * len(target), "Its length times the output's")
        shares = model.attention(source, request.output)
        attention = None if shares is None else shares.astype(float).round(3).tolist()
        return schemas.Explanation(source=symbols, target=target, attention=attention)
