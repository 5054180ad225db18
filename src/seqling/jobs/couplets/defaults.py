"""Chooses the default settings of a couplets run. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.seq2seq.data import Seq2SeqData
from seqling.jobs.base.sizing import Budget, Defaults, Overrides
from seqling.options import EncoderOptions, TrainOptions


def choose(data: Seq2SeqData, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the network and the training settings for this data and budget."""
    rows = len(data.targets)
    width_by_work = 160 * (budget.work / 90) ** 0.25
    width_by_data = 320 * (data.tokens / 1e7) ** 0.25
    hidden = overrides.hidden or sizing.nearest_width(min(width_by_work, width_by_data))
    batch_size = overrides.batch_size or (256 if rows >= 20_000 and budget.work >= 40 else 64)
    work_per_token = 14e-6 + 3e-10 * hidden**2  # As measured.
    epochs = budget.epochs(data.tokens, batch_size * data.tokens / rows, work_per_token)
    output = sizing.output_layer(len(data.target))
    network = EncoderOptions(
        attention="aligned",
        embedding=output.embedding,
        encoder_hidden=sizing.nearest_width(0.55 * hidden),
        hidden=hidden,
        layers=1,
        # Without attention, the bridge is the decoder's only view of the source.
        bridge="joined" if overrides.attention == "none" else "zero",
        shared_embedding=data.shares_embedding,
        tied_output=output.tied_output,
    )
    training = TrainOptions(
        batch_size=batch_size,
        optimizer="muon",
        learning_rate=sizing.fine_tuning_rate(0.015, data.new_share),
        dropout=sizing.dropout(epochs, per_doubling=0.1),
        weight_decay=0.05,
        shortlist=output.shortlist,
    )
    return Defaults(network, training)
