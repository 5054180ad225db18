"""Answers from a stepper: beam search and sampling."""
