"""Prepares a run: the vocabulary, examples, default settings and the dev set."""
