"""A builder that writes ONNX's protobuf wire format itself.

Importing the `onnx` package takes longer than all the rest of a one-word `predict`. The field
numbers below are those of onnx.proto, and the tests pass each graph through onnx's checker.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_IR_VERSION, _OPSET = 8, 17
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

# The name of a value in the graph, or a constant to add: an array, an int64 or a float32.
Value = str | NDArray[Any] | int | float
Shape = Sequence[int | str | None]
_Array = tuple[str, tuple[int, ...], bytes]
Signature = dict[str, tuple[type, Shape]]  # The type and shape of each named value.


def element_type(dtype: DTypeLike) -> int:
    return _ELEMENT_TYPES[np.dtype(dtype).name]


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, dtype=np.int64)


@lru_cache(maxsize=1024)
def _varint(number: int) -> bytes:
    number &= 2**64 - 1
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _attribute(name: str, value: "int | str | Sequence[int] | Graph") -> bytes:
    if isinstance(value, Graph):
        return _message((1, name), (6, _message((2, name), *value._fields)), (20, 5))
    if isinstance(value, int):
        return _message((1, name), (3, value), (20, 2))
    if isinstance(value, str):
        return _message((1, name), (4, value), (20, 3))
    return _message((1, name), *((8, item) for item in value), (20, 7))


def _value_info(name: str, dtype: DTypeLike, shape: Shape) -> bytes:
    sizes = (b"" if n is None else _message((1 if isinstance(n, int) else 2, n)) for n in shape)
    tensor = _message((1, element_type(dtype)), (2, _message(*((1, size) for size in sizes))))
    return _message((1, name), (2, _message((1, tensor))))


# How every file that `Graph.serialized` writes begins: the IR version, then the producer's name.
OPENING = _message((1, _IR_VERSION), (2, "seqling"))


class Graph:
    def __init__(self, int8: bool = False) -> None:
        self.int8 = int8  # Whether the networks' matrices are stored in 8 bits.
        self._fields: list[tuple[int, bytes]] = []
        self._names = (f"v{number}" for number in count())
        self._known: dict[_Array, str] = {}
        self._constants: dict[str, _Array] = {}  # Those that this graph uses.

    def sibling(self) -> "Graph":
        """Another graph, in which an equal constant has the same name."""
        other = self.inner()
        other._constants = {}
        return other

    def inner(self) -> "Graph":
        """A graph for a loop's body, which can read the values of this one."""
        body = copy(self)
        body._fields = []
        return body

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> str:
        self._fields.append((11, _value_info(name, dtype, shape)))
        return name

    def optional_input(self, name: str, default: NDArray[Any], shape: Shape) -> str:
        self._constants[name] = default.dtype.name, default.shape, default.tobytes()
        return self.input(name, default.dtype, shape)

    def output(self, name: str, value: str, dtype: DTypeLike, shape: Shape) -> None:
        self._node("Identity", [value], [name])
        self._fields.append((12, _value_info(name, dtype, shape)))

    def constant(self, value: NDArray[Any] | int | float) -> str:
        """Equal constants, such as a shared embedding, are stored once."""
        kind = {int: np.int64, float: np.float32}.get(type(value))
        array = np.asarray(value, kind)
        key = array.dtype.name, array.shape, array.tobytes()
        if key not in self._known:
            self._known[key] = next(self._names)
        self._constants.setdefault(name := self._known[key], key)
        return name

    def cast(self, x: str, dtype: DTypeLike) -> str:
        return self.op("Cast", x, to=element_type(dtype))

    def reshape(self, x: str, *sizes: int) -> str:
        """A size of 0 is kept as it is, and one of -1 takes what is left."""
        return self.op("Reshape", x, ints(*sizes))

    def size(self, x: str, axis: int) -> str:
        return self.row(self.op("Shape", x), axis)

    def join(self, *values: Value, axis: int = -1) -> str:
        return self.op("Concat", *values, axis=axis)

    def unsqueeze(self, x: str, *axes: int) -> str:
        return self.op("Unsqueeze", x, ints(*axes))

    def squeeze(self, x: str, axis: int) -> str:
        return self.op("Squeeze", x, ints(axis))

    def row(self, x: Value, index: Value, axis: int = 0) -> str:
        return self.op("Gather", x, index, axis=axis)

    def slice(self, x: str, start: int, stop: int = 2**62, axis: int = 1) -> str:
        return self.op("Slice", x, ints(start), ints(stop), ints(axis))

    def count(self, condition: str, axis: int = 1) -> str:
        return self.op("ReduceSum", self.cast(condition, np.int64), ints(axis))  # The axis stays.

    def sorted_by(self, x: str, keys: str) -> str:
        """Along the last axis, keeping the order of equals."""
        length = self.slice(self.op("Shape", x), -1, axis=0)
        _, order = self.ops("TopK", 2, self.cast(keys, np.float32), length, largest=0)
        return self.op("GatherElements", x, order, axis=-1)

    def filled(self, value: Value, like: str) -> str:
        return self.op("Expand", value, self.op("Shape", like))

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: Value, **attributes: Any) -> list[str]:
        """Add an operator that has several outputs."""
        names = [next(self._names) for _ in range(outputs)]
        given = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self._node(kind, given, names, **attributes)
        return names

    def serialized(self, metadata: Mapping[str, str] = {}, beside: "Graph | None" = None) -> bytes:
        """Leave out the constants that a sibling `beside` it holds."""
        constants = (
            (5, _message(*((1, n) for n in shape), (2, element_type(dtype)), (8, name), (9, data)))
            for name, (dtype, shape, data) in self._constants.items()
            if not beside or name not in beside._constants
        )
        return OPENING + _message(
            (7, _message((2, "seqling"), *self._fields, *constants)),
            (8, _message((1, ""), (2, _OPSET))),
            *((14, _message((1, key), (2, value))) for key, value in metadata.items()),
        )

    def _node(
        self, kind: str, inputs: Iterable[str], outputs: Iterable[str], **attributes: Any
    ) -> None:
        node = _message(
            *((1, name) for name in inputs),
            *((2, name) for name in outputs),
            (4, kind),
            *((5, _attribute(name, value)) for name, value in attributes.items()),
        )
        self._fields.append((1, node))
