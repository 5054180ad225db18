"""Batches -> weights. The only package that imports torch, and all that a run needs of it."""

from seqling.training.backend.device import has_bf16, measured_speed
from seqling.training.backend.engine import Engine
from seqling.training.backend.loss import exact_log_prob
from seqling.training.backend.processes import join

__all__ = ["Engine", "exact_log_prob", "has_bf16", "join", "measured_speed"]
