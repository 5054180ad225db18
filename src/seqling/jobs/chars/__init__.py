"""The chars job, which generates and scores running text, or whole items such as names.

- `model.py` is what users call.
- `text.py` reads a file as items, one a line, or as one running text.
- `data.py`, `defaults.py` and `dev.py` prepare a training run.
- `runtime.py` scores text, and `generation.py` samples it.
- `report.py` gathers what a report shows, and `export.py` exports a model.
"""
