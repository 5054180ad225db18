"""BLEU and chrF, as sacrebleu computes them."""

from collections.abc import Sequence

import regex
from sacrebleu import BLEU, CHRF

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_HAN = regex.compile(r"\p{Han}")


def figures(answers: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """Each answer may have any number of references."""
    columns = [
        [own[n] if n < len(own) else None for own in references]
        for n in range(max(map(len, references)))
    ]
    tokenize = _tokenizer("".join(own[0] for own in references[:200]))
    metrics = {
        "bleu": BLEU(tokenize=tokenize, force=True),
        "bleu_lowercased": BLEU(tokenize=tokenize, force=True, lowercase=True),
        "chrf": CHRF(),
    }
    return {
        name: metric.corpus_score(answers, columns).score  # type: ignore[arg-type]
        for name, metric in metrics.items()
    }


def _tokenizer(sample: str) -> str:
    """Split at spaces, a line of a script that has none would be one word."""
    unspaced = len(_UNSPACED.findall(sample))
    if unspaced < len(sample) / 2:
        return "13a"
    return "zh" if len(_HAN.findall(sample)) > 0.9 * unspaced else "char"
