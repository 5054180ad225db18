"""Chooses the default settings of a pairs run, from the size of its data and of its budget.

Both kinds of decoder follow the same steps: take a preset from `presets.py`, size the network and
the batch, estimate how many epochs the budget allows, and set the ensemble and the regularisation
from those epochs. docs/how-it-works.md gives the reasons.
"""

from dataclasses import replace
from typing import NamedTuple

from seqling.jobs.base import sizing
from seqling.jobs.base.sizing import Budget, Defaults, Overrides
from seqling.jobs.pairs.train import presets
from seqling.jobs.pairs.train.examples import PairsData, TransducerData
from seqling.jobs.pairs.train.presets import AttentionPreset, Network, TransducerPreset
from seqling.options import EncoderOptions, TrainOptions


class DataSize(NamedTuple):
    """All that the defaults depend on in the data."""

    rows: int
    tokens: int  # Of sources and targets together.
    target_tokens: int  # For a transducer, actions: at least one for each source symbol, and END.
    source_vocabulary: int
    target_vocabulary: int
    has_tags: bool = False
    copies_symbols: bool = False
    shares_embedding: bool = False
    is_fine_tuning: bool = False


def choose(data: PairsData, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the network and the training settings for this data and budget."""
    size = DataSize(
        rows=len(data.targets),
        tokens=data.tokens,
        target_tokens=len(data.targets.ids),
        source_vocabulary=len(data.source),
        target_vocabulary=len(data.target),
        has_tags=len(data.text.source_units) > 1,
        copies_symbols=data.text.copy_unseen,
        shares_embedding=data.shares_embedding,
        is_fine_tuning=data.fine_tuning is not None,
    )
    if isinstance(data, TransducerData):
        network, training = for_transducer(size, budget, overrides)
    else:
        network, training = for_soft_attention(size, budget, overrides)
    if data.fine_tuning and data.fine_tuning.keeps:
        rate = sizing.fine_tuning_rate(training.learning_rate, data.fine_tuning.new_share)
        training = replace(training, learning_rate=rate)
    return Defaults(network, training)


def for_transducer(data: DataSize, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the defaults for the transducer, which users know as --attention stepping."""
    preset = [row for row in presets.TRANSDUCER_PRESETS if data.target_tokens >= row.min_tokens][-1]
    output = sizing.output_layer(2 * data.target_vocabulary)  # Two actions for each symbol.
    embedding = 32 if data.source_vocabulary < 300 else output.embedding
    batch_size = overrides.batch_size or _transducer_batch_size(data, budget)

    def epochs_for(network: Network) -> float:
        return _transducer_epochs(data, budget, network, embedding, batch_size)

    # Take the largest network that both the data and the budget support.
    network = [
        row
        for row in presets.NETWORKS
        if data.target_tokens >= row.min_tokens
        and (row in presets.ALWAYS_AFFORDABLE or epochs_for(row) >= preset.min_epochs)
    ][-1]

    # With time for only a few epochs, one network gets furthest, by fewer and larger steps.
    may_hurry = not budget.steps and not data.is_fine_tuning
    is_hurried = may_hurry and epochs_for(network) < presets.HURRIED_EPOCHS
    if is_hurried:
        network = preset.hurried_network or network
        larger = _multiple_of_8(batch_size * preset.hurried_batch_factor)
        batch_size = overrides.batch_size or min(larger, presets.MAX_BATCH_SIZE)
    if overrides.hidden:
        network = network._replace(encoder_hidden=overrides.hidden, hidden=overrides.hidden)

    encoder_hidden = overrides.encoder_hidden or network.encoder_hidden
    epochs = epochs_for(network._replace(encoder_hidden=encoder_hidden))
    is_deep = network.encoder_layers > 1
    # Two threads train two small networks about as fast as they train one.
    is_second_free = budget.threads > 1 and not is_deep and not is_hurried and epochs >= 3
    ensemble = overrides.ensemble or _transducer_ensemble(
        preset, epochs, batch_size, data.rows, is_second_free
    )
    if not budget.steps:
        epochs /= ensemble

    rate = presets.RATE_WITH_TAGS if data.has_tags else presets.RATE
    rate = round(rate * min(1, presets.RATE_WIDTH / network.encoder_hidden) ** 0.5, 4)
    if is_hurried:
        rate = presets.HURRIED_RATE
    decay = sizing.weight_decay(epochs, rate, steps=epochs * data.rows / batch_size)
    # A deep network has much to learn, and a shallow one may lose at most 0.4% at a step.
    decay = decay / 3 if is_deep else min(decay, 0.004 / rate)

    shape = EncoderOptions(
        attention="stepping",
        embedding=embedding,
        encoder_hidden=network.encoder_hidden,
        encoder_layers=network.encoder_layers,
        hidden=network.hidden,
        layers=1,
        bridge="joined",
        tied_output=output.tied_output,
        ensemble=ensemble,
    )
    if overrides.bridge == "interleaved":  # Each direction of an encoder layer starts one layer.
        layers = 2 * (overrides.encoder_layers or network.encoder_layers)
        shape = replace(shape, encoder_hidden=network.hidden, layers=layers)
    training = TrainOptions(
        batch_size=batch_size,
        optimizer="muon" if is_deep else preset.optimizer,
        learning_rate=rate,
        dropout=min(sizing.dropout(epochs, presets.DROPOUT_GROWTH), presets.MAX_TRANSDUCER_DROPOUT),
        weight_decay=round(decay, 3),
        label_smoothing=presets.LABEL_SMOOTHING if data.has_tags else 0.0,
        shortlist=output.shortlist,
    )
    return Defaults(shape, training)


def _transducer_batch_size(data: DataSize, budget: Budget) -> int:
    """Return the rows in a batch of a few hundred tokens. More work and data allow more."""
    tokens_by_work = 600 * max(budget.work / 40, 0.25) ** 0.4
    tokens_by_data = 3 * data.target_tokens**0.5
    tokens_per_row = data.target_tokens / data.rows
    rows = _multiple_of_8(min(tokens_by_work, tokens_by_data) / tokens_per_row)
    min_rows = 24 if tokens_per_row < 30 else 8
    return min(max(rows, min_rows), presets.MAX_BATCH_SIZE)


def _multiple_of_8(rows: float) -> int:
    return 8 * round(rows / 8)


def _transducer_epochs(
    data: DataSize, budget: Budget, network: Network, embedding: int, batch_size: int
) -> float:
    """Estimate the epochs that the budget allows one network, from its multiplications."""
    _, width, layers, hidden = network
    # Two directions of four gates. A layer after the first reads both directions, and its state.
    encoder = 8 * width * (embedding + width + 3 * width * (layers - 1))
    decoder = hidden * (2 * width + 4 * embedding + 8 * hidden)
    tokens_per_step = batch_size * (data.target_tokens / data.rows)
    # Measured costs of a token, of a multiplication, and of a step whatever its size.
    work_per_token = 1e-6 + 5.5e-11 * (encoder + decoder) + 0.003 / tokens_per_step
    return budget.epochs(data.target_tokens, tokens_per_step, work_per_token)


def _transducer_ensemble(
    preset: TransducerPreset, epochs: float, batch_size: int, rows: int, is_second_free: bool
) -> int:
    member_epochs = max(preset.member_epochs, preset.member_steps * batch_size / rows)
    for members in (8, 4, 2):
        if epochs / members >= member_epochs:
            return members
    return 2 if is_second_free else 1


def for_soft_attention(data: DataSize, budget: Budget, overrides: Overrides) -> Defaults:
    """Return the defaults for every decoder but the transducer."""
    preset = [
        row
        for row in presets.ATTENTION_PRESETS
        if data.tokens >= row.min_tokens and budget.work >= row.min_work
    ][-1]
    output = sizing.output_layer(data.target_vocabulary)
    hidden = overrides.hidden or _attention_width(preset, data, budget)
    batch_size = overrides.batch_size or max(
        row.size
        for row in presets.ATTENTION_BATCH_SIZES
        if data.rows >= row.min_rows and budget.work >= row.min_work
    )

    # Measured costs of a token, of the LSTMs, and of a sampled softmax.
    work_per_token = 8e-6 + preset.work_per_weight * hidden**2 + (1e-5 if output.shortlist else 0)
    epochs = budget.epochs(data.tokens, batch_size * data.tokens / data.rows, work_per_token)
    ensemble = max(size for needed, size in presets.ATTENTION_ENSEMBLES.items() if epochs >= needed)
    # A small step is mostly fixed cost, so two threads train two networks as fast as one.
    if budget.threads > 1 and batch_size * hidden <= 64 * 96:
        ensemble = max(ensemble, 2)
    ensemble = overrides.ensemble or ensemble
    if not budget.steps:
        epochs /= ensemble

    # The rate follows the square root of the batch size, but is flat from 64 to 128 rows.
    rate = presets.RATE * min(1, presets.RATE_WIDTH / hidden) ** 0.8
    rate = round(rate * min(1, batch_size / 64) ** 0.5 * max(1, batch_size / 128) ** 0.5, 4)
    decay = sizing.weight_decay(epochs, rate, steps=epochs * data.rows / batch_size)
    growth = presets.DROPOUT_GROWTH_WHEN_COPYING if data.copies_symbols else presets.DROPOUT_GROWTH

    shape = EncoderOptions(
        attention="monotonic",
        embedding=output.embedding,
        encoder_hidden=hidden,
        # An interleaved bridge starts the decoder's two layers from one encoder layer.
        encoder_layers=1 if overrides.bridge == "interleaved" else preset.encoder_layers,
        hidden=hidden,
        bridge="joined",
        shared_embedding=data.shares_embedding,
        tied_output=output.tied_output,
        ensemble=ensemble,
    )
    training = TrainOptions(
        batch_size=batch_size,
        optimizer=preset.optimizer,
        learning_rate=rate,
        dropout=min(sizing.dropout(epochs, growth), presets.MAX_ATTENTION_DROPOUT),
        weight_decay=round(decay / preset.decay_divisor, 3),
        label_smoothing=presets.LABEL_SMOOTHING,
        shortlist=output.shortlist,
    )
    return Defaults(shape, training)


def _attention_width(preset: AttentionPreset, data: DataSize, budget: Budget) -> int:
    """Return the smaller of the widths that the budget and the data support."""
    by_work = preset.hidden_at_80_work * (budget.work / 80) ** 0.25
    has_time_to_spare = budget.work >= 0.003 * data.tokens
    by_data = max(100 * (data.tokens / 140_000) ** 0.3, 128 if has_time_to_spare else 96)
    return sizing.nearest_width(min(by_work, by_data))
