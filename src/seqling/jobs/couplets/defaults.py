"""Default settings, from counts alone. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.seq2seq.data import Seq2SeqData
from seqling.jobs.base.sizing import Effort
from seqling.options import Given


def choose(data: Seq2SeqData, effort: Effort, given: Given) -> Given:
    rows = len(data.targets)
    by_work, by_data = 160 * (effort.work / 90) ** 0.25, 320 * (data.tokens / 1e7) ** 0.25
    hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
    batch_size = given.get("batch_size", 256 if rows >= 20_000 and effort.work >= 40 else 64)
    epochs = effort.epochs(data.tokens, batch_size * data.tokens / rows, 14e-6 + 3e-10 * hidden**2)
    return {
        **sizing.structure(given, hidden, "aligned"),
        **sizing.output_layer(len(data.target)),
        "encoder_hidden": sizing.width(0.55 * hidden),
        "layers": 1,
        "shared_embedding": data.shares_embedding,
        "batch_size": batch_size,
        "optimizer": "muon",
        "learning_rate": 0.015,
        "dropout": sizing.dropout(epochs, 0.1),
        "weight_decay": 0.05,
    }
