"""Chooses the default settings of a words run. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Budget, Defaults, Overrides
from seqling.jobs.words.train.data import MAX_REHEARSAL_SHARE, WordsData
from seqling.options import PrefixOptions, TrainOptions

_WIDE = 320


def _share_width(width: float, data: WordsData) -> tuple[int, sizing.OutputLayer]:
    """Return the LSTM's width and the output layer. A wide network needs a wide embedding."""
    output = sizing.output_layer(len(data.target))
    if width < _WIDE or not output.tied_output:
        return sizing.nearest_width(width), output
    # Without the limit on readings, there is time to train a larger one.
    lstm_share, embedding_share = (0.85, 0.8) if data.is_public else (0.7, 0.66)
    hidden = sizing.nearest_width(lstm_share * width)
    return hidden, output._replace(embedding=8 * round(embedding_share * hidden / 8))


def choose(data: WordsData, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the network and the training settings for this data and budget."""
    width_by_work = 256 * (budget.work / 80) ** 0.25
    width_by_data = 384 * (data.tokens / 7e5) ** 0.3
    width, output = _share_width(min(width_by_work, width_by_data), data)
    tokens_per_row = data.tokens / len(data.targets)
    reads_per_token = 1.0  # In one step.
    if overrides.bidirectional:  # A BiLSTM reads every prefix of a row afresh.
        width = sizing.nearest_width(width / 2)
        reads_per_token += tokens_per_row / 2
    hidden = overrides.hidden or width

    batch_tokens = min(2200, 150 * budget.work**0.5, data.tokens / 20) / reads_per_token
    batch_rows = batch_tokens / tokens_per_row
    batch_size = overrides.batch_size or 32 * max(round(batch_rows / 32), 1)
    work_per_token = (12e-6 + 1.7e-10 * hidden**2) * reads_per_token  # As measured.
    epochs = budget.epochs(data.tokens, batch_size * tokens_per_row, work_per_token)

    network = PrefixOptions(
        embedding=output.embedding, hidden=hidden, layers=1, tied_output=output.tied_output
    )
    training = TrainOptions(
        batch_size=batch_size,
        optimizer="muon",
        # Down to a tenth for a continued model, which must not lose what it knows.
        learning_rate=round(0.02 * 0.1 ** (data.rehearsal_share / MAX_REHEARSAL_SHARE), 4),
        # With less, the network memorises sentences, and the run must keep half-trained weights.
        dropout=min(sizing.dropout(2 * epochs, per_doubling=0.11), 0.32),
        weight_decay=0.1,
        shortlist=output.shortlist,
    )
    return Defaults(network, training)
