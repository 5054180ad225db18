"""Measures a trained model, for `evaluate`, `review` and `report`."""
