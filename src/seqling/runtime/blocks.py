"""The pieces that both networks are made of, as ONNX nodes, and the session that runs them."""

import os

import numpy as np

from seqling.ids import Floats, Weights
from seqling.modelfile.layout import DIRECTIONS, Layout
from seqling.runtime.graph import Graph

# ONNX Runtime reports its use to its maker. Only this, set before the import, stops all of it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()  # For a caller who imported it first.


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One step is too small to share out. Bulk work runs whole batches on several threads instead.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Shapes change from call to call, so memory set aside for one shape is seldom used again.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False
    slow = ["CommonSubexpressionElimination"]  # A fifth of the loading, to spare a few Shape nodes.
    return onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=slow
    )


class Blocks(Graph):
    """Adds one network's nodes to `graph`, which the members of an ensemble share."""

    def __init__(self, graph: Graph, layout: Layout, weights: Weights) -> None:
        vars(self).update(vars(graph))
        self.layout, self.weights = layout, weights

    def matrix(self, weight: Floats) -> str:
        """In 8 bits, each row has its own scale, and a runtime unpacks it once, as it loads.

        Computing in 8 bits would scale by the whole batch, so one row would sway another.
        """
        if not self.int8:
            return self.constant(weight)
        scale = np.maximum(np.abs(weight).max(axis=-1, keepdims=True), 1e-30) / 127
        steps = self.constant(np.round(weight / scale).astype(np.int8))
        return self.op("Mul", self.cast(steps, np.float32), scale)

    def embed(self, name: str, ids: str) -> str:
        return self.row(self.matrix(self.weights[name]), ids)

    def linear(self, name: str, x: str) -> str:
        return self.op("MatMul", x, self.op("Transpose", self.matrix(self.weights[name])))

    def lstm(self, name: str, x: str, h: str, c: str) -> tuple[str, str, str]:
        """Run over `x` [T, B, I] from `h` and `c` [B, H]. Return [T, B, H] and the new state."""
        start = self.unsqueeze(h, 0), self.unsqueeze(c, 0)
        w, r, b, hidden = self._lstm_weights([name])
        y, h, c = self.ops("LSTM", 3, x, w, r, b, "", *start, hidden_size=hidden)
        return self.squeeze(y, 1), self.squeeze(h, 0), self.squeeze(c, 0)

    def bilstm(self, name: str, x: str, lengths: str) -> tuple[str, str, str]:
        """Return [T, B, 2H] and the final h and c, each [2, B, H]. Padding is never read."""
        w, r, b, hidden = self._lstm_weights([f"{name}.{direction}" for direction in DIRECTIONS])
        y, h, c = self.ops(
            "LSTM", 3, x, w, r, b, lengths, hidden_size=hidden, direction="bidirectional"
        )
        y = self.op("Transpose", y, perm=[0, 2, 1, 3])  # [T, 2, B, H] -> [T, B, 2, H]
        return self.reshape(y, 0, 0, -1), h, c

    def both_directions(self, final: str) -> str:
        return self.join(self.row(final, 0), self.row(final, 1))  # [2, B, H] -> [B, 2H]

    def log_probs(self, features: str) -> str:
        if self.layout.network.tied_output:
            table = self.matrix(self.weights[self.layout.target_embedding])
            table = self.op("Transpose", self.slice(table, 0, self.layout.target_size, axis=0))
            logits = self.op("MatMul", self.linear("output.projection", features), table)
        else:
            logits = self.linear("output.weight", features)
        return self.op("LogSoftmax", self.op("Add", logits, self.weights["output.bias"]), axis=-1)

    def _lstm_weights(self, names: list[str]) -> tuple[str, str, Floats, int]:
        gates = len(self.weights[f"{names[0]}.bias"])
        # The model file orders the gates i, f, g, o; ONNX wants i, o, f, g.
        order = np.arange(gates).reshape(4, -1)[[0, 3, 1, 2]].ravel()
        w, r, b = (
            np.stack([self.weights[f"{name}.{part}"][order] for name in names])
            for part in ("input", "hidden", "bias")
        )
        # ONNX adds two biases together; the model file holds their sum.
        return self.matrix(w), self.matrix(r), np.hstack([b, np.zeros_like(b)]), gates // 4
