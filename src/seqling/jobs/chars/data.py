"""Reads the text that a chars model trains on, as one running text or as a list of items."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from seqling import limits
from seqling.errors import DataError
from seqling.ids import END, IGNORED, Bools, Ids
from seqling.jobs.base.batches import Batch
from seqling.jobs.base.data import (
    MIN_EXAMPLES,
    Data,
    DataRequest,
    choose_dev,
    fingerprint,
    show_tokens,
    warn_of_overlap,
)
from seqling.jobs.chars.options import CharOptions
from seqling.jobs.chars.text import CharText, read_documents
from seqling.modelfile.contents import Contents
from seqling.modelfile.storage import Arrays
from seqling.options import FileOptions, TrainOptions
from seqling.reading.texts import Document
from seqling.text.hashed import hashes_of
from seqling.text.prose import wrap_width
from seqling.text.units import BLANKS
from seqling.text.vocabulary import Sequences, Vocabulary, commonest

_MIN_CHARACTERS = 100
_MAX_DEV_ITEMS = 1500
_SNIFFED_LINES = 5000  # Of each file, to tell items from running text.
_CLAUSE_ENDS = ".,;:!?{}。，；：！？"
# Shorter lines, such as a speaker's name, recur in any two texts.
_MIN_OVERLAP_LENGTH = 30
# Now and then a row starts afresh, as scoring and prompts do.
_RESTART_SHARE = 0.05


@dataclass(frozen=True, kw_only=True)
class CharsData(Data):
    """The training data of a chars run. Each row of `targets` is an item, or the whole text."""

    text: CharText
    dev: list[str]
    window: int  # The characters of running text in each row of a batch.
    carry_state: bool  # Whether a row goes on from where it was in the last batch.


class RunningTextData(CharsData):
    """One running text, which is learnt in windows by truncated backpropagation through time."""

    def _usable_window(self) -> int:
        """Return the window, made shorter than the text if need be."""
        return min(self.window, self.tokens - 2)

    def tokens_per_step(self, batch_size: int) -> float:
        """Return the number of characters in a batch."""
        return batch_size * self._usable_window()

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Yield batches whose rows start at random places and read on, wrapping at the end."""
        ids = self.targets.ids[:-1]  # Without the closing END.
        rows, window = options.batch_size, self._usable_window()
        steps_per_epoch = max(len(ids) // (rows * window), 1)
        for step in count(first_step):
            rng = np.random.default_rng([options.seed, step])
            if self.carry_state:
                # The rows are evenly spaced, from an offset that is new in each epoch.
                epoch, step_in_epoch = divmod(step, steps_per_epoch)
                offset = np.random.default_rng([options.seed, epoch, 1]).integers(len(ids))
                starts = offset + np.arange(rows) * len(ids) // rows + step_in_epoch * window
                carried = (rng.random(rows) >= _RESTART_SHARE) & (step_in_epoch > 0)
            else:
                starts = rng.integers(len(ids), size=rows)
                carried = np.zeros(rows, dtype=bool)
            yield _window_batch(ids, starts, window, carried)


def _window_batch(ids: NDArray[np.int32], starts: Ids, window: int, carried: Bools) -> Batch:
    """Return a batch of the windows at `starts` [B]. The `carried` rows may keep their state."""
    positions = (starts + np.arange(-1, window)[:, None]) % len(ids)  # [1 + T, B]
    tokens = ids[positions].astype(np.int64)
    previous, window_tokens = tokens[0], tokens[1:]

    # The text's start does not follow its end, so nothing is learnt or carried across the wrap.
    is_past_wrap = np.maximum.accumulate(positions[:-1] > positions[1:])  # [T, B]
    targets = np.where(is_past_wrap, IGNORED, window_tokens)
    targets[0] = window_tokens[0]  # No row is left without a target.
    last_window_wrapped = positions[0] < window
    carried = carried & ~last_window_wrapped
    return Batch(targets, previous=np.where(carried, previous, END), carried=carried)


@dataclass(frozen=True)
class _Split:
    """The training and dev examples, with what else was learnt in choosing them."""

    text: CharText
    train: list[str]
    dev: list[str]
    facts: dict[str, str]
    tables: Arrays = field(default_factory=dict)


def prepare(request: DataRequest[FileOptions, CharOptions]) -> CharsData:
    """Return the training text as ids, with its vocabulary and a dev set."""
    options = request.options
    documents = read_documents(request.inputs, request.files)
    dev_documents = read_documents(request.inputs.dev, request.files)
    text = request.inherited_text(CharText)
    if text is None:
        read_as = options.read_as or ("items" if _looks_like_items(documents) else "text")
        text = CharText(read_as, bool(options.lowercase))
    if text.has_items:
        split = _split_items(text, documents, dev_documents, request.base)
    else:
        split = _split_running_text(text, documents, dev_documents)

    vocabulary = _vocabulary(request, split.train)
    case = "lower case" if text.lowercase else "case kept"
    data_class = CharsData if text.has_items else RunningTextData
    return data_class(
        accounts=[document.account for document in documents],
        facts=split.facts | {"tokens": f"characters ({len(vocabulary.symbols):,} kinds), {case}"},
        # One more character than is shown, so that a longer example gets its ellipsis.
        examples=[show_tokens(example[:41]) for example in split.train[:5]],
        fingerprints={
            "training data": fingerprint(split.train),
            "dev data": fingerprint(split.dev),
        },
        text=split.text,
        target=vocabulary,
        targets=Sequences.of(map(vocabulary.encode, split.train)),
        tables=split.tables,
        earlier_examples=request.earlier_examples,
        dev=split.dev,
        window=options.window,
        carry_state=options.carry_state,
    )


def _looks_like_items(documents: list[Document]) -> bool:
    """Return whether the files are lists of items, and not running text.

    Items are short, vary in length, are indented alike, and seldom end as a clause does.
    """
    lines = [
        line
        for document in documents
        for line in document.lines[:_SNIFFED_LINES]
        if line.strip(BLANKS)
    ]
    short_length, long_length = np.percentile([len(line) for line in lines], [25, 95])
    is_wrapped = short_length >= max(30, 0.8 * long_length) or wrap_width(documents[0].lines)
    clause_count = sum(line.rstrip()[-1:] in _CLAUSE_ENDS for line in lines)
    indented_count = sum(line[0] in BLANKS for line in lines)
    unindented_count = len(lines) - indented_count
    return bool(
        len(set(lines)) >= MIN_EXAMPLES
        and long_length <= 120
        and not is_wrapped
        and clause_count < 0.3 * len(lines)
        and min(indented_count, unindented_count) < 0.2 * len(lines)
    )


def _vocabulary(request: DataRequest[FileOptions, CharOptions], train: list[str]) -> Vocabulary:
    """Return the checkpoint's vocabulary, or else the --from model's and the data's characters."""
    if request.resumed:
        return Vocabulary(request.resumed.target_symbols)
    counts: Counter[str] = Counter()
    for example in train:
        counts.update(example)
    inherited = request.base.target_symbols if request.base else []
    return Vocabulary([*inherited, *commonest(counts, request.options.min_count or 1)])


def _split_items(
    text: CharText, documents: list[Document], dev_documents: list[Document], base: Contents | None
) -> _Split:
    """Remove duplicate items, and hold some out unless there are dev files."""
    all_items = [item for document in documents for item in _read_items(text, document)]
    items = list(dict.fromkeys(all_items))
    held_out = choose_dev(items, "distinct items", _MAX_DEV_ITEMS)  # Also refuses too few items.
    if dev_documents:
        train = items
        dev = [item for document in dev_documents for item in _read_items(text, document)]
        warn_of_overlap(dev, train, "items")
    else:
        train = [item for item in items if item not in held_out]
        dev = [item for item in items if item in held_out]

    longest_item = max(map(len, items))
    hashes = hashes_of([*items, *dev])  # By these, `generate` tells a copy from a new item.
    if base:
        longest_item = max(longest_item, base.text_as(CharText).longest_item)
        hashes = np.union1d(hashes, base.tables["items"])
    facts = {
        "read as": "a list of items, one a line (--read-as text overrides)",
        "split": f"{len(train):,} items to train on, {len(dev):,} for dev; "
        f"{len(all_items) - len(items):,} duplicates removed",
    }
    return _Split(replace(text, longest_item=longest_item), train, dev, facts, {"items": hashes})


def _read_items(text: CharText, document: Document) -> list[str]:
    """Return a file's items. Those that are too long are skipped, and noted in its account."""
    reason = f"past the limit of {limits.PAIR_CHARACTERS:,} characters an item"
    lines = []
    for number, line in enumerate(document.lines, 1):
        if len(line) > limits.PAIR_CHARACTERS:
            document.account.skipped[reason].append(number)
        else:
            lines.append(line)
    items = text.examples(replace(document, lines=lines))
    document.account.examples = len(items)
    document.account.warn_of_skips()
    return items


def _split_running_text(
    text: CharText, documents: list[Document], dev_documents: list[Document]
) -> _Split:
    """Join the files into one text, and hold out its middle unless there are dev files."""
    for document in documents:
        document.account.examples = len(document.lines)
    train = "\n".join(example for document in documents for example in text.examples(document))
    if len(train) < _MIN_CHARACTERS:
        raise DataError(
            f"Too little data: {len(train)} characters. Give at least {_MIN_CHARACTERS}, "
            "and some tens of thousands for a useful model."
        )
    if dev_documents:
        dev = [example for document in dev_documents for example in text.examples(document)]
        dev_origin = "given"
        dev_lines = (line for example in dev for line in example.split("\n"))
        long_lines = (line for line in dev_lines if len(line) >= _MIN_OVERLAP_LENGTH)
        warn_of_overlap(long_lines, train.split("\n"), "longer lines")
    else:
        # A twentieth of a small text, and a much smaller share of a large one.
        dev_size = min(max(len(train) // 20, 10), 15_000 + len(train) // 200)
        # From the middle: a text's ends are its least typical parts, such as licences.
        start = (len(train) - dev_size) // 2
        stop = start + dev_size
        dev = [train[start:stop]]
        dev_origin = "the middle of the text"
        train = train[:start] + train[stop:]
    facts = {
        "read as": "one running text (--read-as items overrides)",
        "split": f"{len(train):,} characters to train on, {sum(map(len, dev)):,} for dev "
        f"({dev_origin})",
    }
    return _Split(text, [train], dev, facts)
