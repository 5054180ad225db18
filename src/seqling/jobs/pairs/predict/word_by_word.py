"""Answering lines so that each distinct word is searched once, however the lines arrive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from seqling import limits
from seqling.jobs.base.seq2seq.model import Lexicon, Seq2SeqModel
from seqling.jobs.pairs.predict.running_text import RunningText, Token, word_of
from seqling.reading.lines import check_length
from seqling.results import Answer
from seqling.text.units import BLANKS

_REMEMBERED_WORDS = 100_000


@dataclass(frozen=True)
class Listed:
    """The texts that a lexicon answers."""

    model: Seq2SeqModel[Any]
    lexicon: Lexicon

    def __bool__(self) -> bool:
        return bool(self.lexicon)

    def __contains__(self, text: object) -> bool:
        fits = isinstance(text, str) and len(text) <= limits.PAIR_CHARACTERS
        return fits and self.model.lexicon_key(str(text)) in self.lexicon


@dataclass(frozen=True)
class WordByWord:
    text: RunningText
    answer_words: Callable[[Sequence[str]], list[Answer]]
    listed: Listed
    nbest: int
    _known: dict[str, Answer] = field(default_factory=dict)

    def _tokens(self, line: str) -> list[Token] | None:
        if self.text.is_one_input(line) or (self.listed and line in self.listed):
            return None
        check_length(line)
        return self.text.tokens(line, self.listed)

    def answer_all(self, lines: Sequence[str]) -> list[Answer]:
        split, known = [*map(self._tokens, lines)], self._known
        if len(known) * self.nbest > _REMEMBERED_WORDS:
            known.clear()
        words = dict.fromkeys(own.text for each in split for own in each or () if own.is_word)
        searched = {word: self.text.as_searched(word) for word in words if word not in known}
        new = [word for word in dict.fromkeys(searched.values()) if word not in known]
        single = [line for line, tokens in zip(lines, split, strict=True) if tokens is None]
        found = iter(self.answer_words([*new, *single]))
        known.update({word: next(found) for word in new})
        known.update({word: known[own] for word, own in searched.items()})
        return [
            _as_a_word(next(found))
            if tokens is None
            else self.text.answer(line, tokens, known.__getitem__, self.nbest)
            for line, tokens in zip(lines, split, strict=True)
        ]


def _as_a_word(answer: Answer) -> Answer:
    if answer.outputs:
        word = answer.input.strip(BLANKS)
        answer.words = [word_of(Token(word, answer.input.index(word), True), answer)]
    return answer
