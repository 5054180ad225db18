"""SentencePiece subwords. A model's file holds the learnt table as base64 text."""

import base64
import io
import math
import random
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from seqling import limits

if TYPE_CHECKING:  # Most models have no subwords, and should not wait for the import.
    from sentencepiece import SentencePieceProcessor

SPACE = "▁"
_MOST_SENTENCES = 40_000
_MOST_PIECES = 16_000


def learn(sentences: Sequence[str]) -> str:
    """Small data gets short pieces, so that each is seen often enough to be learnt."""
    from sentencepiece import SentencePieceTrainer

    # SentencePiece passes over any sentence that has this character, which it keeps for itself.
    sentences = [sentence.replace("▅", " ").strip() or "." for sentence in sentences]
    characters = len({character for sentence in sentences for character in sentence})
    size = characters + min(10 + round(3 * math.sqrt(sum(map(len, sentences)))), _MOST_PIECES)
    if len(sentences) > _MOST_SENTENCES:
        sentences = random.Random(0).sample(sentences, _MOST_SENTENCES)
    table = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=table,
        model_type="bpe",  # Several times quicker to learn than the unigram kind.
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentence_length=4 * limits.PAIR_CHARACTERS,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    return base64.b64encode(table.getvalue()).decode()


@lru_cache(maxsize=16)
def _processor(table: str) -> "SentencePieceProcessor":
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=base64.b64decode(table))


def pieces(table: str) -> list[str]:
    """Every piece. Of two that could be made by joining neighbours, the earlier is made first."""
    processor = _processor(table)
    return [processor.id_to_piece(number) for number in range(1, len(processor))]


def split(text: str, table: str) -> list[str]:
    processor = _processor(table)
    found = processor.encode(text, out_type=str)
    unknown = processor.unk_id()
    # A run of unseen characters comes back as one piece.
    return [s for p in found for s in (p if processor.piece_to_id(p) == unknown else [p])]


def join(tokens: Sequence[str]) -> str:
    return " ".join(filter(None, "".join(tokens).split(SPACE)))
