"""Chooses the default settings of a words run. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Budget, Defaults, Overrides
from seqling.jobs.words.train.data import WordsData
from seqling.options import PrefixOptions, TrainOptions


def choose(data: WordsData, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the network and the training settings for this data and budget."""
    width_by_work = 256 * (budget.work / 80) ** 0.25
    width_by_data = 384 * (data.tokens / 7e5) ** 0.3
    width = sizing.nearest_width(min(width_by_work, width_by_data))
    tokens_per_row = data.tokens / len(data.targets)
    readings = 1.0  # Of each token in a step.
    if overrides.bidirectional:  # A BiLSTM reads every prefix of a row afresh.
        width = sizing.nearest_width(width / 2)
        readings += tokens_per_row / 2
    hidden = overrides.hidden or width
    batch_tokens = min(2200, 150 * budget.work**0.5, data.tokens / 20) / readings
    batch_size = overrides.batch_size or 32 * max(round(batch_tokens / tokens_per_row / 32), 1)
    work_per_token = (12e-6 + 1.7e-10 * hidden**2) * readings  # As measured.
    epochs = budget.epochs(data.tokens, batch_size * tokens_per_row, work_per_token)
    output = sizing.output_layer(len(data.target))
    network = PrefixOptions(
        embedding=output.embedding, hidden=hidden, layers=1, tied_output=output.tied_output
    )
    training = TrainOptions(
        batch_size=batch_size,
        optimizer="muon",
        # Down to a tenth for a continued model, which must not lose what it knows.
        learning_rate=round(0.02 * 0.1 ** (data.rehearsed_share / 0.8), 4),
        # With less, the network memorises sentences, and the run must keep half-trained weights.
        dropout=min(sizing.dropout(2 * epochs, per_doubling=0.11), 0.32),
        weight_decay=0.1,
        shortlist=output.shortlist,
    )
    return Defaults(network, training)
