"""Default settings, from counts alone. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Effort
from seqling.jobs.words.train.data import WordsData
from seqling.options import Given


def choose(data: WordsData, effort: Effort, given: Given) -> Given:
    by_work, by_data = 256 * (effort.work / 80) ** 0.25, 384 * (data.tokens / 7e5) ** 0.3
    hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
    row = data.tokens / len(data.targets)
    wanted = min(2200, 150 * effort.work**0.5, data.tokens / 20)
    # A BiLSTM reads every prefix of a row, in two directions.
    rereading = 1 + row / 2 if given.get("bidirectional") else 1
    if given.get("bidirectional"):
        hidden = given.get("hidden", sizing.width(hidden / 2))
    batch_size = given.get("batch_size", 32 * max(round(wanted / rereading / row / 32), 1))
    token_work = (12e-6 + 1.7e-10 * hidden**2) * rereading
    epochs = effort.epochs(data.tokens, batch_size * row, token_work)
    return {
        **sizing.output_layer(len(data.target)),
        "hidden": hidden,
        "layers": 1,
        "batch_size": batch_size,
        "optimizer": "muon",
        # A continued model must not be shaken out of what it knows.
        "learning_rate": round(0.02 * 0.1 ** (data.rehearsed_share / 0.8), 4),
        # With less, the last weights recite, and the run must fall back on half-trained ones.
        "dropout": min(sizing.dropout(2 * epochs, 0.11), 0.32),
        "weight_decay": 0.1,
    }
