"""The pairs job, which turns a source into its likeliest targets.

- `model.py` is what users call.
- `train/` reads the data, and chooses the token units, the decoder and the settings.
- `transducer/` aligns pairs for the default decoder, which users know as "stepping".
- `predict/` answers inputs. `predict/pipeline.py` shows its steps in order.
- `evaluate/` measures a model, and finds rows that may be wrong.
"""
