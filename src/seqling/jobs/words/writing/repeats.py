"""Turns writings into sentences. Copied text counts once, or a secret would look like a habit."""

from seqling.jobs.words.tokenize.tokenizer import Tokenizer
from seqling.jobs.words.writing.passages import Passage, Writing, all_blocks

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


def sentences_without_repeats(writings: list[Writing], tokenizer: Tokenizer) -> list[str]:
    """Return the sentences that are not copies. Each writing records what it gave and lost."""
    repeats = _RepeatFilter(tokenizer)
    passages = ((writing, passage) for writing in writings for passage in writing.passages)
    sentences = []
    for passage_number, (writing, passage) in enumerate(passages):
        kept = repeats.new_sentences(writing, passage, passage_number)
        writing.account.examples += len(kept)
        sentences += kept
    return sentences


class _RepeatFilter:
    """Remembers the paragraphs and sentences so far, to leave out later copies of them."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._first_passages: dict[int, int] = {}  # Where each text was first met, by its hash.

    def new_sentences(self, writing: Writing, passage: Passage, passage_number: int) -> list[str]:
        """Return a passage's sentences, less the copies of earlier paragraphs and sentences."""
        is_chat = bool(passage.author) and not writing.is_mail
        if is_chat:
            passage_number = _CHAT_PASSAGE
        kept = []
        for block in passage.blocks:
            stands_apart = len(passage.blocks) > 1 and len(block) < _MIN_LIST_LINES
            for paragraph in block:
                sentences = list(self._tokenizer.sentences([paragraph]))
                is_paragraph = stands_apart or (len(sentences) > 1 and not is_chat)
                min_words = _MIN_PARAGRAPH_WORDS if is_paragraph else _MIN_SENTENCE_WORDS
                if self._is_copy(paragraph, passage_number, min_words):
                    new = []
                elif len(sentences) > 1:
                    new = [
                        sentence
                        for sentence in sentences
                        if not self._is_copy(sentence, passage_number, _MIN_SENTENCE_WORDS)
                    ]
                else:  # A lone sentence is its paragraph, and would be taken for a copy of that.
                    new = sentences
                if len(new) < len(sentences):
                    writing.left_out["repeated passages"] += 1
                kept += new
        return kept

    def _is_copy(self, text: str, passage_number: int, min_words: int) -> bool:
        """Return whether a text has been met before and is long enough, and remember a new one.

        A text that was met in another passage need be only as long as a short paragraph.
        """
        words = text.split()
        word_count = len(words) if len(words) > 1 else len(text) // _CHARACTERS_PER_WORD
        if word_count < _MIN_PARAGRAPH_WORDS:
            return False
        key = hash("".join(words).casefold())
        if key not in self._first_passages:
            self._first_passages[key] = passage_number
            return False
        return word_count >= min_words or self._first_passages[key] != passage_number
