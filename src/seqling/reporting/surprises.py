"""For jobs with no one right answer: samples, and the test lines that a model least expects."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from seqling import word_text
from seqling.errors import ModelError
from seqling.models.chars import CharsModel
from seqling.models.couplets import CoupletsModel
from seqling.models.language import LanguageModel
from seqling.models.words import WordsModel
from seqling.options import SearchOptions
from seqling.reading.pairs import Pair
from seqling.reading.texts import Text
from seqling.reporting.errors import SHOWN, bands
from seqling.reporting.intervals import PARTS, estimates, random_parts
from seqling.results import Score

# Added to a line's length when ranking, so that one odd character does not lead the list.
_BENEFIT_OF_DOUBT = 3


def samples(model: LanguageModel) -> list[str]:
    options: dict[str, Any] = {"count": 8}
    if isinstance(model, CharsModel):
        options = {"count": 20} if model.text.has_items else {"count": 2, "length": 300}
    try:
        return model.generate(seed=0, temperature=0.8, **options)
    except ModelError:  # It can make nothing new, which an empty list says well enough.
        return []


def language_findings(model: LanguageModel, texts: list[Text]) -> dict[str, Any]:
    assert isinstance(model, WordsModel | CharsModel)
    if isinstance(model, WordsModel):
        examples = lines = [own for text in texts for own in word_text.sentences(text.lines)]
    else:
        examples = lines = [own for text in texts for own in model.text.examples(text)]
    parts = random_parts(examples)
    if isinstance(model, CharsModel) and not model.text.has_items:
        whole = "\n".join(examples)
        lines = [line for line in whole.split("\n") if line.strip()]
        cuts = [len(whole) * n // PARTS for n in range(PARTS + 1)]
        pieces = (whole[cuts[n] : cuts[n + 1]].strip() for n in range(PARTS))
        parts = [[piece] if piece else [] for piece in pieces]
    return _findings(model.measure, examples, parts, model.score_all(lines))


def couplet_findings(
    model: CoupletsModel, pairs: list[Pair], options: SearchOptions
) -> dict[str, Any]:
    uppers = [upper for upper, _ in pairs[:8]]
    answered = zip(uppers, model.best_or_blank(uppers, options), strict=True)
    found = _findings(
        lambda own: model.measure(own, options),
        pairs,
        random_parts(pairs),
        model.score_pairs(pairs),
    )
    return found | {"samples": [f"{upper}\n{lower}" for upper, lower in answered]}


def _findings(
    measure: Callable[[Any], dict[str, Any]],
    examples: Sequence[Any],
    parts: list[list[Any]],
    scores: list[Score],
) -> dict[str, Any]:
    scores = [score for score in scores if score.tokens]
    distinct = {score.input: score for score in scores}.values()
    ranked = sorted(distinct, key=lambda own: own.log_prob / (own.tokens + _BENEFIT_OF_DOUBT))
    return {
        "figures": estimates(measure(examples), parts, measure),
        "bands": bands([s.tokens for s in scores], [-s.log_prob / s.tokens for s in scores]),
        "bands_show": "Loss, nats a token",
        "unknown": Counter(own for score in scores for own in score.unknown).most_common(SHOWN),
        "surprising": sorted(ranked[:SHOWN], key=lambda own: own.log_prob / own.tokens),
    }
