"""Answers lines of text and whole files with a tagger."""
