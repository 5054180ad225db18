"""Training on characters: one running text, or a list of items."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from seqling import limits
from seqling.errors import DataError
from seqling.ids import END, IGNORED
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

_FEWEST_CHARACTERS = 100
# Now and then a row starts afresh, as scoring and prompts do.
_RESTART_SHARE = 0.05


def looks_like_items(texts: list[Document]) -> bool:
    """Items are short, vary in length, are seldom indented, and seldom end as a clause does."""
    lines = [line for text in texts for line in text.lines[:5000] if line.strip(BLANKS)]
    lengths = np.percentile([len(line) for line in lines], [25, 95])
    is_wrapped = lengths[0] >= max(30, 0.8 * lengths[1]) or wrap_width(texts[0].lines)
    clauses = sum(line.rstrip()[-1:] in ".,;:!?{}。，；：！？" for line in lines)
    indents = Counter(line[0] in BLANKS for line in lines)
    return bool(
        len(set(lines)) >= MIN_EXAMPLES
        and lengths[1] <= 120
        and not is_wrapped
        and clauses < 0.3 * len(lines)
        and min(indents[True], indents[False]) < 0.2 * len(lines)
    )


@dataclass(frozen=True, kw_only=True)
class CharsData(Data):
    text: CharText
    dev: list[str]
    window: int
    carry_state: bool


class RunningTextData(CharsData):
    def _window(self) -> int:
        return min(self.window, self.tokens - 2)

    def tokens_per_step(self, batch_size: int) -> float:
        return batch_size * self._window()

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Rows start at random places and read on through the text, wrapping at its end."""
        ids, rows, window = self.targets.ids[:-1], options.batch_size, self._window()
        steps_an_epoch = max(len(ids) // (rows * window), 1)
        for step in count(first_step):
            epoch, place = divmod(step, steps_an_epoch)
            rng = np.random.default_rng([options.seed, step])
            if self.carry_state:
                offset = np.random.default_rng([options.seed, epoch, 1]).integers(len(ids))
                starts = offset + np.arange(rows) * len(ids) // rows + place * window
                carried = (rng.random(rows) >= _RESTART_SHARE) & (place > 0)
            else:
                starts, carried = rng.integers(len(ids), size=rows), np.zeros(rows, dtype=bool)
            places = (starts + np.arange(-1, window)[:, None]) % len(ids)
            found = ids[places].astype(np.int64)
            # The text's start does not follow its end, so nothing is learnt across the wrap.
            targets = np.where(np.maximum.accumulate(places[:-1] > places[1:]), IGNORED, found[1:])
            targets[0] = found[1]
            carried &= (starts - 1) % len(ids) >= window
            yield Batch(targets, previous=np.where(carried, found[0], END), carried=carried)


@dataclass(frozen=True)
class _Split:
    text: CharText
    train: list[str]
    dev: list[str]
    facts: dict[str, str]
    tables: Arrays = field(default_factory=dict)


def prepare(request: DataRequest[FileOptions, CharOptions]) -> CharsData:
    options, base = request.options, request.base
    texts = read_documents(request.inputs, request.files)
    dev = read_documents(request.inputs.dev, request.files)
    text = request.inherited_text(CharText)
    if text is None:
        read_as = options.read_as or ("items" if looks_like_items(texts) else "text")
        text = CharText(read_as, bool(options.lowercase))
    split = _items(text, texts, dev, base) if text.has_items else _running_text(text, texts, dev)
    if request.resumed:
        target = Vocabulary(request.resumed.target_symbols)
    else:
        counts: Counter[str] = Counter()
        for example in split.train:
            counts.update(example)
        symbols = commonest(counts, options.min_count or 1)
        target = Vocabulary([*(base.target_symbols if base else ()), *symbols])
    case = "lower case" if text.lowercase else "case kept"
    return (CharsData if text.has_items else RunningTextData)(
        accounts=[document.account for document in texts],
        facts=split.facts | {"tokens": f"characters ({len(target.symbols):,} kinds), {case}"},
        examples=[show_tokens(example[:41]) for example in split.train[:5]],
        fingerprints={
            "training data": fingerprint(split.train),
            "dev data": fingerprint(split.dev),
        },
        text=split.text,
        target=target,
        targets=Sequences.of(map(target.encode, split.train)),
        tables=split.tables,
        dev=split.dev,
        window=options.window,
        carry_state=options.carry_state,
    )


def _items(
    kind: CharText, texts: list[Document], dev: list[Document], base: Contents | None
) -> _Split:
    listed = [item for text in texts for item in _usable(kind, text)]
    items = list(dict.fromkeys(listed))
    chosen = choose_dev(items, "distinct items", 1500)
    train, held = [i for i in items if i not in chosen], [i for i in items if i in chosen]
    if dev:
        train, held = items, [item for text in dev for item in _usable(kind, text)]
        warn_of_overlap(held, train, "items")
    longest = max([*map(len, items), base.text_as(CharText).longest_item if base else 0])
    hashes = hashes_of([*items, *held])
    facts = {
        "read as": "a list of items, one a line (--read-as text overrides)",
        "split": f"{len(train):,} items to train on, {len(held):,} for dev; "
        f"{len(listed) - len(items):,} duplicates removed",
    }
    tables = {"items": np.union1d(hashes, base.tables["items"]) if base else hashes}
    return _Split(replace(kind, longest_item=longest), train, held, facts, tables)


def _usable(kind: CharText, text: Document) -> list[str]:
    lines, reason = [], f"past the limit of {limits.PAIR_CHARACTERS:,} characters an item"
    for number, line in enumerate(text.lines, 1):
        if len(line) > limits.PAIR_CHARACTERS:
            text.account.skipped[reason].append(number)
        else:
            lines.append(line)
    items = kind.examples(replace(text, lines=lines))
    text.account.examples = len(items)
    text.account.warn_of_skips()
    return items


def _running_text(kind: CharText, texts: list[Document], dev: list[Document]) -> _Split:
    for text in texts:
        text.account.examples = len(text.lines)
    train = "\n".join(example for text in texts for example in kind.examples(text))
    if len(train) < _FEWEST_CHARACTERS:
        raise DataError(
            f"Too little data: {len(train)} characters. Give at least {_FEWEST_CHARACTERS}, "
            "and some tens of thousands for a useful model."
        )
    if dev:
        held = [example for text in dev for example in kind.examples(text)]
        # Short lines, such as a speaker's name, recur in any two texts.
        lines = (line for text in held for line in text.split("\n") if len(line) >= 30)
        warn_of_overlap(lines, train.split("\n"), "longer lines")
    else:
        size = min(max(len(train) // 20, 10), 15_000 + len(train) // 200)
        # From the middle: a text's ends are its least typical parts, such as licences.
        start = (len(train) - size) // 2
        train, held = train[:start] + train[start + size :], [train[start : start + size]]
    facts = {
        "read as": "one running text (--read-as items overrides)",
        "split": f"{len(train):,} characters to train on, {sum(map(len, held)):,} for dev "
        + ("(given)" if dev else "(the middle of the text)"),
    }
    return _Split(kind, [train], held, facts)
