"""Weights -> ONNX graphs -> steppers. Nothing here imports torch."""
