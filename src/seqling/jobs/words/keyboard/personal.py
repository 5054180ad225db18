"""What one person has written, as counts of words and short runs, mixed over an unchanged model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seqling.errors import OptionError
from seqling.ids import RESERVED, Doubles
from seqling.jobs.base.model import require_strings
from seqling.jobs.words.blocking import Blocked
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.keyboard.suggestions import Suggester
from seqling.jobs.words.keyboard.typos import WordList
from seqling.jobs.words.options import OPTIONS
from seqling.jobs.words.privacy.secrets import announced, is_secret
from seqling.jobs.words.tokenize.bounds import LONGEST_SENTENCE, can_be_offered, is_word, pieces
from seqling.jobs.words.tokenize.casing import visible
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.repeats import said_once
from seqling.modelfile import storage
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Suggestion
from seqling.text import prose
from seqling.text.units import composed

_KIND = "personal layer"
START = "\n"  # Stands before a sentence. No token is a blank.
MOST_WORDS, MOST_RUNS = 20_000, 150_000
LONGEST_WORD = 40
# The most that single words may take of the probability, and the count at which they take half.
WORDS_SHARE, WORDS_TO_TRUST = 0.3, 300
# A context seen n times with k different words after it takes n / (n + this * k + this).
DOUBT = 3.0


class Personal:
    def __init__(self, keyboard: Keyboard, path: FilePath | None) -> None:
        self._keyboard = keyboard
        self._vocabulary = keyboard.runtime.vocabulary
        self._text = keyboard.runtime.text
        self._path = Path(path) if path else None
        self._counts: dict[str, int] = {}  # The least lately used first.
        self._runs: dict[tuple[str, ...], dict[str, int]] = {}  # What follows one token, or two.
        self._spellings: dict[str, str] = {}
        self._hidden: set[str] = set()  # Forgotten words that the model itself knows.
        if (
            self._path
            and self._path.exists()
            and (self._path.is_dir() or self._path.stat().st_size)
        ):
            self._read(self._path)
        self._number()

    def _number(self) -> None:
        """Give the words that the model lacks ids after its own."""
        self._known = len(self._vocabulary)
        self._ids: dict[str, int] = {}
        self._new_words: list[str] = []
        self._uses = np.zeros(self._known + MOST_WORDS + LONGEST_SENTENCE + 1)
        self._suggester: tuple[Suggester, Suggester] | None = None
        self._run_count = sum(map(len, self._runs.values()))
        for symbol, count in self._counts.items():
            self._uses[self._id(symbol)] = count

    def _id(self, symbol: str) -> int:
        if (token := self._vocabulary.ids.get(symbol) or self._ids.get(symbol)) is None:
            token = self._ids[symbol] = self._known + len(self._new_words)
            self._new_words.append(symbol)
            self._suggester = None
        return token

    def learn(self, text: str) -> None:
        lines = composed(require_strings([text])[0]).split("\n")
        self.learn_sentences(
            self._text.splitter.sentences(prose.paragraphs(lines, prose.wrap_width(lines)))
        )

    def learn_from(self, data: TextData, **options: Any) -> int:
        chosen = OPTIONS.parse("learn", options)
        writings = read_writings(Inputs(data), chosen.files.encoding, chosen.text.author)
        sentences = said_once(writings, self._text.splitter)
        self.learn_sentences(sentences)
        return len(sentences)

    def learn_sentences(self, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            for tokens in pieces(self._text.splitter.tokenize(sentence)):
                self._learn_tokens(tokens)
                if len(self._counts) > MOST_WORDS or self._run_count > MOST_RUNS:
                    self._make_room()

    def _learn_tokens(self, tokens: list[str]) -> None:
        before: tuple[str, ...] = (START,)
        secrets, is_first = set(announced(tokens)), True
        for at, token in enumerate(tokens):
            if at in secrets or len(token) > LONGEST_WORD or is_secret(token):
                before = ()
                continue
            symbol = self._text.symbol(token)
            self._counts[symbol] = self._counts.pop(symbol, 0) + 1
            self._uses[own := self._id(symbol)] += 1
            self._hidden.discard(symbol)
            # A sentence's first capital says nothing, unless nothing else is known.
            is_telling = own >= self._known and not (is_first and symbol in self._spellings)
            if is_telling and self._spellings.get(symbol) != (spelling := visible(token)):
                self._spellings[symbol], self._suggester = spelling, None
            for context in {before, before[-1:]} - {()}:
                following = self._runs.setdefault(context, {})
                self._run_count += symbol not in following
                following[symbol] = following.get(symbol, 0) + 1
            before, is_first = (*before[-1:], symbol), is_first and not is_word(token)

    def _make_room(self) -> None:
        """Keep three quarters of the words, by use and recency, and the runs that have recurred."""
        ages = {symbol: n / len(self._counts) for n, symbol in enumerate(self._counts)}
        ranked = sorted(ages, key=lambda own: -math.log(self._counts[own]) - 3 * ages[own])
        least = 1
        while least == 1 or self._run_count > MOST_RUNS * 3 // 4:
            least *= 2
            self._keep(set(ranked[: MOST_WORDS * 3 // 4]), least)

    def _keep(self, words: set[str], least: int) -> None:
        self._counts = {own: count for own, count in self._counts.items() if own in words}
        self._spellings = {own: text for own, text in self._spellings.items() if own in words}
        self._runs = _runs_among(self._runs, words | {START}, least)
        self._number()

    def forget(self, word: str) -> None:
        """Forget it in any letter case, with its possessives. Writing it again brings it back."""
        tokens = self._text.splitter.tokenize(composed(require_strings([word])[0]))
        gone = Blocked.of_words(tokens, self._text)
        self._keep({own for own in self._counts if own not in gone}, least=1)
        self._hidden |= {own for own in self._vocabulary.symbols if own in gone}

    def suggest(self, text: str, n: int = 3, **options: Any) -> list[Suggestion]:
        block = OPTIONS.parse("suggest", options).answering.block
        return self._keyboard.suggest(require_strings([text]), n, block, self)[0]

    def suggester(self, plain: Suggester, blocked: Blocked) -> Suggester:
        if self._suggester is None or self._suggester[0] is not plain:
            spellings = [self._spellings.get(own, own) for own in self._new_words]
            offered = [
                n for n, own in enumerate(spellings) if can_be_offered(own) and own not in blocked
            ]
            ids, rare = (
                self._known + np.array(offered, dtype=np.int64),
                plain.usual[RESERVED:].min(),
            )
            words = WordList(
                [spellings[n] for n in offered], ids, np.zeros(len(ids)), self._text.casing
            )
            usual = np.append(plain.usual, np.full(len(spellings), rare))
            own = Suggester(
                self._text, [*plain.spellings, *spellings], usual, [*plain.lists, words]
            )
            self._suggester = plain, own
        own = self._suggester[1]
        return replace(own, usual=self._without_hidden(own.usual.copy())) if self._hidden else own

    def mixed(self, plain: Doubles, context: Sequence[str]) -> Doubles:
        """The model's distribution after `context`, with this person's own mixed in."""
        uses = self._uses[: self._known + len(self._new_words)]
        trust = WORDS_SHARE / (uses.sum() + WORDS_TO_TRUST)
        found = uses * trust
        found[: self._known] += (1 - found.sum()) * plain
        before = (START, *map(self._text.symbol, context[-2:]))[-2:]
        for own in dict.fromkeys([before[-1:], before]):
            if following := self._runs.get(own):
                counts = np.fromiter(following.values(), float)
                total = counts.sum() + DOUBT * (len(counts) + 1)
                found *= 1 - counts.sum() / total
                found[[self._id(symbol) for symbol in following]] += counts / total
        return self._without_hidden(found)

    def _without_hidden(self, shares: Doubles) -> Doubles:
        shares[self._vocabulary.encode(self._hidden)] = 0
        return shares

    def save(self) -> None:
        """Runs written only once stay out of the file, so that no sentence can be rebuilt."""
        if not self._path:
            raise OptionError("This layer has no file. Give its path to `personal`.", "personal")
        storage.check_destination(self._path, f"a {_KIND}")
        runs = _runs_among(self._runs, {*self._counts, START}, least=2)
        header = {
            "counts": self._counts,
            "runs": sorted(runs.items()),
            "spellings": {own: text for own, text in self._spellings.items() if own != text},
            "hidden": sorted(self._hidden),
        }
        storage.write(self._path, _KIND, header, {}, is_private=True)

    def _read(self, path: Path) -> None:
        header, _ = storage.read(path, _KIND)
        self._counts, self._spellings = header["counts"], header["spellings"]
        self._hidden = self._vocabulary.ids.keys() & header["hidden"]
        self._runs = {tuple(context): following for context, following in header["runs"]}


def _runs_among(
    runs: dict[tuple[str, ...], dict[str, int]], words: set[str], least: int
) -> dict[tuple[str, ...], dict[str, int]]:
    return {
        context: kept
        for context, following in runs.items()
        if words.issuperset(context)
        and (kept := {own: n for own, n in following.items() if n >= least and own in words})
    }
