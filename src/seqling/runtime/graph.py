"""Build an ONNX graph, and write it in protobuf's wire format without the `onnx` package.

Importing that package takes longer than all the rest of a one-word `predict`. The field numbers
below are those of onnx.proto, and the tests pass each graph through onnx's checker.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_IR_VERSION = 8
_OPSET = 17
# TensorProto.DataType
_ELEMENT_TYPES = {
    "float32": 1,
    "uint8": 2,
    "int8": 3,
    "uint16": 4,
    "int32": 6,
    "int64": 7,
    "bool": 9,
    "float64": 11,
    "uint32": 12,
}
# Fields of GraphProto.
_GRAPH_NODE = 1
_GRAPH_NAME = 2
_GRAPH_INITIALIZER = 5
_GRAPH_INPUT = 11
_GRAPH_OUTPUT = 12

# The name of a value in the graph, or a constant to add: an array, an int64 or a float32.
Value = str | NDArray[Any] | int | float
Shape = Sequence[int | str | None]  # Each size is fixed, named or unknown.
Signature = dict[str, tuple[type, Shape]]  # The type and shape of each named value.
_Array = tuple[str, tuple[int, ...], bytes]  # An array in hashable form: dtype, shape and data.


def element_type(dtype: DTypeLike) -> int:
    """Return ONNX's number for a NumPy type."""
    return _ELEMENT_TYPES[np.dtype(dtype).name]


def ints(*values: int) -> NDArray[np.int64]:
    """Return an int64 vector, the form in which ONNX takes axes, sizes and pads."""
    return np.array(values, dtype=np.int64)


@lru_cache(maxsize=1024)
def _varint(number: int) -> bytes:
    """Encode a number in groups of 7 bits, lowest first. A top bit of 1 means that more follow."""
    number &= 2**64 - 1  # A negative number is written as its two's complement.
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """Encode a protobuf message from pairs of a field number and a value."""
    parts = []
    for number, value in fields:
        # A tag's lowest 3 bits are the wire type: 0 for a varint, 2 for a length and then bytes.
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _attribute(name: str, value: "int | str | Sequence[int] | Graph") -> bytes:
    """Encode an AttributeProto: its name (1), the field for its type of value, that type (20)."""
    if isinstance(value, Graph):
        subgraph = _message((_GRAPH_NAME, name), *value._fields)
        return _message((1, name), (6, subgraph), (20, 5))
    if isinstance(value, int):
        return _message((1, name), (3, value), (20, 2))
    if isinstance(value, str):
        return _message((1, name), (4, value), (20, 3))
    return _message((1, name), *((8, item) for item in value), (20, 7))


def _dimension(size: int | str | None) -> bytes:
    if size is None:
        return b""
    return _message((1 if isinstance(size, int) else 2, size))  # dim_value or dim_param


def _value_info(name: str, dtype: DTypeLike, shape: Shape) -> bytes:
    """Encode the ValueInfoProto that declares an input or an output."""
    shape_proto = _message(*((1, _dimension(size)) for size in shape))
    tensor_type = _message((1, element_type(dtype)), (2, shape_proto))
    type_proto = _message((1, tensor_type))
    return _message((1, name), (2, type_proto))


def _tensor(name: str, array: _Array) -> bytes:
    """Encode a TensorProto: dims (1), data_type (2), name (8) and raw_data (9)."""
    dtype, shape, data = array
    return _message(*((1, size) for size in shape), (2, element_type(dtype)), (8, name), (9, data))


# How every file that `Graph.serialized` writes begins: the IR version, then the producer's name.
OPENING = _message((1, _IR_VERSION), (2, "seqling"))


class Graph:
    """An ONNX graph under construction. A method that adds a node returns its output's name."""

    def __init__(self, int8: bool = False) -> None:
        self.int8 = int8  # Whether the networks' matrices are stored in 8 bits.
        self._fields: list[tuple[int, bytes]] = []  # The encoded nodes, inputs and outputs.
        self._fresh_names = (f"v{number}" for number in count())
        self._constant_names: dict[_Array, str] = {}  # Shared with sibling graphs.
        self._constants: dict[str, _Array] = {}  # Those that this graph uses.

    def sibling(self) -> "Graph":
        """Return a separate, empty graph, in which an equal constant has the same name."""
        other = self.inner()
        other._constants = {}
        return other

    def inner(self) -> "Graph":
        """Return an empty graph for a loop's body, which can read the values of this one."""
        body = copy(self)
        body._fields = []
        return body

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> str:
        """Declare an input, and return its name."""
        self._fields.append((_GRAPH_INPUT, _value_info(name, dtype, shape)))
        return name

    def optional_input(self, name: str, default: NDArray[Any], shape: Shape) -> str:
        """Declare an input that has the value `default` unless the caller feeds it."""
        self._constants[name] = default.dtype.name, default.shape, default.tobytes()
        return self.input(name, default.dtype, shape)

    def output(self, name: str, value: str, dtype: DTypeLike, shape: Shape) -> None:
        """Declare `value` as an output called `name`."""
        self._add_node("Identity", [value], [name])
        self._fields.append((_GRAPH_OUTPUT, _value_info(name, dtype, shape)))

    def constant(self, value: NDArray[Any] | int | float) -> str:
        """Add a constant. Equal constants, such as a shared embedding, are stored once."""
        dtype = {int: np.int64, float: np.float32}.get(type(value))
        array = np.asarray(value, dtype)
        key = array.dtype.name, array.shape, array.tobytes()
        if key not in self._constant_names:
            self._constant_names[key] = next(self._fresh_names)
        name = self._constant_names[key]
        self._constants.setdefault(name, key)
        return name

    def cast(self, tensor: str, dtype: DTypeLike) -> str:
        """Convert `tensor` to another type."""
        return self.op("Cast", tensor, to=element_type(dtype))

    def reshape(self, tensor: str, *sizes: int) -> str:
        """Reshape `tensor`. A size of 0 keeps that axis as it is, and -1 takes what is left."""
        return self.op("Reshape", tensor, ints(*sizes))

    def size(self, tensor: str, axis: int) -> str:
        """Return the length of one axis, as a scalar."""
        return self.gather(self.op("Shape", tensor), axis)

    def concat(self, *tensors: Value, axis: int = -1) -> str:
        """Concatenate tensors along `axis`."""
        return self.op("Concat", *tensors, axis=axis)

    def unsqueeze(self, tensor: str, *axes: int) -> str:
        """Insert axes of length 1."""
        return self.op("Unsqueeze", tensor, ints(*axes))

    def squeeze(self, tensor: str, axis: int) -> str:
        """Remove an axis of length 1."""
        return self.op("Squeeze", tensor, ints(axis))

    def gather(self, tensor: Value, index: Value, axis: int = 0) -> str:
        """Gather along `axis`, as `np.take` does. By default that is `tensor[index]`."""
        return self.op("Gather", tensor, index, axis=axis)

    def slice(self, tensor: str, start: int, stop: int = 2**62, axis: int = 1) -> str:
        """Slice along `axis`. By default that is `tensor[:, start:stop]`."""
        return self.op("Slice", tensor, ints(start), ints(stop), ints(axis))

    def count(self, condition: str, axis: int = 1) -> str:
        """Count the true elements along `axis`, which stays with a length of 1."""
        return self.op("ReduceSum", self.cast(condition, np.int64), ints(axis))

    def sorted_by(self, tensor: str, keys: str) -> str:
        """Sort the last axis of `tensor` by rising `keys`, keeping the order of equals."""
        length = self.slice(self.op("Shape", tensor), -1, axis=0)
        _, order = self.ops("TopK", 2, self.cast(keys, np.float32), length, largest=0)
        return self.op("GatherElements", tensor, order, axis=-1)

    def filled(self, value: Value, like: str) -> str:
        """Return a tensor that has the shape of `like` and is filled with `value`."""
        return self.op("Expand", value, self.op("Shape", like))

    def op(self, op_type: str, *inputs: Value, **attributes: Any) -> str:
        """Add an ONNX operator, and return its one output. An input of "" is left out."""
        return self.ops(op_type, 1, *inputs, **attributes)[0]

    def ops(self, op_type: str, output_count: int, *inputs: Value, **attributes: Any) -> list[str]:
        """Add an ONNX operator that has several outputs, and return them."""
        outputs = [next(self._fresh_names) for _ in range(output_count)]
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self._add_node(op_type, names, outputs, **attributes)
        return outputs

    def serialized(self, metadata: Mapping[str, str] = {}, beside: "Graph | None" = None) -> bytes:
        """Return the bytes of an ONNX file, without the constants of the sibling `beside`."""
        initializers = (
            (_GRAPH_INITIALIZER, _tensor(name, array))
            for name, array in self._constants.items()
            if not beside or name not in beside._constants
        )
        graph = _message((_GRAPH_NAME, "seqling"), *self._fields, *initializers)
        opset = _message((1, ""), (2, _OPSET))
        entries = [_message((1, key), (2, value)) for key, value in metadata.items()]
        # The fields of ModelProto: graph (7), opset_import (8) and metadata_props (14).
        return OPENING + _message((7, graph), (8, opset), *((14, entry) for entry in entries))

    def _add_node(
        self, op_type: str, inputs: Iterable[str], outputs: Iterable[str], **attributes: Any
    ) -> None:
        node = _message(  # NodeProto
            *((1, name) for name in inputs),
            *((2, name) for name in outputs),
            (4, op_type),
            *((5, _attribute(name, value)) for name, value in attributes.items()),
        )
        self._fields.append((_GRAPH_NODE, node))
