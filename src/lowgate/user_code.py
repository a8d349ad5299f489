"""Calling a user's function, so that a mistake in it is reported in one line that names it."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.errors import InputError

_TRACING_ERRORS = (jax.errors.JAXTypeError, jax.errors.JAXIndexError)


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Turn any exception of the block into an `InputError` about `culprit`, with its line."""
    try:
        yield
    except InputError:
        raise
    except _TRACING_ERRORS as error:
        raise InputError(
            f"{culprit}: JAX cannot trace it{_place(error)}; use jax.numpy in place of numpy and "
            "math, and jnp.where in place of `if`"
        ) from error
    except Exception as error:
        raise blame(culprit, error) from error


def blame(culprit: str, error: Exception) -> InputError:
    """An exception of a user's code, as one line."""
    cause = str(error).strip().partition("\n")[0][:200]
    return InputError(f"{culprit}: {type(error).__name__}{_place(error)}: {cause}")


def _place(error: Exception) -> str:
    """The last line of the traceback that is in no installed package, and not in lowgate."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "site-packages" not in frame.filename
        and Path(frame.filename).name != "contextlib.py"
        and not Path(frame.filename).is_relative_to(Path(__file__).parent)
    ]
    return f" at {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""


def rows_like(example: Array, given: Any, count: int, complaint: str) -> list[Array]:
    """`count` float32 rows in the shape of `example`, each from a number or from such a row."""
    rows = list(given) if _is_sequence(given) else [given]
    shapes = [np.shape(row) if _is_numeric(row) else type(row).__name__ for row in rows]
    if len(rows) != count or any(shape not in ((), example.shape) for shape in shapes):
        found = f"an array of shape {given.shape}" if hasattr(given, "shape") else f"{shapes}"
        raise InputError(
            f"{complaint}, each one number or an array with one for each of the "
            f"{example.shape[0]} landers, not {found:.100}"
        )
    xp = namespace(example)
    return [xp.broadcast_to(xp.asarray(row, dtype=xp.float32), example.shape) for row in rows]


def _is_numeric(value: Any) -> bool:
    return isinstance(value, int | float | np.generic | np.ndarray | jax.Array)


def _is_sequence(value: Any) -> bool:
    return np.ndim(value) > 0 if _is_numeric(value) else hasattr(value, "__iter__")


def as_numbers(given: Any, culprit: str) -> np.ndarray:
    """A pilot's answer as an array."""
    try:
        return np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"{culprit}: must return its action alone, as numbers; from a pair such as "
            "Stable-Baselines3's `predict` gives, return the first"
        ) from None
