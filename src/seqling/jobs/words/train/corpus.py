"""Reads the sentences of a run, holds out a dev set, and detects how the text is written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from seqling.jobs.base.data import (
    DataRequest,
    choose_dev,
    warn_of_overlap,
)
from seqling.jobs.words.options import WordOptions
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.casing import looks_turkic
from seqling.jobs.words.tokenize.tokenizer import (
    SAMPLED_CHARACTERS,
    SAMPLED_PARAGRAPHS,
    ZERO_WIDTH_SPACE,
    looks_segmented,
)
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.passages import Writing, all_blocks, describe_left_out
from seqling.jobs.words.writing.sentences import all_sentences, sentences_to_learn
from seqling.options import FileOptions
from seqling.reading.account import Account
from seqling.results import percent

WordsRequest = DataRequest[FileOptions, WordOptions]

MAX_DEV_SENTENCES = 2000


@dataclass(frozen=True)
class Corpus:
    """The sentences of a run, and how they were read."""

    text: WordText
    train: list[str]
    dev: list[str]
    accounts: list[Account]
    facts: dict[str, str]
    withheld: Sequence[str] = ()  # The sentences that announce a secret.


def hold_out(sentences: list[str]) -> tuple[list[str], list[str]]:
    """Return the sentences to train on, and those for the dev set."""
    # They are chosen by position, so that a phrase that someone often writes stays in training.
    dev_indices = choose_dev(range(len(sentences)), "sentences", MAX_DEV_SENTENCES)
    train = [sentence for index, sentence in enumerate(sentences) if index not in dev_indices]
    return train, [sentences[index] for index in sorted(dev_indices)]


def read_corpus(request: WordsRequest) -> Corpus:
    """Read the training sentences, and either read a dev set or hold one out."""
    inputs, options, encoding = request.inputs, request.options, request.files.encoding
    writings = read_writings(inputs, encoding, options)
    text = request.inherited_text(WordText)
    text = text or _with_separator(detect_text_settings(writings, options), writings)
    train, withheld = sentences_to_learn(writings, text.tokenizer)
    if inputs.dev:
        dev_writings = read_writings(inputs.dev, encoding, options, is_dev=True)
        dev = all_sentences(dev_writings, text.tokenizer)
        warn_of_overlap(dev, train, "sentences")
    else:
        train, dev = hold_out(train)
    accounts = [writing.account for writing in writings]
    return Corpus(text, train, dev, accounts, _reading_facts(writings, text), withheld)


def detect_text_settings(writings: list[Writing], options: WordOptions) -> WordText:
    """Return the settings that suit this text, as yet without its spellings."""
    paragraphs = list(islice(chain.from_iterable(all_blocks(writings)), SAMPLED_PARAGRAPHS))
    return WordText(
        lowercase=options.lowercase is not False,
        wrapped=_wrapped_percent(writings) > 50,
        spellings={},
        bounds="segmented" if looks_segmented(paragraphs) else "unicode",
        is_turkic=looks_turkic("".join(paragraphs)[:SAMPLED_CHARACTERS]),
    )


def _with_separator(text: WordText, writings: list[Writing]) -> WordText:
    """Return the settings for text in which zero-width spaces part the words, if it is such."""
    if looks_segmented(chain.from_iterable(all_blocks(writings)), ZERO_WIDTH_SPACE):
        return replace(text, bounds="segmented", separator=ZERO_WIDTH_SPACE)
    return text


def _wrapped_percent(writings: list[Writing]) -> float:
    """Return the percentage of the lines that are in hard-wrapped files."""
    wrapped_lines = sum(writing.wrapped_lines for writing in writings)
    other_writings = [writing for writing in writings if not writing.wrapped_lines]
    other_lines = sum(len(block) for block in all_blocks(other_writings))
    return percent(wrapped_lines, wrapped_lines + other_lines)


def _reading_facts(writings: list[Writing], text: WordText) -> dict[str, str]:
    """Return the lines that tell the user how the text was read, and what was left out."""
    facts = {"read as": f"sentences; {_wrapped_percent(writings):.0f}% of the text is hard-wrapped"}
    if text.bounds == "segmented":
        facts["read as"] += "; it is already cut into words"
    if left_out := describe_left_out(writings):
        facts["left out"] = left_out
    return facts
