"""The tags job, which labels each word in its sentence.

- `model.py` is what users call.
- `reading/` turns files and lists into labelled sentences.
- `labels.py` numbers each column's labels, with `spans.py` and `edits.py` for those two kinds.
- `matching.py` finds a model's columns in a file.
- `characters.py`, `features.py`, `network.py` and `splitter.py` build the ONNX graphs.
- `runtime.py` labels words, with `lemmas.py`. `predict/` answers lines of text and whole files.
- `train/` prepares a run, `evaluate/` measures a model, and `export.py` exports one.
"""
