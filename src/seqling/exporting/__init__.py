"""A model -> one standard ONNX file. docs/export.md describes the file."""
