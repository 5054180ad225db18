"""Measures a tagger, for `evaluate`, `report` and `review`."""
