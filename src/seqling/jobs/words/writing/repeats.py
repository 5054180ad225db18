"""Text that is repeated counts once, or else a secret would look like a habit."""

from functools import partial

from seqling.jobs.words.tokenize.bounds import Bounds
from seqling.jobs.words.writing.passages import Writing

# In words. Anything shorter may well be a phrase that someone often writes.
_SHORTEST_PARAGRAPH, _SHORTEST_LINE = 4, 12
_LONGEST_BLOCK = 8  # More lines than this between blank ones are a list of sentences.


def all_sentences(writings: list[Writing], bounds: Bounds) -> list[str]:
    blocks = (block for own in writings for passage in own.passages for block in passage.blocks)
    return [sentence for block in blocks for sentence in bounds.sentences(block)]


def said_once(writings: list[Writing], bounds: Bounds) -> list[str]:
    found: list[str] = []
    first_seen: dict[int, int] = {}  # The passage in which each text was first met.
    passages = ((writing, passage) for writing in writings for passage in writing.passages)
    for number, (writing, passage) in enumerate(passages):
        before, is_chat = len(found), bool(passage.author) and not writing.is_mail
        is_repeat = partial(_is_repeat, first_seen, 0 if is_chat else number)
        for block in passage.blocks:
            stands_apart = len(passage.blocks) > 1 and len(block) < _LONGEST_BLOCK
            for paragraph in block:
                kept = sentences = list(bounds.sentences([paragraph]))
                is_paragraph = stands_apart or (len(sentences) > 1 and not is_chat)
                if is_repeat(paragraph, _SHORTEST_PARAGRAPH if is_paragraph else _SHORTEST_LINE):
                    kept = []
                elif len(sentences) > 1:
                    kept = [own for own in sentences if not is_repeat(own, _SHORTEST_LINE)]
                writing.left_out["repeated passages"] += len(kept) < len(sentences)
                found += kept
        writing.account.examples += len(found) - before
    return found


def _is_repeat(first_seen: dict[int, int], passage: int, text: str, shortest: int) -> bool:
    """A text from another passage need be only as long as a short paragraph."""
    words = text.split()
    if (size := len(words) if len(words) > 1 else len(text) // 3) < _SHORTEST_PARAGRAPH:
        return False
    is_new = (key := hash("".join(words).casefold())) not in first_seen
    is_from_elsewhere = first_seen.setdefault(key, passage) != passage
    return not is_new and (size >= shortest or is_from_elsewhere)
