"""The couplets job, which answers a Chinese upper line with lower lines that obey the form.

- `model.py` is what users call, and `runtime.py` holds its working parts.
- `data.py`, `defaults.py` and `dev.py` prepare a training run.
- `text.py` splits lines, `tones.py` reads their tones, and `script.py` converts between
  traditional and simplified characters. The last two look characters up in `characters.py`.
- `pipeline.py` answers lines. `constraints.py` works out what an answer must meet, `rules.py`
  enforces that inside the beam search, and `search.py` runs the search.
- `checking.py` judges a writer's couplet by the rules, and `suggestions.py` adds the model's
  replacements. `view.py` lays answers and verdicts out for a terminal.
- `evaluation.py` and `report.py` measure a model, and `export.py` exports it.

Messages and comments number the rules of the form as docs/couplets.md does:

1. The two lines have the same length.
2. They have punctuation in the same places.
3. One repeats a character exactly where the other does.
4. They share no character.
"""
