"""As much of the array API as pilots use, on arrays that record a `Graph` for a batch of one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partialmethod, reduce
from typing import Any

import numpy as np

from lowgate.interop.c.graph import OPERATIONS, Graph, Node

LOOP = 8  # elements, from which an array stays one in C, and is not taken apart
TESTS = ("less", "greater", "equal", "logical")
PROMOTION = (np.bool, np.int32, np.uint32, np.float32)
_OPERANDS = (int, float, np.ndarray, np.generic)


class Recorded:
    """An array whose elements are nodes."""

    __array_ufunc__ = None  # NumPy then leaves the operation to this class

    def __init__(self, xp: "Recorder", nodes: Any) -> None:
        self._xp, self.nodes = xp, np.asarray(nodes, object)

    def __array_namespace__(self, api_version: str | None = None) -> "Recorder":
        return self._xp

    @property
    def shape(self) -> tuple[int, ...]:
        return self.nodes.shape

    @property
    def dtype(self) -> Any:
        return self.nodes.flat[0].dtype if self.nodes.size else np.float32

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, index: Any) -> "Recorded":
        return Recorded(self._xp, self.nodes[index])

    def __iter__(self) -> Iterator["Recorded"]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        raise TypeError("a pilot that exports cannot branch on a value; use `where`")

    def christen(self, name: str) -> None:
        node = self.nodes.item() if self.nodes.size == 1 else _whole(self.nodes.ravel())
        if node and not node.name:
            node.name = name

    def _operator(self, kind: str, swapped: bool, *others: Any) -> Any:
        if not all(isinstance(other, (Recorded, *_OPERANDS)) for other in others):
            return NotImplemented
        return self._xp.apply(kind, *((*others, self) if swapped else (self, *others)))

    __add__ = partialmethod(_operator, "add", False)
    __radd__ = partialmethod(_operator, "add", True)
    __sub__ = partialmethod(_operator, "subtract", False)
    __rsub__ = partialmethod(_operator, "subtract", True)
    __mul__ = partialmethod(_operator, "multiply", False)
    __rmul__ = partialmethod(_operator, "multiply", True)
    __truediv__ = partialmethod(_operator, "divide", False)
    __rtruediv__ = partialmethod(_operator, "divide", True)
    __rshift__ = partialmethod(_operator, "shift", False)
    __lt__ = partialmethod(_operator, "less", False)
    __le__ = partialmethod(_operator, "less_equal", False)
    __gt__ = partialmethod(_operator, "greater", False)
    __ge__ = partialmethod(_operator, "greater_equal", False)
    __eq__ = partialmethod(_operator, "equal", False)
    __and__ = partialmethod(_operator, "logical_and", False)
    __or__ = partialmethod(_operator, "logical_or", False)
    __invert__ = partialmethod(_operator, "logical_not", False)
    __neg__ = partialmethod(_operator, "negative", False)
    __abs__ = partialmethod(_operator, "abs", False)

    def __pow__(self, power: float) -> "Recorded":
        return (
            self._xp.sqrt(self) if power == 0.5 else reduce(type(self).__mul__, [self] * int(power))
        )

    def __matmul__(self, column: "Recorded") -> "Recorded":
        """Constant weights [outputs, inputs] times a column. C keeps them input by input."""
        graph = self._xp.graph
        weights = graph.constant([[node.detail for node in row] for row in self.nodes.T])
        inputs = self._xp.packed(column.nodes.ravel())
        return self._xp.elements(graph.add("product", (weights, inputs), np.float32, len(self)))


def _whole(nodes: np.ndarray) -> Node | None:
    """The C array that these are all the elements of, in order."""
    array = nodes[0].operands[0] if len(nodes) and nodes[0].kind == "element" else None
    if not array or array.size != len(nodes):
        return None
    expected = [("element", (array,), index) for index in range(array.size)]
    return array if [(n.kind, n.operands, n.detail) for n in nodes] == expected else None


class Recorder:
    """The namespace of the arrays that record one function."""

    float32, int32, uint32 = np.float32, np.int32, np.uint32

    def __init__(self, unrolled: bool = False) -> None:
        """If `unrolled`, arrays are taken apart at any size, so their known zeros cost nothing."""
        self.graph = Graph()
        self._unrolled = unrolled

    def argument(self, name: str, size: int) -> Recorded:
        """A parameter of the function, as a column [size, 1]."""
        return self.elements(self.graph.add("input", (), np.float32, size, name))

    def elements(self, array: Node) -> Recorded:
        rows = [
            self.graph.add("element", (array,), array.dtype, 0, row) for row in range(array.size)
        ]
        return Recorded(self, np.array(rows, object).reshape(-1, 1))

    def packed(self, nodes: np.ndarray) -> Node:
        """Scalars as one C array."""
        if all(node.is_constant for node in nodes):
            return self.graph.constant([node.detail for node in nodes], nodes[0].dtype)
        return _whole(nodes) or self.graph.add("pack", tuple(nodes), nodes[0].dtype, len(nodes))

    def asarray(self, value: Any, dtype: Any = np.float32) -> Recorded:
        if isinstance(value, Recorded):
            return value
        return self._each(lambda number: self.graph.constant(number, dtype), value)

    def astype(self, array: Recorded, dtype: Any) -> Recorded:
        def cast(node: Node) -> Node:
            if node.is_constant:
                return self.graph.constant(node.detail, dtype)
            return node if node.dtype is dtype else self.graph.add("cast", (node,), dtype, 0)

        return self._each(cast, array.nodes)

    def _each(self, function: Callable[..., Node], *arrays: Any) -> Recorded:
        return Recorded(self, np.frompyfunc(function, len(arrays), 1)(*arrays))

    def apply(self, kind: str, *operands: Any) -> Recorded:
        """One of `OPERATIONS`. As in JAX, a plain number takes the type of the arrays beside it."""
        condition, values = (operands[:1], operands[1:]) if kind == "where" else ((), operands)
        types = [each.dtype for each in values if isinstance(each, Recorded)] or [np.float32]
        is_real = kind == "divide" or any(isinstance(each, float | np.floating) for each in values)
        common = np.float32 if is_real else max(types, key=PROMOTION.index)
        arrays = [*condition, *(self.astype(self.asarray(v, common), common) for v in values)]
        spread = np.broadcast_arrays(*(each.nodes for each in arrays))
        dtype = np.bool if kind.startswith(TESTS) else common
        if self._unrolled or spread[0].size < LOOP:
            return self._each(lambda *nodes: self.graph.apply(kind, nodes, dtype), *spread)
        whole = tuple(
            each.nodes.item() if each.nodes.size == 1 else self.packed(wide.ravel())
            for each, wide in zip(arrays, spread, strict=True)
        )
        result = self.graph.apply(kind, whole, dtype)
        if result.is_constant:
            return self.asarray(np.resize(result.detail, spread[0].shape), dtype)
        return self.reshape(self.elements(result), spread[0].shape)

    def __getattr__(self, kind: str) -> Callable[..., Recorded]:
        if kind not in OPERATIONS:
            raise AttributeError(f"the C export lacks `{kind}`")
        return lambda *operands: self.apply(kind, *operands)

    def ones_like(self, array: Recorded) -> Recorded:
        return self.asarray(np.ones(array.shape), array.dtype)

    def clip(self, array: Recorded, low: Any, high: Any) -> Recorded:
        return self.minimum(self.maximum(array, low), high)

    def stack(self, arrays: Sequence[Recorded]) -> Recorded:
        return Recorded(self, np.stack(np.broadcast_arrays(*(each.nodes for each in arrays))))

    def concat(self, arrays: Sequence[Recorded], axis: int = 0) -> Recorded:
        return Recorded(self, np.concatenate([each.nodes for each in arrays], axis))

    def reshape(self, array: Recorded, shape: tuple[int, ...]) -> Recorded:
        return Recorded(self, array.nodes.reshape(shape))

    def permute_dims(self, array: Recorded, axes: tuple[int, ...]) -> Recorded:
        return Recorded(self, array.nodes.transpose(axes))

    def sum(self, column: Recorded, axis: int) -> Recorded:
        """Of a column, down its first axis; or if unrolled, of any array along `axis`."""
        if self._unrolled:
            return reduce(Recorded.__add__, Recorded(self, np.moveaxis(column.nodes, axis, 0)))
        assert axis == 0
        total = self.graph.add("sum", (self.packed(column.nodes.ravel()),), np.float32, 0)
        return Recorded(self, [total])

    def mean(self, column: Recorded, axis: int, keepdims: bool) -> Recorded:
        """Of a column, down its first axis."""
        assert keepdims
        return self.sum(column, axis)[None] / len(column)

    def argmax(self, array: Recorded, axis: int) -> Recorded:
        """The first of equals, as a float."""
        best, *others = Recorded(self, np.moveaxis(array.nodes, axis, 0))
        index = 0 * best
        for number, other in enumerate(others, 1):
            index, best = self.where(other > best, number, index), self.maximum(other, best)
        return index
