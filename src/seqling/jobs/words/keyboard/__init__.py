"""Turns typed text into suggestions: next words, completions and corrections.

- `bar.py` shows the steps, and `suggester.py` ranks the words.
- `word_list.py` finds the words that a typed text may stand for.
- `unknown_words.py` adds those that the network lacks.
- `splice.py` puts a suggestion into the text.
- `typos.py` and `phonetic.py` say how far the typed text is from each of those words.
"""
