"""Gives a probability to the words that the network lacks.

They share the probability that the network keeps for UNKNOWN. `mixture.py` divides it among the
words of a --word-list, forms that are made of a known stem and ending (`forms.py`), and any other
word by its spelling (`spelling.py`).
"""
