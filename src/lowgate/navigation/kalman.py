"""The two steps of a square-root Kalman filter, for a batch of sparse linear models.

The filter never forms its covariance P. It keeps an upper triangular factor S, with P = S·Sᵀ, so
no rounding can make P indefinite. A factor is an array [column, row, batch], and a sparse row maps
a state's index to its entry.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.compilation import computed_once, scan_rows, sum_short_axis
from lowgate.physics.vectors import NOTHING, Vector
from lowgate.physics.zero import ZERO

# One reading shrinks a variance by at most this factor, since its model is only a linearisation.
MAX_VARIANCE_RATIO = 1e4
MIN_NORM = 1e-18  # of a row that is normalised; its square is still a normal float32

type SparseRow = dict[int, Array]


class Measurement(NamedTuple):
    """One scalar reading, linearised about the state before the update."""

    residual: Array  # measured minus predicted
    sensitivity: SparseRow  # of the prediction to each state
    variance: Array  # of the noise
    valid: Array  # it counts only where this holds
    shared: Vector = NOTHING  # its response to three unit noises that all measurements share


class ProcessModel(NamedTuple):
    """One step of the errors: x ← (1 + F)·x + G·w + independent noise."""

    transition: dict[int, SparseRow]  # the rows of F, which is strictly upper triangular
    variances: SparseRow  # of the independent noise, on the first few states
    shared: dict[int, Vector]  # the rows of G, for the unit noises w of `Measurement.shared`


class Update(NamedTuple):
    """The result of some measurements."""

    correction: Array  # [states, batch], to add to the state
    factor: Array
    innovation_stds: list[Array]
    rejected: list[Array]  # where it was valid, and outside the gate


def predict_factor(factor: Array, model: ProcessModel, shared_count: int) -> Array:
    """Return the factor after one step, with `shared_count` of the noises w as its first states.

    (1 + F)·S is triangular already, and noise enters only the first few states. So only that
    leading block is triangularised again.
    """
    xp, model = namespace(factor), computed_once(model)
    size, noisy_count, zero = factor.shape[0], len(model.variances), 0 * factor[0, 0, :]

    def create_block(entries: np.ndarray) -> Array:
        return xp.asarray(np.float32(entries[..., None])) + zero

    def stack_columns(rows: Sequence[Array]) -> Array:
        return xp.permute_dims(xp.stack(rows), (1, 0, 2))

    rows, noisy = [factor[:, index, :] for index in range(size)], range(noisy_count)
    moved = stack_columns([rows[n] + _combine_rows(model.transition[n], rows) for n in noisy])
    stds = xp.sqrt(_stack_entries(model.variances, noisy_count, zero))
    shared = [_stack_entries(dict(enumerate(model.shared.get(n, NOTHING))), 3, zero) for n in noisy]
    sources = (
        moved[:noisy_count, ...],
        create_block(np.eye(noisy_count)) * stds,
        stack_columns(shared),
    )
    width = 2 * noisy_count + 3
    block = xp.concat(sources, axis=0)
    if shared_count:
        block = xp.concat([create_block(np.eye(width, 3, 3 - width)), block], axis=1)
    leading = triangularize(block)
    if not (other_count := size - noisy_count):
        return leading
    below = create_block(np.zeros((shared_count + noisy_count, other_count)))
    above = [create_block(np.zeros((other_count, shared_count)))] if shared_count else []
    trailing = [*above, moved[noisy_count:, ...], factor[noisy_count:, noisy_count:, :]]
    return xp.concat([xp.concat([leading, below], axis=1), xp.concat(trailing, axis=1)], axis=0)


def triangularize(matrix: Array) -> Array:
    """Return an upper triangular S with S·Sᵀ = A·Aᵀ, by modified Gram-Schmidt on the rows of A.

    `matrix` is A, and like the result it is laid out as [column, row, batch].
    """
    xp, size = namespace(matrix), matrix.shape[1]

    def remove_row(matrix: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        is_pivot, is_above = inputs
        pivot = computed_once(sum_short_axis(matrix * is_pivot, axis=1))
        unit = (pivot / xp.maximum(xp.sqrt(_dot(pivot, pivot)), MIN_NORM))[:, None, :]
        column = computed_once(_dot(matrix, unit))
        return (matrix - unit * column) * is_above, column

    masks = np.eye(size)[::-1], np.tri(size, k=-1)[::-1]
    _, columns = scan_rows(
        remove_row, matrix, tuple(xp.asarray(np.float32(m[..., None])) for m in masks)
    )
    return columns[::-1, ...]


def update_factor(
    factor: Array, measurements: Sequence[Measurement], gate: float, shared_count: int
) -> Update:
    """Apply the measurements one by one, except those beyond `gate` standard deviations.

    `factor` comes from `predict_factor`. The result leaves out its first `shared_count` states.
    """
    xp, size = namespace(factor), factor.shape[0]
    zero = 0 * factor[0, 0, :]
    if not measurements:
        return Update(0 * factor[0, :, :], factor, [], [])

    def pack_measurement(measurement: Measurement) -> Array:
        sensitivity = dict(zip(range(shared_count), measurement.shared, strict=False))
        sensitivity |= {shared_count + n: weight for n, weight in measurement.sensitivity.items()}
        scalars = (
            measurement.residual,
            measurement.variance,
            xp.astype(measurement.valid, xp.float32),
        )
        return _stack_entries(sensitivity | dict(enumerate(scalars, size)), size + 3, zero)

    table = xp.stack([*map(pack_measurement, computed_once(measurements))])
    start = factor, 0 * factor[0, :, :]
    (factor, correction), results = scan_rows(partial(_apply_measurement, gate), start, (table,))
    indices, states = range(len(measurements)), slice(shared_count, None)
    return Update(
        correction[states, :],
        factor[states, states, :],
        [results[index, 0, :] for index in indices],
        [results[index, 1, :] > 0 for index in indices],
    )


def _apply_measurement(
    gate: float, estimate: tuple[Array, Array], inputs: tuple[Array]
) -> tuple[tuple[Array, Array], Array]:
    """Update `estimate`, which is the factor and the correction, by one packed measurement.

    That holds the sensitivity to each state, the residual, the variance, and 1 if it is valid.
    Also returns the innovation's standard deviation, and 1 if the gate rejects it.
    """
    (factor, correction), (packed,) = estimate, inputs
    xp, size = namespace(factor), factor.shape[0]
    residual, variance, valid = (packed[size + index, :] for index in range(3))
    projection = computed_once(sum_short_axis(factor * packed[:size, :], axis=1))
    predicted_variance = _dot(projection, projection)
    variance = xp.maximum(variance, predicted_variance / MAX_VARIANCE_RATIO)
    innovation_std = xp.sqrt(predicted_variance + variance)
    innovation = residual - _dot(packed[:size, :], correction)
    accepted = computed_once((valid > 0) & (xp.abs(innovation) < gate * innovation_std))
    weight = xp.astype(accepted, xp.float32)
    (total_variance, gain), factor = scan_rows(
        _update_column, (variance, 0 * correction), (factor, projection * weight)
    )
    correction = correction + gain * (xp.where(accepted, innovation, 0.0) / total_variance)
    return (factor, correction), xp.stack([innovation_std, valid - weight])


def _update_column(
    totals: tuple[Array, Array], inputs: tuple[Array, Array]
) -> tuple[tuple[Array, Array], Array]:
    """Take Carlson's update through one column of the factor.

    `totals` holds the innovation's variance and the unscaled gain over the earlier columns.
    `inputs` holds the column, and its product with the measurement's sensitivity.
    """
    (variance, gain), (column, projection) = totals, inputs
    next_variance = variance + projection * projection
    scale = namespace(variance).sqrt(variance / next_variance)
    updated = (column - gain * (projection / variance)) * scale
    return (next_variance, gain + column * projection), updated


def add_to_diagonal(factor: Array, stds: Sequence[float], weight: Array) -> Array:
    """Return `factor` plus `weight` times the diagonal matrix of `stds`."""
    diagonal = np.diag(np.array(stds, np.float32))[..., None]
    return factor + namespace(factor).asarray(diagonal) * weight


def compute_variance(factor: Array, index: int) -> Array:
    """Return the variance of the state at `index`."""
    return _dot(factor[:, index, :], factor[:, index, :])


def _stack_entries(entries: SparseRow, size: int, zero: Array) -> Array:
    """Return a sparse row as an array [size, batch]. `zero` is a batch of zeros."""
    return namespace(zero).stack([zero + entries.get(index, ZERO) for index in range(size)])


def _combine_rows(weights: SparseRow, rows: Sequence[Array]) -> Array:
    return sum((rows[index] * weight for index, weight in weights.items()), ZERO)


def _dot(left: Array, right: Array) -> Array:
    return sum_short_axis(left * right)
