"""The operations of one call, as a graph of C's own scalars and arrays."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

PACKAGE = Path(__file__).parents[2]
# Code that is too general for its names to tell a reader anything.
PLUMBING = ("physics/vectors.py", "physics/zero.py", "interop/")
VAGUE = {"self", "each", "row", "rows", "value", "a", "b", "_", "other", "factor"}
C_TYPES = {np.float32: "float", np.bool: "int", np.int32: "int32_t", np.uint32: "uint32_t"}


class Operation(NamedTuple):
    """One of C's operators or functions."""

    pattern: str
    binding: int  # C's precedence: the higher, the tighter
    fold: Callable[..., Any]  # the same in NumPy, for constant operands


def _call(name: str, fold: Callable[..., Any], count: int = 1) -> Operation:
    return Operation(f"{name}({', '.join(['{}'] * count)})", ATOM, fold)


ATOM, UNARY = 16, 14
OPERATIONS = {
    "add": Operation("{} + {}", 12, np.add),
    "subtract": Operation("{} - {}", 12, np.subtract),
    "multiply": Operation("{} * {}", 13, np.multiply),
    "divide": Operation("{} / {}", 13, np.divide),
    "negative": Operation("-{}", UNARY, np.negative),
    "shift": Operation("{} >> {}", 11, np.right_shift),
    "less": Operation("{} < {}", 10, np.less),
    "less_equal": Operation("{} <= {}", 10, np.less_equal),
    "greater": Operation("{} > {}", 10, np.greater),
    "greater_equal": Operation("{} >= {}", 10, np.greater_equal),
    "equal": Operation("{} == {}", 10, np.equal),
    "logical_not": Operation("!{}", UNARY, np.logical_not),
    # These two bind alike here, so that a mix of them gets the brackets that compilers ask for.
    "logical_and": Operation("{} && {}", 4, np.logical_and),
    "logical_or": Operation("{} || {}", 4, np.logical_or),
    "where": Operation("{} ? {} : {}", 3, np.where),
    "maximum": _call("larger", np.maximum, 2),
    "minimum": _call("smaller", np.minimum, 2),
    "sign": _call("sign_of", np.sign),
    "abs": _call("fabsf", np.abs),
    **{
        name: _call(f"{name}f", getattr(np, name))
        for name in ("sqrt", "exp", "log", "tanh", "sin", "cos", "asin", "floor")
    },
}


@dataclass(eq=False)
class Node:
    """A value."""

    kind: str  # of `OPERATIONS`; or constant, input, element, cast, pack, sum or product
    operands: tuple["Node", ...]
    dtype: Any
    size: int  # of an array; 0 for a scalar
    detail: Any  # a constant's value, an input's name or an element's index
    place: str = ""  # the function that computes it
    name: str = ""  # the variable that holds it there, if any

    @property
    def is_constant(self) -> bool:
        return self.kind == "constant"


class Graph:
    """Nodes in the order of their computation. Nothing is computed twice."""

    def __init__(self) -> None:
        self._nodes: dict[Any, Node] = {}

    @property
    def nodes(self) -> list[Node]:
        return list(self._nodes.values())

    def constant(self, value: Any, dtype: Any = np.float32) -> Node:
        array = np.asarray(value).astype(dtype)
        key = "constant", dtype, array.shape, array.tobytes()
        size = len(array) if array.ndim else 0
        return self._nodes.setdefault(key, Node("constant", (), dtype, size, array))

    def add(
        self, kind: str, operands: tuple[Node, ...], dtype: Any, size: int, detail: Any = None
    ) -> Node:
        key = kind, operands, dtype, detail
        if key not in self._nodes:
            frames = [] if kind == "element" else list(_own_frames())
            for frame in reversed(frames):
                for name, value in frame.f_locals.items():
                    if name not in VAGUE:
                        _christen(name.strip("_"), value)
            place = _place(frames[0]) if frames else ""
            self._nodes[key] = Node(kind, operands, dtype, size, detail, place)
        return self._nodes[key]

    def apply(self, kind: str, operands: tuple[Node, ...], dtype: Any) -> Node:
        """One of `OPERATIONS`, element by element, unless its result is known already."""
        if all(each.is_constant for each in operands):
            with np.errstate(all="ignore"):
                return self.constant(OPERATIONS[kind].fold(*(n.detail for n in operands)), dtype)
        known = [n.detail.item() if n.is_constant and not n.size else None for n in operands]
        match kind, known:
            case ("multiply" | "divide", [0, _]) | ("multiply", [_, 0]):
                return self.constant(0, dtype)
            case ("multiply", [1, _]) | ("add", [0, _]):
                return operands[1]
            case ("multiply" | "divide", [_, 1]) | ("add" | "subtract", [_, 0]):
                return operands[0]
            case ("where", [bool(holds), _, _]):
                return operands[1 if holds else 2]
        return self.add(kind, operands, dtype, max(each.size for each in operands))


def _own_frames() -> Iterator[FrameType]:
    """Those of the pilot's code, from the innermost outward."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if (file := _own_file(frame.f_code.co_filename)) and frame.f_code.co_name[0] != "<":
            if file.startswith("interop/c/export"):
                return
            if not file.startswith(PLUMBING):
                yield frame


@cache
def _own_file(name: str) -> str:
    """Its path within the package; empty for one outside."""
    path = Path(name)
    return path.relative_to(PACKAGE).as_posix() if path.is_relative_to(PACKAGE) else ""


def _place(frame: FrameType) -> str:
    return f"{_own_file(frame.f_code.co_filename)}: {frame.f_code.co_qualname.partition('.<')[0]}"


def _christen(name: str, value: Any) -> None:
    """Give a Python variable's name to the nodes in it that have none."""
    if hasattr(value, "christen"):
        value.christen(name)
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        for part, inner in zip(value._fields, value, strict=True):
            _christen(f"{name}_{part}".removeprefix("reading_estimate_"), inner)
    elif is_dataclass(value) and type(value).__name__ == "Vector":
        for part, inner in vars(value).items():
            _christen(f"{name}_{part}", inner)
