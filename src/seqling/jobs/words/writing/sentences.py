"""Turns writings into the sentences to learn.

Those that announce a secret are withheld. Copied text counts once, or a secret would look like a
habit.
"""

from itertools import compress, tee
from typing import NamedTuple

from seqling.jobs.words.privacy.announcements import mark_secret_sentences
from seqling.jobs.words.tokenize.tokenizer import Tokenizer
from seqling.jobs.words.writing.passages import Block, Passage, Writing, all_blocks

# The lengths from which a repeat is taken for a copy. Anything shorter may well be a phrase that
# someone often writes.
_MIN_PARAGRAPH_WORDS = 4
_MIN_SENTENCE_WORDS = 12
_CHARACTERS_PER_WORD = 3  # In text without spaces.
_MIN_LIST_LINES = 8  # So many lines between blank ones are a list of sentences, not paragraphs.
_CHAT_PASSAGE = 0  # All chat messages count as one passage.


def all_sentences(writings: list[Writing], tokenizer: Tokenizer) -> list[str]:
    """Return every sentence, repeated or not."""
    return [sentence for block in all_blocks(writings) for sentence in tokenizer.sentences(block)]


class Sentences(NamedTuple):
    """The sentences of some writings, without copies."""

    learnt: list[str]
    withheld: list[str]  # Those that announce a secret, or may be one.


def sentences_to_learn(writings: list[Writing], tokenizer: Tokenizer) -> Sentences:
    """Return the writings' sentences. Each writing records how many it gave and lost."""
    repeats = RepeatFilter()
    sentences = Sentences([], [])
    for writing in writings:
        paragraphs, paragraphs_to_mark = tee(
            (passage, block, paragraph, list(tokenizer.sentences([paragraph])))
            for passage, block, paragraph in writing.paragraphs()
        )
        all_marks = mark_secret_sentences(found for *_, found in paragraphs_to_mark)
        for (passage, block, paragraph, paragraph_sentences), marks in zip(
            paragraphs, all_marks, strict=True
        ):
            withheld = list(compress(paragraph_sentences, marks))
            new = repeats.new_sentences(writing, passage, block, paragraph, paragraph_sentences)
            if withheld:
                writing.left_out["sentences about passwords"] += len(withheld)
                sentences.withheld.extend(withheld)
                secret = set(withheld)
                new = [sentence for sentence in new if sentence not in secret]
            writing.account.examples += len(new)
            sentences.learnt.extend(new)
    return sentences


class RepeatFilter:
    """Remembers the paragraphs and sentences so far, to leave out later copies of them."""

    def __init__(self) -> None:
        self._first_passages: dict[int, int] = {}  # Where each text was first met, by its hash.

    def new_sentences(
        self, writing: Writing, passage: Passage, block: Block, paragraph: str, sentences: list[str]
    ) -> list[str]:
        """Return a paragraph's sentences, less the copies of earlier paragraphs and sentences."""
        is_chat = bool(passage.author) and not writing.is_mail
        passage_id = _CHAT_PASSAGE if is_chat else id(passage)
        stands_apart = len(passage.blocks) > 1 and len(block) < _MIN_LIST_LINES
        is_paragraph = stands_apart or (len(sentences) > 1 and not is_chat)
        min_words = _MIN_PARAGRAPH_WORDS if is_paragraph else _MIN_SENTENCE_WORDS
        if self._is_copy(paragraph, passage_id, min_words):
            new = []
        elif len(sentences) > 1:
            new = [
                sentence
                for sentence in sentences
                if not self._is_copy(sentence, passage_id, _MIN_SENTENCE_WORDS)
            ]
        else:  # A lone sentence is its paragraph, and would be taken for a copy of that.
            new = sentences
        if len(new) < len(sentences):
            writing.left_out["repeated passages"] += 1
        return new

    def _is_copy(self, text: str, passage_id: int, min_words: int) -> bool:
        """Return whether a text has been met before and is long enough, and remember a new one.

        A text that was met in another passage need be only as long as a short paragraph.
        """
        words = text.split()
        word_count = len(words) if len(words) > 1 else len(text) // _CHARACTERS_PER_WORD
        if word_count < _MIN_PARAGRAPH_WORDS:
            return False
        key = hash("".join(words).casefold())
        if key not in self._first_passages:
            self._first_passages[key] = passage_id
            return False
        return word_count >= min_words or self._first_passages[key] != passage_id
