"""Keeps secrets, and sentences that were written only once, out of a model."""
