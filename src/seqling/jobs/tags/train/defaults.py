"""Chooses the default settings of a tags run. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Budget, Defaults, Overrides
from seqling.jobs.tags.train.data import TagsData
from seqling.options import TaggerOptions, TrainOptions

_MIN_WIDTH = 96
_WORDS_PER_THREAD = 320  # In one step.
_MIN_STEPS_PER_EPOCH = 12
_ENOUGH_STEPS = 1000
_MAX_HASTE = 3.5
_MAX_DROPOUT = 0.25


def choose(data: TagsData, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the network and the training settings for this data and budget."""
    width_by_work = _MIN_WIDTH * (budget.work / 80) ** 0.3
    width_by_data = _MIN_WIDTH * (data.words / 50_000) ** 0.3
    width = sizing.nearest_width(max(min(width_by_work, width_by_data), _MIN_WIDTH))
    hidden = overrides.hidden or width

    words_per_row = data.words / len(data.targets)
    batch_words = min(_WORDS_PER_THREAD * max(budget.threads, 2), data.words / _MIN_STEPS_PER_EPOCH)
    # The engine gives a thread no fewer than 16 rows.
    min_rows = 32 if len(data.targets) >= 32 * _MIN_STEPS_PER_EPOCH else 8
    batch_size = overrides.batch_size or max(16 * round(batch_words / words_per_row / 16), min_rows)
    work_per_word = 7e-6 + 1.6e-9 * hidden**2 + 2.5e-8 * len(data.target)  # As measured.
    epochs = budget.epochs(data.words, batch_size * words_per_row, work_per_word)

    # A run of few steps gets further with longer ones.
    steps = epochs * len(data.targets) / batch_size
    haste = 1 if data.earlier_examples else min(max(_ENOUGH_STEPS / steps, 1) ** 0.6, _MAX_HASTE)

    training = TrainOptions(
        batch_size=batch_size,
        optimizer="muon",
        learning_rate=sizing.fine_tuning_rate(round(0.01 * haste, 3), data.new_share),
        dropout=min(sizing.dropout(epochs, per_doubling=0.075), _MAX_DROPOUT),
        weight_decay=0.2,
        label_smoothing=0.1,
    )
    return Defaults(TaggerOptions(embedding=2 * hidden // 3, hidden=hidden), training)
