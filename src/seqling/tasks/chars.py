"""Training on characters: one running text, or a list of items."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import count
from typing import Any

import numpy as np

from seqling import limits, word_text
from seqling.errors import DataError, ModelError
from seqling.hashed import hashes_of
from seqling.modelfile import Contents
from seqling.models.chars import CharsModel, CharText
from seqling.options import Given, NetworkOptions, TrainOptions
from seqling.reading.texts import Text, read_texts
from seqling.step import END, IGNORED, Weights
from seqling.tasks import sizing
from seqling.tasks.base import (
    FEWEST_EXAMPLES,
    Check,
    Inputs,
    fingerprint,
    held_out,
    sample,
    shown,
    warn_of_overlap,
)
from seqling.tasks.batches import Batch
from seqling.tasks.language import LanguageTask
from seqling.tasks.sizing import Effort
from seqling.units import BLANKS
from seqling.vocabulary import Rows, commonest

_FEWEST_CHARACTERS = 100
# Now and then a row starts afresh, as scoring and prompts do.
_RESTART_SHARE = 0.05
_CHECKED_PIECE = 1000


def looks_like_items(texts: list[Text]) -> bool:
    """Items are short, vary in length, are seldom indented, and seldom end as a clause does."""
    lines = [line for text in texts for line in text.lines[:5000] if line.strip(BLANKS)]
    lengths = np.percentile([len(line) for line in lines], [25, 95])
    is_wrapped = lengths[0] >= max(30, 0.8 * lengths[1]) or word_text.wrap_width(texts[0].lines)
    clauses = sum(line.rstrip()[-1:] in ".,;:!?{}。，；：！？" for line in lines)
    indents = Counter(line[0] in BLANKS for line in lines)
    return bool(
        len(set(lines)) >= FEWEST_EXAMPLES
        and lengths[1] <= 120
        and not is_wrapped
        and clauses < 0.3 * len(lines)
        and min(indents[True], indents[False]) < 0.2 * len(lines)
    )


class CharsTask(LanguageTask):
    job = "chars"
    text: CharText
    tables: dict[str, Any]

    def prepare(
        self, train: list[str], dev: list[str], given: Given, base: Contents | None
    ) -> None:
        counts: Counter[str] = Counter()
        for example in train:
            counts.update(example)
        self.set_symbols(commonest(counts, given.get("min_count", 1)), base)
        self.set_rows(Rows.of(map(self.vocabulary.encode, train)))
        self.dev = self.checked = self.reported = dev
        self.fingerprints = {"training data": fingerprint(train), "dev data": fingerprint(dev)}
        self.examples = [shown(example[:41]) for example in train[:5]]
        case = "lower case" if self.text.lowercase else "case kept"
        self.facts["tokens"] = f"characters ({len(self.target_symbols):,} kinds), {case}"

    def choose(self, effort: Effort, given: Given) -> dict[str, Any]:
        by_work, by_data = 128 * (effort.work / 60) ** 0.28, 250 * (self.tokens / 1e6) ** 0.3
        hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
        row = self.tokens / len(self.rows) if self.text.has_items else given.get("window", 48)
        wanted = min(3000, 200 * effort.work**0.5, self.tokens / 20)
        batch_size = given.get("batch_size", 32 * max(round(wanted / row / 32), 1))
        output = sizing.output_layer(len(self.vocabulary))
        token_work = 12e-6 + 5e-10 * hidden**2 + 15e-6 * ("shortlist" in output)
        return {
            **output,
            "hidden": hidden,
            "residual": True,
            "window": 48,
            "batch_size": batch_size,
            "optimizer": "muon",
            "learning_rate": 0.012,
            "dropout": sizing.dropout(
                effort.epochs(self.tokens, batch_size * row, token_work), 0.055
            ),
            "weight_decay": 0.2,
        }

    def model(self, network: NetworkOptions, members: list[Weights]) -> CharsModel:
        text = asdict(self.text)
        return CharsModel(
            Contents(self.job, network, [], self.target_symbols, text, members, self.tables)
        )

    def check(self, model: CharsModel) -> Check:
        options: dict[str, Any] = (
            {"count": 3, "allow_copies": True}
            if self.text.has_items
            else {"count": 1, "length": 60}
        )
        try:
            samples = model.generate(seed=0, temperature=0.8, **options)
        except ModelError:
            samples = []
        return Check(model.measure(self.checked)["loss"], samples=samples)

    def report(self, model: CharsModel) -> dict[str, Any]:
        return model.measure(self.reported)


class ItemsTask(CharsTask):
    def __init__(self, texts: list[Text], dev: list[Text], given: Given, base: Contents | None):
        self.text = CharText("items", given.get("lowercase", False))
        self.accounts = [text.account for text in texts]
        listed = [item for text in texts for item in self._usable(text)]
        items = list(dict.fromkeys(listed))
        chosen = held_out(items, "distinct items", 1500)
        train, held = [i for i in items if i not in chosen], [i for i in items if i in chosen]
        if dev:
            train, held = items, [item for text in dev for item in self._usable(text)]
            warn_of_overlap(held, train, "items")
        longest = max([*map(len, items), base.text["longest_item"] if base else 0])
        self.text = replace(self.text, longest_item=longest)
        hashes = hashes_of([*items, *held])
        self.tables = {"items": np.union1d(hashes, base.tables["items"]) if base else hashes}
        self.facts = {
            "read as": "a list of items, one a line (--read-as text overrides)",
            "split": f"{len(train):,} items to train on, {len(held):,} for dev; "
            f"{len(listed) - len(items):,} duplicates removed",
        }
        self.prepare(train, held, given, base)

    def _usable(self, text: Text) -> list[str]:
        lines, reason = [], f"past the limit of {limits.PAIR_CHARACTERS:,} characters an item"
        for number, line in enumerate(text.lines, 1):
            if len(line) > limits.PAIR_CHARACTERS:
                text.account.skipped[reason].append(number)
            else:
                lines.append(line)
        items = self.text.examples(replace(text, lines=lines))
        text.account.examples = len(items)
        text.account.warn_of_skips()
        return items

    def size_checks(self, check_work: float, report_work: float) -> None:
        rows_a_token = len(self.rows) / self.tokens
        self.checked = sample(self.dev, int(max(15_000, 150 * check_work) * rows_a_token))
        self.reported = sample(self.dev, int(max(60_000, 600 * report_work) * rows_a_token))
        self.closing_cost = len(self.reported) / len(self.checked)


class RunningTextTask(CharsTask):
    def __init__(self, texts: list[Text], dev: list[Text], given: Given, base: Contents | None):
        self.text, self.tables = CharText("text", given.get("lowercase", False)), {}
        self.accounts = [text.account for text in texts]
        for text in texts:
            text.account.examples = len(text.lines)
        train = "\n".join(example for text in texts for example in self.text.examples(text))
        if len(train) < _FEWEST_CHARACTERS:
            raise DataError(
                f"Too little data: {len(train)} characters. Give at least {_FEWEST_CHARACTERS}, "
                "and some tens of thousands for a useful model."
            )
        if dev:
            held = [example for text in dev for example in self.text.examples(text)]
            # Short lines, such as a speaker's name, recur in any two texts.
            lines = (line for text in held for line in text.split("\n") if len(line) >= 30)
            warn_of_overlap(lines, train.split("\n"), "longer lines")
        else:
            size = min(max(len(train) // 20, 10), 15_000 + len(train) // 200)
            # From the middle: a text's ends are its least typical parts, such as licences.
            start = (len(train) - size) // 2
            train, held = train[:start] + train[start + size :], [train[start : start + size]]
        self.facts = {
            "read as": "one running text (--read-as items overrides)",
            "split": f"{len(train):,} characters to train on, {sum(map(len, held)):,} for dev "
            + ("(given)" if dev else "(the middle of the text)"),
        }
        self.prepare([train], held, given, base)

    def size_checks(self, check_work: float, report_work: float) -> None:
        each = max(int(max(10_000, 120 * report_work)) // len(self.dev), 100)
        self.reported = [text[:each] for text in self.dev]
        # Pieces can be read side by side, which is several times faster than one long row.
        whole = "\n".join(self.dev)[: int(max(5000, 60 * check_work))]
        self.checked = [
            whole[at : at + _CHECKED_PIECE] for at in range(0, len(whole), _CHECKED_PIECE)
        ]
        self.closing_cost = 4 * sum(map(len, self.reported)) / len(whole)

    def _window(self, options: TrainOptions) -> int:
        return min(options.window, self.tokens - 2)

    def tokens_a_step(self, options: TrainOptions) -> float:
        return options.batch_size * self._window(options)

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Rows start at random places and read on through the text, wrapping at its end."""
        ids, rows, window = self.rows.ids[:-1], options.batch_size, self._window(options)
        steps_an_epoch = max(len(ids) // (rows * window), 1)
        for step in count(first_step):
            epoch, place = divmod(step, steps_an_epoch)
            rng = np.random.default_rng([options.seed, step])
            if options.carry_state:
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


def make_task(inputs: Inputs, given: Given, base: Contents | None) -> CharsTask:
    texts = read_texts(inputs.data, given.get("encoding"))
    dev = [] if inputs.dev is None else read_texts(inputs.dev, given.get("encoding"))
    has_items = given["read_as"] == "items" if "read_as" in given else looks_like_items(texts)
    return (ItemsTask if has_items else RunningTextTask)(texts, dev, given, base)
