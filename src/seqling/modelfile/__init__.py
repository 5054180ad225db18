"""What a model is, and its file. docs/format.md describes the file."""
