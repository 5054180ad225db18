"""The pieces that both networks are made of, as ONNX nodes, and the session that runs them."""

import numpy as np
import onnxruntime

from seqling.layout import DIRECTIONS, Layout
from seqling.runtime.graph import Graph, ints
from seqling.step import Floats, Weights

# Some builds of ONNX Runtime report their use to its maker unless told not to.
onnxruntime.disable_telemetry_events()


def open_session(graph: Graph) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One step is too small to share out. Bulk work runs whole batches on several threads instead.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Shapes change from call to call, so memory set aside for one shape is seldom used again.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(
        graph.serialized(), options, providers=["CPUExecutionProvider"]
    )


class Blocks(Graph):
    """Adds one network's nodes to `graph`, which the members of an ensemble share."""

    def __init__(self, graph: Graph, layout: Layout, weights: Weights) -> None:
        self._fields, self._names = graph._fields, graph._names
        self.layout, self.weights = layout, weights

    def linear(self, name: str, x: str) -> str:
        return self.op("MatMul", x, self.weights[name].T)

    def join(self, *values: str) -> str:
        return self.op("Concat", *values, axis=-1)

    def unsqueeze(self, x: str, axis: int) -> str:
        return self.op("Unsqueeze", x, ints(axis))

    def squeeze(self, x: str, axis: int) -> str:
        return self.op("Squeeze", x, ints(axis))

    def row(self, x: str, index: int) -> str:
        return self.op("Gather", x, np.array(index, dtype=np.int64))

    def lstm(self, name: str, x: str, h: str, c: str) -> tuple[str, str, str]:
        """Run over `x` [T, B, I] from `h` and `c` [B, H]. Return [T, B, H] and the new state."""
        start = self.unsqueeze(h, 0), self.unsqueeze(c, 0)
        w, r, b = self._lstm_weights([name])
        y, h, c = self.ops("LSTM", 3, x, w, r, b, "", *start, hidden_size=r.shape[-1])
        return self.squeeze(y, 1), self.squeeze(h, 0), self.squeeze(c, 0)

    def bilstm(self, name: str, x: str, lengths: str) -> tuple[str, str, str]:
        """Return [T, B, 2H] and the final h and c, each [2, B, H]. Padding is never read."""
        w, r, b = self._lstm_weights([f"{name}.{direction}" for direction in DIRECTIONS])
        y, h, c = self.ops(
            "LSTM", 3, x, w, r, b, lengths, hidden_size=r.shape[-1], direction="bidirectional"
        )
        y = self.op("Transpose", y, perm=[0, 2, 1, 3])  # [T, 2, B, H] -> [T, B, 2, H]
        return self.op("Reshape", y, ints(0, 0, -1)), h, c

    def both_directions(self, final: str) -> str:
        return self.join(self.row(final, 0), self.row(final, 1))  # [2, B, H] -> [B, 2H]

    def log_probs(self, features: str) -> str:
        if self.layout.network.tied_output:
            table = self.weights[self.layout.target_embedding][: self.layout.target_size]
            logits = self.op("MatMul", self.linear("output.projection", features), table.T)
        else:
            logits = self.linear("output.weight", features)
        return self.op("LogSoftmax", self.op("Add", logits, self.weights["output.bias"]), axis=-1)

    def _lstm_weights(self, names: list[str]) -> tuple[Floats, Floats, Floats]:
        gates = len(self.weights[f"{names[0]}.bias"])
        # The model file orders the gates i, f, g, o; ONNX wants i, o, f, g.
        order = np.arange(gates).reshape(4, -1)[[0, 3, 1, 2]].ravel()
        w, r, b = (
            np.stack([self.weights[f"{name}.{part}"][order] for name in names])
            for part in ("input", "hidden", "bias")
        )
        # ONNX adds two biases together; the model file holds their sum.
        return w, r, np.concatenate([b, np.zeros_like(b)], axis=1)
