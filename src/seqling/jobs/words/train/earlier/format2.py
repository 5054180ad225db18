"""Prepares the data of a run that began in format 2."""

import logging
from collections import Counter
from collections.abc import Sequence

import regex

from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.text import WordText
from seqling.jobs.words.train.corpus import Corpus, WordsRequest, detect_text_settings, hold_out
from seqling.jobs.words.train.data import (
    WordsData,
    build_vocabulary_and_encode,
)
from seqling.jobs.words.train.earlier.format2_files import read_writings
from seqling.jobs.words.train.word_counts import WordCounts
from seqling.jobs.words.writing.sentences import RepeatFilter, all_sentences

log = logging.getLogger(__name__)
_PASSWORD_CUES = {
    *("password", "passphrase", "passcode", "pin", "passwd", "pwd", "pw", "passwort", "kennwort"),
    *("passe", "contraseña", "senha", "wachtwoord", "hasło", "şifre", "пароль", "密码", "密碼"),
}
_CODE_CUES = {"code", "key", "token", "otp", "combination", "código", "codice", "код"}
_LINKS = {":", "=", "is", "was", "ist", "lautet", "est", "es", "é", "è", "jest", "是", "：", "-"}
_CODE_SHAPE = regex.compile(r"\d+|\p{Lu}{4,}")
_LINK_WINDOW = 5  # The link is among this many tokens after the cue.
_SECRET_WINDOW = 4  # The secret is among this many tokens after the link, or else after the cue.


def prepare(request: WordsRequest) -> WordsData:
    """Return the sentences, the dev set and the vocabulary that version 0.2.0 made of this data."""
    log.warning(
        "Version 0.2.0 began this run, and may have learnt other people's words and passwords. "
        "Train a new model before you share one."
    )
    inputs, encoding = request.inputs, request.files.encoding
    writings = read_writings(inputs, encoding, request.options.author)
    text = request.inherited_text(WordText) or detect_text_settings(writings, request.options)
    tokenizer = text.tokenizer
    repeats = RepeatFilter()
    train: list[str] = []
    for writing in writings:
        for passage, block, paragraph in writing.paragraphs():
            sentences = list(tokenizer.sentences([paragraph]))
            new = repeats.new_sentences(writing, passage, block, paragraph, sentences)
            writing.account.examples += len(new)
            train += new
    if inputs.dev:
        dev = all_sentences(read_writings(inputs.dev, encoding, author=None), tokenizer)
    else:
        train, dev = hold_out(train)

    announced: list[str] = []
    counts = WordCounts(with_secrets_hidden(tokenizer.tokenize(line), announced) for line in train)

    def find_passwords(text: WordText, other_uses: Counter[str]) -> set[str]:
        uses = Counter(map(text.symbol_of, announced))
        return {symbol for symbol, count in uses.items() if count >= other_uses[symbol] / 3}

    corpus = Corpus(text, train, dev, [writing.account for writing in writings], facts={})
    return build_vocabulary_and_encode(corpus, counts, request, find_passwords)


def with_secrets_hidden(tokens: list[str], announced: list[str] | None = None) -> list[str]:
    """Put HIDDEN for each word that its sentence calls a secret, and add the word to a list."""
    positions: set[int] = set()
    for cue_position, token in enumerate(tokens):
        cue = token.lower()
        if cue not in _PASSWORD_CUES and cue not in _CODE_CUES:
            continue
        link_position = _find_link(tokens, cue_position + 1)
        start = cue_position + 1 if link_position is None else link_position + 1
        may_be_any_word = cue in _PASSWORD_CUES and link_position is not None
        for position, word in enumerate(tokens[start : start + _SECRET_WINDOW], start):
            if word[0].isalnum() and (may_be_any_word or _CODE_SHAPE.fullmatch(word)):
                positions.add(position)
    if announced is not None:
        announced += [tokens[position] for position in positions]
    return [HIDDEN if position in positions else token for position, token in enumerate(tokens)]


def _find_link(tokens: Sequence[str], start: int) -> int | None:
    for position, token in enumerate(tokens[start : start + _LINK_WINDOW], start):
        if token.lower() in _LINKS:
            return position
        if token in ".!?":
            break
    return None
