"""Targets, measured with default settings. Run `python -m benchmarks --help`."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some rows import ONNX Runtime themselves.
