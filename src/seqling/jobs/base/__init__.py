"""What every job implements, and what several jobs share.

- `Job` (job.py) is all that the rest of seqling knows about a job.
- `Model` (model.py) is what users call. It checks their arguments and hands the work on.
- `Runtime` (runtime.py) holds a model's vocabularies and ONNX sessions, and does the work.
- `Data` (data.py) and `DevSet` (dev.py) are what a job prepares for a training run.
- `seq2seq/` is shared by pairs and couplets, and `language/` by words and chars.
"""
