"""Counts a training text's words, and finds from the counts their spellings and the secrets."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.tokenizer import cut_long_sentence, is_word
from seqling.text.vocabulary import Sequences, Tally, Vocabulary

# While tokens are counted, this prefix marks a sentence's first word, whose capital says nothing
# about the word. No token starts with a blank.
_FIRST_WORD = "\n"
# A word with a capital and the same word without are two symbols if each has at least this count,
# and this share of the two.
_MIN_CASE_COUNT = 5
_MIN_CASE_SHARE = 0.2


class WordCounts:
    """A training text's tokens, counted as they were written."""

    def __init__(self, sentences: Iterable[list[str]]) -> None:
        self._tally = Tally(part for tokens in sentences for part in _marked_tokens(tokens))
        self._token_counts = self._tally.counts

    def cased_words(self, text: WordText) -> list[str]:
        """Return the capitalized words that are also common without a capital, as Sie is."""
        words = []
        for token, count in self._token_counts.items():
            if not (token.istitle() and token.isalpha()):  # A marked token is not alphabetic.
                continue
            lower_count = self._token_counts.get(text.casing.lower(token), 0)
            min_count = max(_MIN_CASE_COUNT, _MIN_CASE_SHARE * (count + lower_count))
            if count >= min_count and lower_count >= min_count:
                words.append(token)
        return sorted(words)

    def by_symbol(self, text: WordText) -> Counter[str]:
        """Return the count of each symbol."""
        symbol_counts: Counter[str] = Counter()
        for token, count in self._token_counts.items():
            symbol_counts[_symbol_of(text, token)] += count
        return symbol_counts

    def secret_symbols(self, text: WordText, symbol_counts: Counter[str]) -> set[str]:
        """Return the symbols that are secrets so often that they count as secrets everywhere."""
        secrets = set()
        for token, count in self._token_counts.items():
            if is_secret(token.removeprefix(_FIRST_WORD)):
                # In lower case, a spelling such as "qWeRtY" would pass for a word.
                symbol = _symbol_of(text, token)
                if count >= symbol_counts[symbol] / 2:
                    secrets.add(symbol)
        return secrets

    def usual_spellings(self, text: WordText) -> dict[str, str]:
        """Return each symbol's commonest spelling, if possible from inside a sentence."""

        def priority(token: str) -> tuple[bool, int]:
            return not token.startswith(_FIRST_WORD), self._token_counts[token]

        spellings = {}
        for token in sorted(self._token_counts, key=priority):  # A later one overwrites.
            word = token.removeprefix(_FIRST_WORD).replace("\xad", "")  # Soft hyphens go.
            if text.lowercase and token.startswith(_FIRST_WORD):
                word = _without_sentence_capital(text, word)
            if word and not is_secret(word):  # A soft hyphen can be a whole token.
                spellings[_symbol_of(text, token)] = word
        return spellings

    def encode(self, text: WordText, vocabulary: Vocabulary) -> Sequences:
        """Return the sentences as rows of ids."""
        return self._tally.rows(vocabulary, partial(_symbol_of, text))


def _marked_tokens(tokens: list[str]) -> Iterator[list[str]]:
    """Yield a sentence's tokens, in parts if it is long, with its first word marked."""
    first_word = next((position for position, token in enumerate(tokens) if is_word(token)), None)
    if first_word is not None:
        tokens[first_word] = _FIRST_WORD + tokens[first_word]
    return cut_long_sentence(tokens)


def _symbol_of(text: WordText, marked_token: str) -> str:
    return text.symbol_of(marked_token.removeprefix(_FIRST_WORD))


def _without_sentence_capital(text: WordText, word: str) -> str:
    """Return a sentence's first word as it would be later on. "NATO" and "I'm" stay as they are."""
    has_other_capitals = word[1:] != word[1:].lower()
    if has_other_capitals or word.startswith(("I'", "I’")):
        return word
    return text.casing.lower(word[:1]) + word[1:]
