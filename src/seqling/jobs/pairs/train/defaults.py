"""Default settings, from counts alone. docs/how-it-works.md gives the reasons."""

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Effort
from seqling.jobs.pairs.train.data import PairsData, SteppingData
from seqling.options import Given

# For a stepping decoder: the fewest target tokens that repay each size of network, as the units and
# layers of its encoder and the units of its decoder.
_LADDER = (
    (0, (32, 1, 64)),
    (4_000, (64, 1, 96)),
    (20_000, (80, 1, 64)),
    (70_000, (128, 1, 96)),
    (120_000, (96, 2, 96)),
    (400_000, (128, 2, 128)),
    (1_500_000, (192, 2, 160)),
    (3_000_000, (256, 2, 256)),
)
_ALWAYS_AFFORDABLE = 3
_FEW_EPOCHS = 8
_STEP_WORK = 0.003


def choose(data: PairsData, effort: Effort, given: Given) -> Given:
    chooser = _stepping if isinstance(data, SteppingData) else _attending
    chosen = chooser(data, effort, given)
    if data.continuation:
        rate = round(chosen["learning_rate"] * data.continuation.rate_share, 6)
        return {**chosen, "learning_rate": rate}
    return chosen


def _stepping(data: PairsData, effort: Effort, given: Given) -> Given:
    rows, tokens = len(data.targets), len(data.targets.ids)
    row, output = tokens / rows, sizing.output_layer(2 * len(data.target))
    is_large, is_tiny = tokens >= 400_000, tokens < 4_000
    embedding = 32 if len(data.source) < 300 else output["embedding"]
    wanted = min(600 * max(effort.work / 40, 0.25) ** 0.4, 3 * tokens**0.5)
    fewest = 24 if row < 30 else 8
    batch_size = given.get("batch_size", min(max(8 * round(wanted / row / 8), fewest), 256))

    def epochs_of(size: tuple[int, int, int]) -> float:
        width, layers, hidden = size
        products = 8 * width * (embedding + width + 3 * width * (layers - 1))
        products += hidden * (2 * width + 4 * embedding + 8 * hidden)
        token_work = 1e-6 + 5.5e-11 * products + _STEP_WORK / (batch_size * row)
        return effort.epochs(tokens, batch_size * row, token_work)

    sizes = [size for least, size in _LADDER if tokens >= least]
    # Little data must be read more often, and leaves time for an ensemble.
    enough = 8 if is_large else 14 if tokens >= 120_000 else 60
    size = [s for n, s in enumerate(sizes) if n < _ALWAYS_AFFORDABLE or epochs_of(s) >= enough][-1]
    # With time for only a few readings, fewer and bolder steps of one network get furthest.
    is_hurried = not effort.steps and not data.continuation and epochs_of(size) < _FEW_EPOCHS
    if is_hurried:
        size = size if is_large else min(size, (64, 1, 64))
        bolder = min(8 * round(batch_size * (3 if is_large else 1.5) / 8), 256)
        batch_size = given.get("batch_size", bolder)
    width, layers, hidden = size
    if "hidden" in given:
        width = hidden = given["hidden"]
    epochs = epochs_of((given.get("encoder_hidden", width), layers, hidden))
    # Two threads train two small networks about as fast as they train one.
    least = 2 if effort.threads > 1 and layers == 1 and epochs >= 3 and not is_hurried else 1
    # A second large network would also halve the answers a second, so it needs more time to spare.
    each = max(40 if is_large else 20, 1200 * batch_size / rows / (2 if is_tiny else 1))
    affordable = (n for n in (8, 4, 2) if epochs / n >= each)
    ensemble = given.get("ensemble", next(affordable, least))
    epochs /= 1 if effort.steps else ensemble
    has_muon = layers > 1 or is_tiny
    rate = round((0.02 if data.text.source_units[1:] else 0.012) * min(1, 96 / width) ** 0.5, 4)
    rate = max(rate, 0.025 * is_hurried)
    decay = sizing.weight_decay(epochs, rate, epochs * rows / batch_size)
    is_interleaved = given.get("bridge") == "interleaved"
    return {
        **output,
        "attention": "stepping",
        "embedding": embedding,
        "encoder_hidden": hidden if is_interleaved else width,
        "encoder_layers": layers,
        "hidden": hidden,
        "layers": 2 * given.get("encoder_layers", layers) if is_interleaved else 1,
        "bridge": "joined",
        "ensemble": ensemble,
        "batch_size": batch_size,
        "optimizer": "muon" if has_muon else "adamw",
        "learning_rate": rate,
        "dropout": min(sizing.dropout(epochs, 0.065), 0.3),
        "weight_decay": round(decay / 3, 3) if layers > 1 else round(min(decay, 0.004 / rate), 3),
        "label_smoothing": 0.1 if data.text.source_units[1:] else 0.0,
    }


def _attending(data: PairsData, effort: Effort, given: Given) -> Given:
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
        **sizing.structure(given, hidden, "monotonic"),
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
