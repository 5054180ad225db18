"""Lists the presets that a pairs run's default settings come from. `defaults.py` picks among them.

A transducer's preset and its network are looked up separately, each by the number of actions in the
data. The preset then limits the network, through `min_epochs`.

The values were tuned on dev sets. After a change, update the snapshot in
tests/jobs/pairs/test_defaults.py, and run the benchmarks `french-1m`, `languages` and `cmudict`.
"""

from typing import NamedTuple


class Network(NamedTuple):
    """A size of transducer."""

    min_tokens: int  # It takes this many actions to make this size worth its time.
    encoder_hidden: int
    encoder_layers: int
    hidden: int


class TransducerPreset(NamedTuple):
    """How a transducer is trained on one amount of data."""

    name: str
    min_tokens: int  # In actions.
    optimizer: str  # With one encoder layer. A network with two always gets Muon.
    min_epochs: float  # A network is too large if the budget allows it fewer epochs.
    # The ensemble grows as long as each of its members gets this many epochs and this many steps.
    member_epochs: int
    member_steps: int
    # A run is hurried if its budget allows fewer than HURRIED_EPOCHS. It then gets larger batches,
    # and this network if the table has one.
    hurried_batch_factor: float
    hurried_network: Network | None


class AttentionPreset(NamedTuple):
    """How a network with soft attention is trained."""

    name: str
    min_tokens: int  # Of sources and targets together.
    min_work: float
    encoder_layers: int
    optimizer: str
    hidden_at_80_work: int  # The width grows with the fourth root of the work.
    work_per_weight: float  # The cost of a token, for each unit of the width squared.
    decay_divisor: int  # With much to learn, the full weight decay leaves a network underfitted.


class BatchSize(NamedTuple):
    """A batch size for soft attention, and the rows and the work that it takes."""

    min_rows: int
    min_work: float
    size: int


# Each row was tuned by itself, so a larger encoder may come with a smaller decoder.
# fmt: off
NETWORKS = (
    #       min_tokens  encoder  layers  decoder
    Network(         0,      32,      1,      64),
    Network(     4_000,      64,      1,      96),
    Network(    20_000,      80,      1,      64),
    Network(    70_000,     128,      1,      96),
    Network(   120_000,      96,      2,      96),
    Network(   400_000,     128,      2,     128),
    Network( 1_500_000,     192,      2,     160),
    Network( 3_000_000,     256,      2,     256),
)
ALWAYS_AFFORDABLE = NETWORKS[:3]  # No budget is too short for these.
_QUICK = Network(0, 64, 1, 64)

TRANSDUCER_PRESETS = (
    #                             min                min     member        hurried
    #                name      tokens  optimizer  epochs  epochs  steps  batch  network
    TransducerPreset("tiny",        0,    "muon",     60,     20,   600,   1.5,    None),
    TransducerPreset("small",   4_000,   "adamw",     60,     20,  1200,   1.5,  _QUICK),
    TransducerPreset("medium", 120_000,  "adamw",     14,     20,  1200,   1.5,  _QUICK),
    TransducerPreset("large",  400_000,  "adamw",      8,     40,  1200,   3.0,    None),
)

# A second encoder layer and Muon each slow a step, which only more data and time make up for.
ATTENTION_PRESETS = (
    #                              min   min  encoder                       work per    decay
    #               name        tokens  work   layers  optimizer  hidden      weight  divisor
    AttentionPreset("shallow",       0,    0,       1,   "adamw",    128,      8e-10,       1),
    AttentionPreset("deep",    200_000,  100,       2,    "muon",    100,     1.7e-9,       3),
)

ATTENTION_BATCH_SIZES = (
    #         min_rows  min_work  size
    BatchSize(       0,        0,   32),
    BatchSize(   5_000,        0,   64),
    BatchSize(  20_000,       60,  128),
    BatchSize(  60_000,      200,  256),
)
# fmt: on

# The size of a soft-attention ensemble, by the epochs that one network alone would get.
ATTENTION_ENSEMBLES = {0: 1, 24: 2, 90: 4, 400: 8}

HURRIED_EPOCHS = 8
HURRIED_RATE = 0.025
# Learning rates at a width of up to RATE_WIDTH. A wider network gets a lower one.
RATE, RATE_WITH_TAGS, RATE_WIDTH = 0.012, 0.02, 96
MAX_BATCH_SIZE = 256
LABEL_SMOOTHING = 0.1
# The dropout that each doubling of the epochs adds. A network cannot copy what it is not shown.
DROPOUT_GROWTH, DROPOUT_GROWTH_WHEN_COPYING = 0.065, 0.04
MAX_TRANSDUCER_DROPOUT, MAX_ATTENTION_DROPOUT = 0.3, 0.33
