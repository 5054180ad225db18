"""The layers that both networks are made of, as ONNX nodes, and the session that runs a graph."""

import os

import numpy as np

from seqling.ids import Floats, Weights
from seqling.modelfile.layout import DIRECTIONS, Layout
from seqling.runtime.graph import Graph

# ONNX Runtime reports its use to its maker. Only this, set before the import, stops all of it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()  # For a caller who imported it first.

_LOG_ERRORS_ONLY = 3


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """Load a serialized graph into ONNX Runtime, to run on one CPU thread."""
    options = onnxruntime.SessionOptions()
    # One step is too small to share out. Bulk work runs whole batches on several threads instead.
    options.intra_op_num_threads = 1
    options.log_severity_level = _LOG_ERRORS_ONLY
    # Shapes change from call to call, so memory set aside for one shape is seldom used again.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False
    # This optimiser takes a fifth of the loading time, and spares only a few Shape nodes.
    disabled = ["CommonSubexpressionElimination"]
    return onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=disabled
    )


class Blocks(Graph):
    """A view of `graph` that can also add the layers of one network, found by weight name.

    Each member of an ensemble has its own view, and all of them add to the same graph.
    """

    def __init__(self, graph: Graph, layout: Layout, weights: Weights) -> None:
        vars(self).update(vars(graph))  # Share its nodes, names and constants.
        self.layout = layout
        self.weights = weights

    def matrix(self, weight: Floats) -> str:
        """Add a weight matrix. An 8-bit graph stores it quantised, with a scale for each row.

        A runtime dequantises it once, as it loads. Computing in 8 bits would scale by the whole
        batch, so one row would sway another.
        """
        if not self.int8:
            return self.constant(weight)
        scale = np.maximum(np.abs(weight).max(axis=-1, keepdims=True), 1e-30) / 127
        quantised = self.constant(np.round(weight / scale).astype(np.int8))
        return self.op("Mul", self.cast(quantised, np.float32), scale)

    def embed(self, name: str, ids: str) -> str:
        """Look `ids` up in the embedding table `name`."""
        return self.gather(self.matrix(self.weights[name]), ids)

    def linear(self, name: str, x: str) -> str:
        """Return `x @ W.T` for the matrix `name`, with no bias."""
        return self.op("MatMul", x, self.op("Transpose", self.matrix(self.weights[name])))

    def lstm(self, name: str, inputs: str, h: str, c: str) -> tuple[str, str, str]:
        """Run an LSTM over `inputs` [T, B, I] from the state `h` and `c`, each [B, H].

        Return the outputs [T, B, H], and the final h and c.
        """
        initial_state = self.unsqueeze(h, 0), self.unsqueeze(c, 0)
        w, r, b, hidden = self._lstm_weights([name])
        no_lengths = ""
        outputs, h, c = self.ops(
            "LSTM", 3, inputs, w, r, b, no_lengths, *initial_state, hidden_size=hidden
        )
        return self.squeeze(outputs, 1), self.squeeze(h, 0), self.squeeze(c, 0)

    def bilstm(self, name: str, inputs: str, lengths: str) -> tuple[str, str, str]:
        """Run a BiLSTM over `inputs` [T, B, I], reading no padding past a row's length.

        Return the outputs [T, B, 2H], and the final h and c, each [2, B, H].
        """
        w, r, b, hidden = self._lstm_weights([f"{name}.{direction}" for direction in DIRECTIONS])
        outputs, h, c = self.ops(
            "LSTM", 3, inputs, w, r, b, lengths, hidden_size=hidden, direction="bidirectional"
        )
        outputs = self.op("Transpose", outputs, perm=[0, 2, 1, 3])  # [T, 2, B, H] -> [T, B, 2, H]
        return self.reshape(outputs, 0, 0, -1), h, c

    def concat_directions(self, final_state: str) -> str:
        """Turn a BiLSTM's final h or c [2, B, H] into [B, 2H]."""
        return self.concat(self.gather(final_state, 0), self.gather(final_state, 1))

    def log_probs(self, features: str) -> str:
        """Apply the output layer and a log-softmax, turning `features` [..., F] into [..., V]."""
        if self.layout.network.tied_output:
            table = self.matrix(self.weights[self.layout.target_embedding])
            table = self.op("Transpose", self.slice(table, 0, self.layout.target_size, axis=0))
            logits = self.op("MatMul", self.linear("output.projection", features), table)
        else:
            logits = self.linear("output.weight", features)
        return self.op("LogSoftmax", self.op("Add", logits, self.weights["output.bias"]), axis=-1)

    def _lstm_weights(self, directions: list[str]) -> tuple[str, str, Floats, int]:
        """Return the inputs W, R and B of an ONNX LSTM node, and its hidden size."""
        gate_rows = len(self.weights[f"{directions[0]}.bias"])  # 4H
        # The model file orders the gates i, f, g, o; ONNX wants i, o, f, g.
        order = np.arange(gate_rows).reshape(4, -1)[[0, 3, 1, 2]].ravel()

        def stacked(part: str) -> Floats:
            return np.stack([self.weights[f"{name}.{part}"][order] for name in directions])

        # ONNX adds two biases together; the model file holds their sum.
        bias = stacked("bias")
        biases = np.hstack([bias, np.zeros_like(bias)])
        return self.matrix(stacked("input")), self.matrix(stacked("hidden")), biases, gate_rows // 4
