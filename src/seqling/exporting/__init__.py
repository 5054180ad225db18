"""Writes a model as one standard ONNX file, or as a web site. docs/export.md describes the file."""
