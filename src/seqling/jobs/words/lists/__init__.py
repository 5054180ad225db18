"""Reads a --word-list: `files.py` reads each kind, and `hunspell.py` expands a dictionary."""
