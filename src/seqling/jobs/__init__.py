"""One folder for each job, `base` for what they build on, and `table.py`, which lists them."""
