"""Measures a trained model, for `evaluate` and `report`."""
