"""Computes BLEU and chrF, with sacrebleu."""

from collections.abc import Sequence
from itertools import zip_longest

import regex
from sacrebleu import BLEU, CHRF

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_HAN = regex.compile(r"\p{Han}")


def figures(answers: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """Return the corpus scores of the answers. Each may have any number of references."""
    # sacrebleu wants every answer's first reference, then every second one, with None for gaps.
    streams = [list(stream) for stream in zip_longest(*references)]
    tokenizer = _choose_tokenizer("".join(targets[0] for targets in references[:200]))
    metrics = {
        "bleu": BLEU(tokenize=tokenizer, force=True),
        "bleu_lowercased": BLEU(tokenize=tokenizer, force=True, lowercase=True),
        "chrf": CHRF(),
    }
    return {name: metric.corpus_score(answers, streams).score for name, metric in metrics.items()}


def _choose_tokenizer(sample: str) -> str:
    """Choose by script, since the usual tokenizer takes a line without spaces for one word."""
    unspaced = len(_UNSPACED.findall(sample))
    if unspaced < len(sample) / 2:
        return "13a"
    return "zh" if len(_HAN.findall(sample)) > 0.9 * unspaced else "char"
