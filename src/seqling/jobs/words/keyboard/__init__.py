"""Turns typed text into suggestions: completions, corrections and the personal layer."""
