"""Default settings, from counts alone. docs/how-it-works.md gives the reasons."""

from seqling.jobs.common import sizing
from seqling.jobs.common.sizing import Effort
from seqling.jobs.pairs.data import PairsData, SteppingData
from seqling.options import Given


def choose(data: PairsData, effort: Effort, given: Given) -> Given:
    rows = len(data.targets)
    # A second encoder layer and Muon each slow a step, which only more data and time repay.
    is_deep = data.tokens >= 200_000 and effort.work >= 100
    by_work = (100 if is_deep else 128) * (effort.work / 80) ** 0.25
    has_time_to_spare = effort.work >= 0.003 * data.tokens
    by_data = max(100 * (data.tokens / 140_000) ** 0.3, 128 if has_time_to_spare else 96)
    hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
    batch_size = given.get("batch_size", _batch_size(rows, effort.work))
    output = sizing.output_layer(len(data.target))
    token_work = 8e-6 + (1.7e-9 if is_deep else 8e-10) * hidden**2 + 1e-5 * ("shortlist" in output)
    epochs = effort.epochs(data.tokens, batch_size * data.tokens / rows, token_work)
    # A small step is mostly fixed cost, so two threads train two as fast as they train one.
    is_second_free = effort.threads > 1 and batch_size * hidden <= 64 * 96
    ensemble = given.get("ensemble", _ensemble(epochs, is_second_free))
    epochs /= 1 if effort.steps else ensemble
    rate = 0.012 * min(1, 96 / hidden) ** 0.8 * min(1, batch_size / 64) ** 0.5
    rate = round(rate * max(1, batch_size / 128) ** 0.5, 4)
    decay = sizing.weight_decay(epochs, rate, epochs * rows / batch_size)
    layers = {"encoder_layers": 2} if is_deep and given.get("bridge") != "interleaved" else {}
    return {
        **sizing.structure(
            given, hidden, "stepping" if isinstance(data, SteppingData) else "monotonic"
        ),
        **output,
        **layers,
        "bridge": "joined",
        "shared_embedding": data.shares_embedding,
        "ensemble": ensemble,
        "batch_size": batch_size,
        "optimizer": "muon" if is_deep else "adamw",
        "learning_rate": rate,
        # A network cannot copy exactly what it is not shown.
        "dropout": min(sizing.dropout(epochs, 0.04 if data.text.copy_unseen else 0.065), 0.33),
        # With that much to learn, the full decay leaves a network underfitted.
        "weight_decay": round(decay / 3, 3) if is_deep else decay,
        "label_smoothing": 0.1,
    }


def _ensemble(epochs: float, is_second_free: bool) -> int:
    """Once one network has time to learn the data by heart, another helps more than more time."""
    if epochs >= 400:
        return 8
    if epochs >= 90:
        return 4
    return 2 if epochs >= 24 or is_second_free else 1


def _batch_size(rows: int, work: float) -> int:
    if rows >= 60_000 and work >= 200:
        return 256
    return 128 if rows >= 20_000 and work >= 60 else 64 if rows >= 5000 else 32
