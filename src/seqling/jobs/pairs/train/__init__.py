"""Prepares a run: token units, examples, default settings and the dev set. Start with `data.py`."""
