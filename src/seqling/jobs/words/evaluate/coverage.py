"""Tells the user when a model lacks many words, why, and what would help."""

import logging
from collections.abc import Container, Sequence

from seqling.results import percent

log = logging.getLogger(__name__)
HIGH_UNKNOWN_RATE = 10  # In percent, as is the next.
_HIGH_PRIVACY_COST = 3


def ways_to_more_words(is_public: bool, has_list: bool) -> str:
    """Return a sentence or two that name the flags which would give a model more words."""
    more = "more text, or a longer --word-list" if has_list else "more text, or a --word-list"
    if is_public:
        return f"Give {more}."
    return (
        f"If the text is nobody's secret, --public keeps its rare words. You can also give {more}."
    )


def warn_of_unknown_words(
    dev_words: Sequence[str], known: Container[str], rare: Container[str], remedies: str
) -> None:
    """Log a warning if many dev words are not `known`, or were left out for being `rare`."""
    unknown = [word for word in dev_words if word not in known]
    unknown_rate = percent(len(unknown), len(dev_words))
    privacy_cost = percent(sum(word in rare for word in unknown), len(dev_words))
    message = f"{unknown_rate:.0f}% of the dev words are unknown to the model."
    if privacy_cost >= _HIGH_PRIVACY_COST:
        message += (
            f" Without the rule that keeps rare words private, it would be "
            f"{unknown_rate - privacy_cost:.0f}%."
        )
    elif unknown_rate < HIGH_UNKNOWN_RATE:
        return
    log.warning("%s %s", message, remedies)
