"""Splits text into sentences and words, and handles letter case."""
