"""Measures seqling with its default settings, and compares the figures with their targets.

A row is one named benchmark: a function that takes a `Bench`. README.md lists the rows.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some rows import ONNX Runtime themselves.
