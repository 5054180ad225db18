"""Train small LSTM sequence models on your own text, and run them without PyTorch."""

from seqling.api import export, load, report, train
from seqling.errors import Interrupted, SeqlingError

__all__ = ["Interrupted", "SeqlingError", "export", "load", "report", "train"]
