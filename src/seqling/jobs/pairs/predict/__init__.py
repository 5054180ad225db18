"""Answers inputs with a trained model. Start with `pipeline.py`, which calls the rest in order."""
