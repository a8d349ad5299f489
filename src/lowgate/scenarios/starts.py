"""Start states."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import chdtri

from lowgate.arrays import Array, namespace, to_normal, to_truncated_normal
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, from_euler
from lowgate.physics.vectors import Vector
from lowgate.scenarios.dispersions import draw_names, draws_at
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import SEED_ROWS
from lowgate.scenarios.start import START_VALUES, Start, StartFile
from lowgate.scenarios.start_file import read_starts
from lowgate.seeds import Stream, stream_key

COMPILED_ROWS = 32_768  # of a file: a compiled program holds at most these, evenly spread
UNLIKELY = 1e-4  # the share of Gaussian starts that a search for hard ones leaves out
_DRAWN_TOGETHER = 1024  # one shape, so one compiled program


class Starts(NamedTuple):
    """All that sets numbered flights apart, along the last axis."""

    numbers: np.ndarray
    values: np.ndarray  # of `START_KEYS`, in the scenario file's units
    draws: np.ndarray  # of `draw_names`
    noise_seeds: np.ndarray  # of the sensors, as `SEED_ROWS` uniform numbers

    def take(self, chosen: np.ndarray) -> "Starts":
        return Starts(*(array[..., chosen] for array in self))


def start_state(scenario: Scenario, values: Array | list[Array]) -> State:
    """The state for rows of `START_KEYS`, with a full tank."""
    return State(
        position=Vector(*values[0:3]),
        velocity=Vector(*values[3:6]),
        attitude=from_euler(Vector(*values[6:9]) * DEGREE),
        angular_velocity=Vector(*values[9:12]) * DEGREE,
        fuel=namespace(values[0]).zeros_like(values[0]) + scenario.vehicle.fuel,
    )


def middle_start(scenario: Scenario) -> State:
    """The middle of the start ranges, as NumPy's numbers."""
    return start_state(scenario, list(scenario.start.middle))


def start_values(start: Start, fractions: Array, likely: bool = False) -> list[Array]:
    """The rows of `START_KEYS` for uniform numbers [12, batch], of NumPy or JAX.

    Whoever favours the ends of those numbers asks for `likely` starts, which stay out of the
    Gaussians' far tails.
    """
    xp, values = namespace(fractions), _along_ranges(start, fractions)
    if len(rows := np.flatnonzero(start.gaussian)):
        uniform, cut = fractions[rows], start.truncate
        normal = to_truncated_normal(uniform, *cut) if cut else to_normal(uniform)
        if likely:
            squared, most = (normal**2).sum(0), float(chdtri(len(rows), UNLIKELY))
            normal = normal * xp.sqrt(most / xp.maximum(squared, most))
        for row in rows:
            terms = zip(start.factor[row, rows].tolist(), normal, strict=True)
            values[row] = values[row] + sum(weight * each for weight, each in terms if weight)
    if start.file:
        table = read_starts(start.file)
        for index, column, ends in zip(
            table.keys, table.values, table.ranges.tolist(), strict=True
        ):
            (low, high), fraction = start.ranges[index], abs(fractions[index])
            values[index] = (
                _sample_column(column, ends, (low, high), fractions[0], fraction)
                if ends[0] < ends[1]
                else low + (high - low) * fraction
            )
    return values


def apply_vehicle_columns(scenario: Scenario, fractions: Array, draws: Array) -> Array:
    """Return `draws` with the fuel and dry mass of the file rows that `fractions` select.

    `fractions` are those given to `start_values`, and `draws` is the result of `draws_at`.
    """
    if not (columns := _list_vehicle_columns(scenario)):
        return draws
    rows = list(draws)
    for index, column, (low, high) in columns:
        ends = float(column.min()), float(column.max())
        range_fraction = (draws[index] - low) / ((high - low) or 1)
        rows[index] = _sample_column(column, ends, (low, high), fractions[0], range_fraction)
    return namespace(fractions).stack(rows).astype(draws.dtype)


def resample_starts(
    scenario: Scenario, starts: Starts, fractions: np.ndarray, likely: bool = False
) -> Starts:
    """Return `starts` with the start values, and any file's masses, at `fractions` [12, batch]."""
    return starts._replace(
        values=np.array(start_values(scenario.start, fractions, likely), np.float32),
        draws=apply_vehicle_columns(scenario, fractions, starts.draws),
    )


def _list_vehicle_columns(scenario: Scenario) -> list[tuple[int, np.ndarray, tuple[float, float]]]:
    """Return the draw index, the values and the flown range of each non-constant mass column."""
    columns = read_starts(scenario.start.file).vehicle_columns if scenario.start.file else {}
    return [
        (draw_names(scenario).index(dispersion.name), column, dispersion.range)
        for key, column in columns.items()
        for dispersion in scenario.dispersions
        if dispersion.name == f"drawn.{key}" and dispersion.range and np.ptp(column)
    ]


def _sample_column(
    column: np.ndarray,
    column_range: Sequence[float],
    flown_range: Sequence[float],
    row_fraction: Array,
    range_fraction: Array,
) -> Array:
    """Return the value at `row_fraction` of the rows, rescaled to `flown_range`.

    A compiled program holds at most `COMPILED_ROWS`. For a longer file, a negative `row_fraction`
    selects no row, and the value lies at `range_fraction` of its range: see `sample_reset_noise`.
    """
    xp, (minimum, maximum), (low, high) = namespace(row_fraction), column_range, flown_range
    rows = column[:: math.ceil(len(column) / COMPILED_ROWS)] if xp is jnp else column
    indices = xp.minimum(abs(row_fraction) * len(rows), len(rows) - 1).astype(int)
    gain = (high - low) / (maximum - minimum)
    value = xp.asarray(rows)[indices] * gain + (low - minimum * gain)
    if len(rows) < len(column):
        return xp.where(xp.signbit(row_fraction), low + (high - low) * range_fraction, value)
    return value


def evaluation_starts(scenario: Scenario, seed: int, numbers: range | np.ndarray) -> Starts:
    """The starts of a campaign. Each depends on the seed and its own number alone."""
    wanted, traced = np.asarray(numbers, np.uint32), jax.tree.map(np.float32, scenario)
    chunks = np.resize(wanted, (math.ceil(len(wanted) / _DRAWN_TOGETHER), _DRAWN_TOGETHER))
    drawn = np.hstack([_draw(traced, np.uint32(seed), chunk) for chunk in chunks])
    starts = Starts(wanted, *np.split(drawn[:, : len(wanted)], [START_VALUES, -SEED_ROWS]))
    if scenario.start.is_uniform:
        return starts
    fractions = starts.values.astype(float)
    if scenario.start.file:
        fractions[0] = _compute_row_fractions(scenario.start.file, seed, wanted)
    return resample_starts(scenario, starts, fractions)


def sample_reset_noise(scenario: Scenario, seed: int, numbers: np.ndarray) -> list[Array]:
    """Return the `evaluation_noise` from which a compiled reset begins `evaluation_starts`."""
    noise = evaluation_noise(scenario, np.uint32(seed), numbers)
    if not scenario.start.file:
        return noise
    table, (fractions, draws, seeds) = read_starts(scenario.start.file), map(np.array, noise)
    row_fractions = _compute_row_fractions(scenario.start.file, seed, numbers)
    fractions[0], row_count = row_fractions, table.values.shape[1]
    if row_count > COMPILED_ROWS:  # the program may lack the row, so pass its values instead
        rows = (row_fractions * row_count).astype(int)
        for index, column in zip(table.keys, table.values, strict=True):
            fractions[index] = _normalize_rows(column, rows, fractions[index])
        for index, column, _ in _list_vehicle_columns(scenario):
            draws[index] = _normalize_rows(column, rows, draws[index])
        fractions[0] = -fractions[0]
    return [fractions, draws, seeds]


def _normalize_rows(column: np.ndarray, rows: np.ndarray, default: np.ndarray) -> np.ndarray:
    """Return `column[rows]` as fractions of the column's range, or `default` if it is constant."""
    minimum, maximum = float(column.min()), float(column.max())
    if minimum == maximum:
        return default
    return (column[rows].astype(float) - minimum) / (maximum - minimum)


def _compute_row_fractions(file: StartFile, seed: int, numbers: np.ndarray) -> np.ndarray:
    """Return each flight's row over the row count. Every row is flown once before any twice."""
    order = _shuffled(read_starts(file).values.shape[1], seed)
    return (order[numbers % len(order)] + 0.5) / len(order)


@lru_cache(1)
def _shuffled(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, Stream.EVALUATION_STARTS]).permutation(count)


def evaluation_noise(scenario: Scenario, seed: Array, numbers: Array) -> list[Array]:
    """The uniform numbers behind those starts: for the start ranges, the draws and the sensors."""

    def uniform(stream: Stream, rows: int) -> Array:
        def one(number: Array) -> Array:
            return jax.random.uniform(stream_key(seed, stream, number), (rows,), jnp.float32)

        return jax.vmap(one, out_axes=1)(numbers)

    own = uniform(Stream.EVALUATION_STARTS, START_VALUES + len(draw_names(scenario)))
    return [*jnp.split(own, [START_VALUES]), uniform(Stream.EVALUATION_SENSORS, SEED_ROWS)]


def _along_ranges(start: Start, fractions: Array) -> list[Array]:
    return [low + (high - low) * fractions[row] for row, (low, high) in enumerate(start.ranges)]


@jax.jit
def _draw(scenario: Scenario, seed: Array, numbers: Array) -> Array:
    """Starts that are not uniform are left as fractions."""
    fractions, uniform, noise_seeds = evaluation_noise(scenario, seed, numbers)
    values = _along_ranges(scenario.start, fractions) if scenario.start.is_uniform else fractions
    return jnp.vstack([*values, draws_at(scenario, uniform), noise_seeds])
