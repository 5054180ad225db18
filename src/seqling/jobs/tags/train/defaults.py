"""Chooses the default settings of a tags run. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Budget, Defaults, Overrides
from seqling.jobs.tags.train.data import TagsData
from seqling.options import TaggerOptions, TrainOptions


def choose(data: TagsData, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the network and the training settings for this data and budget."""
    network = TaggerOptions(embedding=64, hidden=96, ensemble=1)
    training = TrainOptions(
        batch_size=16,
        optimizer="muon",
        learning_rate=sizing.fine_tuning_rate(0.008, data.new_share),
        dropout=0.2,
        weight_decay=0.3,
    )
    return Defaults(network, training)
