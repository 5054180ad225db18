"""Targets, measured with default settings. Run `python -m benchmarks --help`."""
