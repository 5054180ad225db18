"""Default settings, from counts alone. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Effort
from seqling.jobs.chars.data import CharsData
from seqling.jobs.chars.options import CharOptions
from seqling.options import Given


def choose(data: CharsData, effort: Effort, given: Given) -> Given:
    by_work, by_data = 128 * (effort.work / 60) ** 0.28, 250 * (data.tokens / 1e6) ** 0.3
    hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
    row = data.tokens / len(data.targets) if data.text.has_items else CharOptions.pick(given).window
    wanted = min(3000, 200 * effort.work**0.5, data.tokens / 20)
    batch_size = given.get("batch_size", 32 * max(round(wanted / row / 32), 1))
    output = sizing.output_layer(len(data.target))
    token_work = 12e-6 + 5e-10 * hidden**2 + 15e-6 * ("shortlist" in output)
    return {
        **output,
        "hidden": hidden,
        "residual": True,
        "batch_size": batch_size,
        "optimizer": "muon",
        "learning_rate": 0.012,
        "dropout": sizing.dropout(effort.epochs(data.tokens, batch_size * row, token_work), 0.055),
        "weight_decay": 0.2,
    }
