"""A builder that writes ONNX's protobuf wire format itself.

Importing the `onnx` package takes longer than all the rest of a one-word `predict`. The field
numbers below are those of onnx.proto, and the tests pass each graph through onnx's checker.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_IR_VERSION, _OPSET = 8, 17
_ELEMENT_TYPES = {"float32": 1, "int32": 6, "int64": 7, "bool": 9}

# The name of a value in the graph, or an array to add as a constant.
Value = str | NDArray[Any]
Shape = Sequence[int | str]


def element_type(dtype: DTypeLike) -> int:
    return _ELEMENT_TYPES[np.dtype(dtype).name]


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, dtype=np.int64)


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


def _attribute(name: str, value: int | str | Sequence[int]) -> bytes:
    if isinstance(value, int):
        return _message((1, name), (3, value), (20, 2))
    if isinstance(value, str):
        return _message((1, name), (4, value), (20, 3))
    return _message((1, name), *((8, item) for item in value), (20, 7))


def _value_info(name: str, dtype: DTypeLike, shape: Shape) -> bytes:
    sizes = (_message((1 if isinstance(size, int) else 2, size)) for size in shape)
    tensor = _message((1, element_type(dtype)), (2, _message(*((1, size) for size in sizes))))
    return _message((1, name), (2, _message((1, tensor))))


class Graph:
    def __init__(self) -> None:
        self._fields: list[tuple[int, bytes]] = []
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> str:
        self._fields.append((11, _value_info(name, dtype, shape)))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike, shape: Shape) -> None:
        self._node("Identity", [value], [name])
        self._fields.append((12, _value_info(name, dtype, shape)))

    def constant(self, array: NDArray[Any]) -> str:
        name = next(self._names)
        sizes = ((1, size) for size in array.shape)
        tensor = _message(*sizes, (2, element_type(array.dtype)), (8, name), (9, array.tobytes()))
        self._fields.append((5, tensor))
        return name

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: Value, **attributes: Any) -> list[str]:
        """Add an operator that has several outputs."""
        names = [next(self._names) for _ in range(outputs)]
        given = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self._node(kind, given, names, **attributes)
        return names

    def serialized(self) -> bytes:
        graph = _message((2, "seqling"), *self._fields)
        return _message((1, _IR_VERSION), (7, graph), (8, _message((1, ""), (2, _OPSET))))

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
