"""The default settings for a grid of data sizes and budgets, held to a snapshot.

After a deliberate change, run this file as a script to write the snapshot again, and read the diff.
"""

from itertools import product
from pathlib import Path

from seqling.jobs.base.sizing import Budget, Overrides
from seqling.jobs.pairs.train.defaults import DataSize, for_soft_attention, for_transducer

SNAPSHOT = Path(__file__).with_name("defaults.tsv")
CHOOSERS = {"transducer": for_transducer, "soft": for_soft_attention}
ROWS = (100, 800, 3_600, 10_000, 30_000, 110_000, 1_000_000)
BUDGETS = {
    **{f"{seconds}s": Budget.of_time(seconds, 2, None) for seconds in (3, 20, 120, 1200)},
    "500 steps": Budget.of_steps(500),
}
SHOWN = (
    *("embedding", "encoder_hidden", "encoder_layers", "hidden", "ensemble", "batch_size"),
    *("optimizer", "learning_rate", "dropout", "weight_decay", "label_smoothing", "shortlist"),
)


def data_of(kind, rows):
    if kind == "sentences":
        return DataSize(rows, 40 * rows, 20 * rows, 4000, 4000, shares_embedding=True)
    is_tagged = kind == "tagged"
    return DataSize(rows, 17 * rows, 8 * rows, 40, 40, has_tags=is_tagged, copies_symbols=is_tagged)


def table():
    lines = [("decoder", "data", "rows", "budget", *SHOWN)]
    cases = [*product(CHOOSERS, ["words", "tagged"]), ("soft", "sentences")]
    for (decoder, kind), rows, budget in product(cases, ROWS, BUDGETS):
        network, training = CHOOSERS[decoder](data_of(kind, rows), BUDGETS[budget], Overrides())
        values = network.to_values() | training.to_values()
        lines.append((decoder, kind, rows, budget, *(values[name] for name in SHOWN)))
    return ["\t".join(map(str, line)) for line in lines]


def test_the_defaults_are_those_of_the_snapshot():
    assert table() == SNAPSHOT.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(table()) + "\n", encoding="utf-8")
