"""Read training and test examples from files as people save them, and from Python objects."""
