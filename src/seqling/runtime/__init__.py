"""Build ONNX graphs from a model's weights, and run them. Nothing here imports torch.

Most functions here compute nothing themselves. They add nodes to a `Graph`, called `g`, and take
and return the names of its values, so a tensor has the Python type `str`.

Shapes: B rows of a batch, S source length, T target length, H hidden size, V vocabulary size.
"""
