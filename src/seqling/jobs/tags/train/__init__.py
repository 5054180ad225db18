"""Prepares a run: the columns, the vocabularies, the batches, the settings and the dev set."""
