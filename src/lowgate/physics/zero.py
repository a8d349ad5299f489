"""A zero that is known before anything is compiled.

XLA keeps every product with a floating-point zero. This one drops out of sums and products while
the program is traced, so one set of equations serves every vehicle, and what a vehicle lacks
costs nothing.
"""

from typing import Any


class _Zero:
    __array_ufunc__ = None  # NumPy then leaves the operation to this class

    def __add__(self, other: Any) -> Any:
        return other

    def __sub__(self, other: Any) -> Any:
        return -other

    def __mul__(self, other: Any) -> Any:
        return self

    def __neg__(self) -> Any:
        return self

    def __float__(self) -> float:
        return 0.0

    __radd__ = __rsub__ = __add__
    __rmul__ = __truediv__ = __mul__
    __abs__ = __neg__


ZERO: Any = _Zero()


def sparse(value: Any) -> Any:
    """`ZERO` in place of a constant that is zero."""
    return ZERO if isinstance(value, int | float) and value == 0 else value
