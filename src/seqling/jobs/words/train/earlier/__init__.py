"""Resumes the runs that earlier releases began.

Their checkpoints hold no vocabulary, so the weights fit only the data as that release read it.
Nothing here serves a new run, and what it returns must never change.
"""
