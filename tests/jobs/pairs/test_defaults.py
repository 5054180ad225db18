"""Compares the default settings for a grid of data sizes and budgets with a snapshot.

After a deliberate change, run this file as a script to write the snapshot again, and read the diff.
"""

from itertools import product
from pathlib import Path

import pytest

from seqling.jobs.base.sizing import Budget, Overrides
from seqling.jobs.pairs.train.defaults import DataSize, for_soft_attention, for_transducer

SNAPSHOT = Path(__file__).with_name("defaults.tsv")
CHOOSERS = {"transducer": for_transducer, "soft": for_soft_attention}
ROWS = (100, 800, 3_600, 10_000, 30_000, 110_000, 1_000_000)
BUDGETS = {
    **{
        f"{seconds}s": Budget.of_time(seconds, threads=2, speed=None)
        for seconds in (3, 20, 120, 1200)
    },
    "500 steps": Budget.of_steps(500),
}
SHOWN = (
    *("embedding", "encoder_hidden", "encoder_layers", "hidden", "ensemble", "batch_size"),
    *("optimizer", "learning_rate", "dropout", "weight_decay", "label_smoothing", "shortlist"),
)


def data_size(data_kind, rows):
    """Return the size of a typical data set of "words", "tagged" words or "sentences"."""
    if data_kind == "sentences":
        return DataSize(
            rows,
            tokens=40 * rows,
            target_tokens=20 * rows,
            source_vocabulary=4000,
            target_vocabulary=4000,
            shares_embedding=True,
        )
    return DataSize(
        rows,
        tokens=17 * rows,
        target_tokens=8 * rows,
        source_vocabulary=40,
        target_vocabulary=40,
        has_tags=data_kind == "tagged",
        copies_symbols=data_kind == "tagged",
    )


def snapshot_lines():
    """Return the lines that the snapshot should have."""
    lines = [("decoder", "data", "rows", "budget", *SHOWN)]
    cases = [*product(CHOOSERS, ["words", "tagged"]), ("soft", "sentences")]
    for (decoder, data_kind), rows, budget in product(cases, ROWS, BUDGETS):
        choose = CHOOSERS[decoder]
        network, training = choose(data_size(data_kind, rows), BUDGETS[budget], Overrides())
        values = network.to_values() | training.to_values()
        lines.append((decoder, data_kind, rows, budget, *(values[name] for name in SHOWN)))
    return ["\t".join(map(str, line)) for line in lines]


def test_the_defaults_are_those_of_the_snapshot():
    assert snapshot_lines() == SNAPSHOT.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("choose", CHOOSERS.values())
@pytest.mark.parametrize("budget", BUDGETS.values())
def test_sizes_that_the_user_gives_are_kept(choose, budget):
    overrides = Overrides(hidden=48, batch_size=7, ensemble=3)
    network, training = choose(data_size("words", 10_000), budget, overrides)
    assert (network.hidden, training.batch_size, network.ensemble) == (48, 7, 3)


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(snapshot_lines()) + "\n", encoding="utf-8")
