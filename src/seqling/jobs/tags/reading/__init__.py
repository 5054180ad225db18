"""Reads labelled sentences.

`corpus.py` finds the layout of each file or list. `treebank.py` reads CoNLL-U, `word_rows.py` a
word on each row, and `sentence_rows.py` a sentence on each row.
"""
