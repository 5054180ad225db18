"""Weights -> ONNX graphs, and the sessions that run them. Nothing here imports torch."""
