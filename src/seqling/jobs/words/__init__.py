"""The words job, which suggests and completes words with an LSTM that is mixed with an n-gram.

- `model.py` is what users call, and `runtime.py` gives the probabilities of the next word.
- `writing/` reads mail, chats and documents, and keeps the author's own text.
- `tokenize/` splits that text into sentences and words.
- `privacy/` keeps secrets and rare sentences out of the model.
- `train/` builds the vocabulary, and chooses the settings.
- `keyboard/` turns typed text into suggestions. `keyboard/bar.py` shows its steps.
- `evaluate/` measures a model with a simulated typist.
"""
