"""Chooses the default settings of a chars run. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Budget, Defaults, Overrides
from seqling.jobs.chars.data import CharsData
from seqling.options import StackOptions, TrainOptions


def choose(data: CharsData, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the network and the training settings for this data and budget."""
    width_by_work = 128 * (budget.work / 60) ** 0.28
    width_by_data = 250 * (data.tokens / 1e6) ** 0.3
    hidden = overrides.hidden or sizing.nearest_width(min(width_by_work, width_by_data))
    tokens_per_row = data.tokens / len(data.targets) if data.text.has_items else data.window
    batch_tokens = min(3000, 200 * budget.work**0.5, data.tokens / 20)
    batch_size = overrides.batch_size or 32 * max(round(batch_tokens / tokens_per_row / 32), 1)
    output = sizing.output_layer(len(data.target))
    # Measured costs of a token, of the LSTMs, and of a sampled softmax.
    work_per_token = 12e-6 + 5e-10 * hidden**2 + (15e-6 if output.shortlist else 0)
    epochs = budget.epochs(data.tokens, batch_size * tokens_per_row, work_per_token)
    network = StackOptions(
        embedding=output.embedding, hidden=hidden, residual=True, tied_output=output.tied_output
    )
    training = TrainOptions(
        batch_size=batch_size,
        optimizer="muon",
        learning_rate=sizing.fine_tuning_rate(0.012, data.new_share),
        dropout=sizing.dropout(epochs, per_doubling=0.055),
        weight_decay=0.2,
        shortlist=output.shortlist,
    )
    return Defaults(network, training)
