"""Prepares the data of a run that began in format 1, whose checkpoint holds no vocabulary."""

from collections import Counter

import regex

from seqling.jobs.words.blocking import BlockList
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.format1 import ADDRESS, PatternTokenizer
from seqling.jobs.words.train.corpus import Corpus, WordsRequest, hold_out
from seqling.jobs.words.train.data import (
    DEFAULT_MIN_COUNT,
    MAX_WORDS,
    WordsData,
    encode_corpus,
)
from seqling.jobs.words.train.earlier.format2 import with_secrets_hidden
from seqling.jobs.words.train.word_counts import WordCounts
from seqling.reading.texts import Document, read_texts
from seqling.text import prose
from seqling.text.vocabulary import Vocabulary, commonest

_MIN_SECRET_DIGITS = 5


def prepare(request: WordsRequest) -> WordsData:
    """Return the sentences, the dev set and the vocabulary that version 0.1.0 made of this data.

    Unlike in that version, a word that the text calls a password is trained on as UNKNOWN.
    """
    inputs, options, base = request.inputs, request.options, request.base
    documents = read_texts(inputs.without_targets("words"), request.files.encoding)
    wrapped_lines = sum(len(file.lines) for file in documents if prose.wrap_width(file.lines))
    is_wrapped = wrapped_lines > sum(len(file.lines) for file in documents) / 2
    text = WordText(lowercase=options.lowercase is not False, wrapped=is_wrapped, spellings={})

    train = _sentences(documents, is_training=True)
    documents[0].account.examples = len(train)  # They are not counted file by file.
    if inputs.dev:
        dev_documents = read_texts(inputs.dev.without_targets("words"), request.files.encoding)
        dev = _sentences(dev_documents, is_training=False)
    else:
        train, dev = hold_out(train)

    counts = Counter(
        text.symbol_of(token) for sentence in train for token in text.tokenizer.tokenize(sentence)
    )
    blocked = BlockList.read(options.block, text, base)
    allowed = {
        word: count
        for word, count in counts.items()
        if word not in blocked and not _was_secret(word)
    }
    words = commonest(allowed, options.min_count or DEFAULT_MIN_COUNT)[:MAX_WORDS]
    vocabulary = Vocabulary([*(base.target_symbols if base else ()), *words])
    corpus = Corpus(text, train, dev, [document.account for document in documents], facts={})
    word_counts = WordCounts(
        with_secrets_hidden(text.tokenizer.tokenize(sentence)) for sentence in train
    )
    symbol_counts = word_counts.by_symbol(text)
    return encode_corpus(corpus, word_counts, symbol_counts, vocabulary, blocked, request)


def _sentences(documents: list[Document], is_training: bool) -> list[str]:
    """Return the sentences that version 0.1.0 found in these files."""
    files = [tuple(document.lines) for document in documents]
    if is_training:  # Training left out repeated files and quoted lines.
        files = [
            tuple("" if line.startswith(">") else line for line in lines)
            for lines in dict.fromkeys(files)
        ]
    sentences: list[str] = []
    for lines in files:
        paragraphs = prose.paragraphs(lines, prose.wrap_width(lines))
        sentences += PatternTokenizer().sentences(paragraphs)
    return sentences


def _was_secret(word: str) -> bool:
    """Return whether version 0.1.0 kept a word out as a long number or an address."""
    digit_count = sum(map(str.isdigit, word))
    return digit_count >= _MIN_SECRET_DIGITS or bool(regex.fullmatch(ADDRESS, word))
