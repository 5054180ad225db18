"""The part of training that computes. No other package imports torch."""

from seqling.training.backend.device import has_bf16, measured_speed
from seqling.training.backend.engine import Engine
from seqling.training.backend.loss import exact_log_prob
from seqling.training.backend.processes import join

__all__ = ["Engine", "exact_log_prob", "has_bf16", "join", "measured_speed"]
