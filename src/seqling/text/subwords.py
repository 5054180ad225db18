"""Subwords by byte-pair encoding (Sennrich et al. 2016), as SentencePiece implements it.

A `table` is a trained SentencePiece model in base64, which is how a model file stores it.
"""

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

SPACE = "▁"  # Opens the first piece of each word.
_MAX_SENTENCES = 40_000
_MAX_MERGES = 16_000


def learn(sentences: Sequence[str]) -> str:
    """Return a subword table learnt from these sentences."""
    from sentencepiece import SentencePieceTrainer

    # SentencePiece passes over any sentence that has this character, which it keeps for itself.
    sentences = [sentence.replace("▅", " ").strip() or "." for sentence in sentences]
    alphabet_size = len({character for sentence in sentences for character in sentence})
    character_count = sum(map(len, sentences))
    # Small data gets few merges, so that each piece is seen often enough to be learnt.
    merge_count = min(10 + round(3 * math.sqrt(character_count)), _MAX_MERGES)
    if len(sentences) > _MAX_SENTENCES:
        sentences = random.Random(0).sample(sentences, _MAX_SENTENCES)
    table = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=table,
        model_type="bpe",  # Several times quicker to learn than the unigram kind.
        vocab_size=alphabet_size + merge_count,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentence_length=4 * limits.PAIR_CHARACTERS,  # In bytes of UTF-8.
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
    """Return every piece in merge order: of two possible merges, the earlier is made first."""
    processor = _processor(table)
    # Id 0 is the unknown piece.
    return [processor.id_to_piece(piece_id) for piece_id in range(1, len(processor))]


def split(text: str, table: str) -> list[str]:
    """Split a text into subwords. A character that the table lacks is a token by itself."""
    processor = _processor(table)
    unknown_id = processor.unk_id()
    tokens: list[str] = []
    for piece in processor.encode(text, out_type=str):
        if processor.piece_to_id(piece) == unknown_id:
            tokens.extend(piece)  # A run of unseen characters comes back as one piece.
        else:
            tokens.append(piece)
    return tokens


def join(tokens: Sequence[str]) -> str:
    """Join subwords into a text, with one space between words."""
    words = "".join(tokens).split(SPACE)
    return " ".join(filter(None, words))
