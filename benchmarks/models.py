"""The models that several rows use. Each is trained only if no earlier row has left it."""

from pathlib import Path

from benchmarks.harness import Bench

FRENCH = "g2p-2021/fre"
ENGLISH = "tatoeba/en"


def french_model(bench: Bench) -> Path:
    """Return the path of the pairs model that the `french-1m` row trains with seed 0."""
    return bench.reuse_or_train("pairs", FRENCH, "--time", "1m", tag="-1m-0")


def english_model(bench: Bench) -> Path:
    """Return the path of the words model that the `english` row trains."""
    return bench.reuse_or_train("words", ENGLISH, "--time", "3m")


def couplets_model(bench: Bench) -> Path:
    """Return the path of the model that the `couplets` row trains."""
    return bench.reuse_or_train("couplets", "couplets", "--time", "10m")
