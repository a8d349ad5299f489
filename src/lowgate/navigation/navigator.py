"""A square-root extended Kalman filter on the accelerometer, aided by beams or by fixes.

Beside position and velocity, it estimates whichever of these the nominal scenario leaves unknown:
the biases of the attitude sensor, the accelerometer and the fixes, and the ground's slope.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, Self

import jax
import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.compilation import computed_once
from lowgate.navigation.beams import LEAST_DIP, beam_directions, range_to_ground
from lowgate.navigation.kalman import (
    Measurement,
    ProcessModel,
    SparseRow,
    Update,
    add_to_diagonal,
    compute_variance,
    predict_factor,
    update_factor,
)
from lowgate.navigation.settings import Accelerometer, Errors, Navigation, Sensors
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, BodyAxes, Quaternion, body_axes, rotate
from lowgate.physics.vectors import NOTHING, UP, Vector
from lowgate.physics.world import World
from lowgate.physics.zero import ZERO, sparse

LEAST_VARIANCE = 1e-6  # m² or m²/s², of a reading; in float32 no sensor can be taken as exact
LEAST_DRIFT = 1e-7  # m²/s or m²/s³, for what dead reckoning leaves out
STEADY = 0.2  # the share by which a residual may change between two readings that agree
KINK = 4  # of the position's variance, the squared width of the doubt about the site's rim
LASTING = 20  # readings, over which an error in the ground's model stays the same
AXES = (Vector(1.0, ZERO, ZERO), UP, Vector(ZERO, ZERO, 1.0))


class Sensed(NamedTuple):
    """What the filter is given in one cycle."""

    state: State  # as measured; in the first cycle, its position and velocity are the hand-over's
    elapsed: Array  # s since the last cycle's readings
    acceleration: Vector  # m/s² without gravity, averaged over that time, in the present body frame
    ranges: list[Array]  # m, of each beam; 0 without a return
    range_rates: list[Array]  # m/s

    def rows(self) -> list[Array]:
        """All but the state, in the order of `Navigator.channels`."""
        return [self.elapsed, *self.acceleration, *self.ranges, *self.range_rates]

    @classmethod
    def from_rows(cls, state: State, rows: Sequence[Array]) -> Self:
        half = 2 + len(rows) // 2
        return cls(state, rows[0], Vector(*rows[1:4]), [*rows[4:half]], [*rows[half:]])


class FilterState(NamedTuple):
    """All that the filter keeps. It is zero before the first cycle."""

    factor: Array  # the square root of the covariance, as `kalman` lays it out
    begun: Array
    mean: list[Array]
    attitude: list[Array]  # the last reading, then the same as the gyros have carried it on
    readings: list[Array]  # each measurement's last, by which a frozen sensor shows
    residuals: list[Array]  # of those
    doubts: list[Array]  # s for which each `Aid` has steadily disagreed


class Aid(NamedTuple):
    """Measurements of one quantity, which together can show that the estimate is wrong."""

    readings: list[Array]
    measurements: list[Measurement]


@jax.tree_util.register_static
@dataclass(frozen=True)
class Navigator:
    """The filter's design, in the plain numbers of a nominal scenario."""

    settings: Navigation
    sensors: Sensors
    gravity: float  # m/s²
    slope: float  # σ of each component of the ground's gradient at the target
    site_radius: float  # m, within which that holds
    roughness: float = 0  # m, σ of the terrain on that plane

    @property
    def uses(self) -> tuple[str, ...]:
        return self.settings.aids(self.sensors)

    @property
    def beam_count(self) -> int:
        return self.sensors.beams.count if self.sensors.beams else 0

    @property
    def channels(self) -> list[str]:
        """The names of `Sensed.rows`."""
        beams = (f"{name}_{n}" for name in ("range", "range_rate") for n in range(self.beam_count))
        return ["elapsed", *(f"acceleration_{axis}" for axis in "xyz"), *beams]

    @cached_property
    def _priors(self) -> dict[str, list[float]]:
        """The first σ of each state, by group."""
        initial, bias = self.settings.initial_error, self.sensors.bias or Errors()
        optional = {
            "attitude_bias": [bias.attitude_deg * DEGREE] * 3,  # rad, world frame
            "accelerometer_bias": [(self.sensors.accelerometer or Accelerometer()).bias] * 3,
            "slope": [self.slope * ("beams" in self.uses)] * 2,
            # In its own σ, which grows with the range.
            "position_bias": [float(bool(bias.position or bias.position_share))] * 3,
            "velocity_bias": [bias.velocity] * 3,
        }
        unused = {f"{name}_bias" for name in ("position", "velocity") if name not in self.uses}
        first = {name: [sigma for _, sigma in axes] for name, axes in initial}
        return first | {n: each for n, each in optional.items() if each[0] and n not in unused}

    @cached_property
    def _places(self) -> dict[str, range]:
        """The numbers of each group's states."""
        places, first = {}, 0
        for name, sigmas in self._priors.items():
            places[name] = range(first, first := first + len(sigmas))
        return places

    @property
    def _blamed(self) -> list[tuple[int, Sequence[int]]]:
        """For each `Aid`: how many measurements it has, and the states that it can overrule."""
        found: list[tuple[int, Sequence[int]]] = []
        if "beams" in self.uses:
            found += [(self.beam_count, [1]), (self.beam_count, self._places["velocity"])]
        fixes = (name for name in ("position", "velocity") if name in self.uses)
        return found + [(1, [number]) for name in fixes for number in self._places[name]]

    @property
    def _sizes(self) -> tuple[int, ...]:
        """Of the lists of a `FilterState`."""
        readings = sum(count for count, _ in self._blamed)
        return sum(map(len, self._places.values())), 8, readings, readings, len(self._blamed)

    def at_rest(self, zeros: Array) -> FilterState:
        size = self._sizes[0]
        factor = namespace(zeros).broadcast_to(zeros, (size, size, len(zeros)))
        return FilterState(factor, zeros, *([zeros] * count for count in self._sizes))

    @property
    def memory_size(self) -> int:
        """Of a `FilterState` as one array."""
        size, *others = self._sizes
        return size * size + 1 + size + sum(others)

    def cycle_flat(self, memory: Array, sensed: Sensed) -> tuple[Array, State]:
        """`cycle`, for a state that is one array [memory_size, batch]."""
        xp, size = namespace(memory), self._sizes[0]
        rows = (memory[row, :] for row in range(size * size, self.memory_size))
        factor = xp.reshape(memory[: size * size, :], (size, size, -1))
        # An export then knows which entries are zero.
        factor = factor * xp.asarray(np.tri(size, dtype=np.float32)[..., None])
        now = FilterState(
            factor, next(rows), *([next(rows) for _ in range(n)] for n in self._sizes)
        )
        (factor, begun, *lists), estimate = self.cycle(now, sensed)
        rest = xp.stack([begun, *(row for part in lists for row in part)])
        return xp.concat([xp.reshape(factor, (size * size, -1)), rest], axis=0), estimate

    def cycle(self, now: FilterState, sensed: Sensed) -> tuple[FilterState, State]:
        """The next state of the filter, and its estimate of the lander's."""
        xp, first = namespace(sensed.elapsed), now.begun == 0
        handed = [*sensed.state.position, *sensed.state.velocity]
        mean = [xp.where(first, new, old) for new, old in zip(handed, now.mean, strict=False)]
        mean += now.mean[len(handed) :]
        attitude = _carried_attitude(now.attitude, sensed)
        axes = computed_once(body_axes(computed_once(self._unbiased(attitude, mean))))
        mean, model = computed_once(self._reckon(mean, axes, sensed))
        noise = model.variances
        # Readings that have long agreed with each other, and not with the filter, are the truth.
        residuals = iter(now.residuals)
        for doubt, (count, states) in zip(now.doubts, self._blamed, strict=True):
            jump = reduce(xp.maximum, [next(residuals) ** 2 for _ in range(count)])
            for number in states:
                noise[number] = noise[number] + xp.where(doubt >= self.settings.patience, jump, 0.0)

        priors = [sigma for sigmas in self._priors.values() for sigma in sigmas]
        factor = add_to_diagonal(now.factor, priors, 1 - now.begun)
        factor = predict_factor(factor, model, self._shared_count)
        aids = list(self._aids(mean, factor, axes, sensed))
        readings = [reading for aid in aids for reading in aid.readings]
        # A reading that repeats to the last bit is stale, and the first is the hand-over itself.
        measurements = [
            each._replace(valid=each.valid & ~(reading == last) & ~first)
            for each, reading, last in zip(
                (each for aid in aids for each in aid.measurements),
                readings,
                now.readings,
                strict=True,
            )
        ]
        found = update_factor(factor, measurements, self.settings.gate, self._shared_count)
        mean = [value + found.correction[number, :] for number, value in enumerate(mean)]
        after = FilterState(
            found.factor,
            0 * now.begun + 1,
            mean,
            [*sensed.state.attitude, *attitude],
            readings,
            *self._doubts(now, measurements, found, sensed.elapsed),
        )
        return after, sensed.state._replace(
            position=Vector(*mean[:3]),
            velocity=Vector(*mean[3:6]),
            attitude=self._unbiased(attitude, mean),
        )

    def _vector(self, name: str, mean: list[Array]) -> Vector:
        """A group's estimate. The slope has no vertical part."""
        rows = [mean[number] for number in self._places.get(name, ())]
        return Vector(rows[0], rows[1] if len(rows) > 2 else ZERO, rows[-1]) if rows else NOTHING

    def _row(self, **weights: Vector) -> SparseRow:
        """From the derivatives by some groups of states, of which the filter may lack a few."""
        row: SparseRow = {}
        for name, (x, y, z) in weights.items():
            places = self._places.get(name, ())
            row |= dict(zip(places, (x, y, z) if len(places) > 2 else (x, z), strict=False))
        return {number: weight for number, weight in row.items() if weight is not ZERO}

    def _unbiased(self, attitude: Quaternion, mean: list[Array]) -> Quaternion:
        bias = self._vector("attitude_bias", mean)
        return attitude if bias is NOTHING else rotate(attitude, -bias)

    @property
    def _attitude_noise(self) -> float:
        """In rad, σ of one reading about each axis."""
        return sparse((self.sensors.noise or Errors()).attitude_deg * DEGREE)

    @property
    def _shared_count(self) -> int:
        """How many noises the beams share with the velocity: those of the attitude's reading."""
        return 3 if "beams" in self.uses and self._attitude_noise is not ZERO else 0

    def _reckon(
        self, mean: list[Array], axes: BodyAxes, sensed: Sensed
    ) -> tuple[list[Array], ProcessModel]:
        """Return the mean `sensed.elapsed` later, and the model of its errors over that time."""
        step, accelerometer = sensed.elapsed, self.sensors.accelerometer or Accelerometer()
        boost = axes.to_world(sensed.acceleration - self._vector("accelerometer_bias", mean)) * step
        position, velocity = Vector(*mean[:3]), Vector(*mean[3:6])
        change = boost - UP * (self.gravity * step)
        lever = (step + TICK) / 2  # in each tick, a lander moves at its velocity after it
        moved = [*(position + velocity * step + change * lever), *(velocity + change)]
        coupling, noise, shaken = {}, {}, {}
        for number, axis in enumerate(AXES):
            sideways = axis.cross(boost)
            row = self._row(attitude_bias=sideways, accelerometer_bias=axes.to_body(axis) * -step)
            coupling[3 + number] = row
            coupling[number] = {3 + number: step} | {n: each * lever for n, each in row.items()}
            shaken[3 + number] = turned = sideways * self._attitude_noise
            drift = (accelerometer.noise**2 * TICK + LEAST_DRIFT) * step
            noise[3 + number] = drift
            noise[number] = LEAST_DRIFT * step + (drift + turned.dot(turned)) * (step * step / 3)
        return moved + mean[6:], ProcessModel(coupling, noise, shaken)

    def _aids(
        self, mean: list[Array], factor: Array, axes: BodyAxes, sensed: Sensed
    ) -> Iterator[Aid]:
        """In the order of `_blamed`."""
        position, velocity = Vector(*mean[:3]), Vector(*mean[3:6])
        if "beams" in self.uses:
            yield from self._beams(mean, factor, axes, sensed)
        noise, bias = (errors or Errors() for errors in (self.sensors.noise, self.sensors.bias))
        distance, always = position.norm(), sensed.elapsed >= 0
        if self.sensors.longest_range:
            distance = namespace(distance).minimum(distance, self.sensors.longest_range)
        sizes = [each.position + each.position_share * distance for each in (noise, bias)]
        fixes = {"position": (position, *sizes), "velocity": (velocity, noise.velocity, 1.0)}
        for name, (estimate, sigma, unit) in fixes.items():
            expected = estimate + self._vector(f"{name}_bias", mean) * unit
            measured = getattr(sensed.state, name)
            for axis, reading in zip(AXES, measured, strict=True) if name in self.uses else ():
                row = self._row(**{name: axis, f"{name}_bias": axis * unit})
                residual, variance = reading - axis.dot(expected), sigma**2 + LEAST_VARIANCE
                yield Aid([reading], [Measurement(residual, row, variance, always)])

    def _beams(
        self, mean: list[Array], factor: Array, axes: BodyAxes, sensed: Sensed
    ) -> tuple[Aid, Aid]:
        """Their ranges, and their range rates."""
        xp, beams, jitter = namespace(sensed.elapsed), self.sensors.beams, self._attitude_noise
        assert beams
        position, velocity, ranges, rates = Vector(*mean[:3]), Vector(*mean[3:6]), [], []
        world = World(self.gravity, self._vector("slope", mean), self.site_radius)
        in_body = beam_directions(beams.count, beams.angle_deg)
        for beam, measured, rate in zip(in_body, sensed.ranges, sensed.range_rates, strict=True):
            direction = axes.to_world(beam)
            length = range_to_ground(world, position, direction)
            foot = position + direction * length
            upward = UP - world.gradient(foot)
            dip, valid = xp.maximum(-upward.dot(direction), LEAST_DIP), measured > 0
            swing, doppler = upward.cross(direction) * (length / dip), direction.cross(velocity)
            row = self._row(
                position=upward / dip, attitude_bias=swing, slope=world.on_site(foot) / -dip
            )
            variance = (
                beams.range_noise + beams.range_share * xp.abs(length)
            ) ** 2 + LEAST_VARIANCE
            variance = variance + self._ground_variance(world, foot, factor) / dip**2
            ranges.append(Measurement(measured - length, row, variance, valid, swing * jitter))
            row = self._row(velocity=-direction, attitude_bias=doppler)
            residual = rate + velocity.dot(direction)
            variance = beams.rate_noise**2 + LEAST_VARIANCE
            rates.append(Measurement(residual, row, variance, valid, doppler * jitter))
        return Aid(sensed.ranges, ranges), Aid(sensed.range_rates, rates)

    def _ground_variance(self, world: World, foot: Vector, factor: Array) -> Array:
        """In m², for what no linear model of the ground under a beam holds.

        That is the slope's error times the position's, and the kink at the site's rim. Without it,
        the filter would believe that it had found its place on the slope.
        """
        if world.is_level:
            return sparse(LASTING * self.roughness**2)
        xp, distance = namespace(foot.x), foot.horizontal_norm()
        astray, unsure = (
            sum(compute_variance(factor, self._shared_count + index) for index in indices)
            for indices in ((0, 2), self._places["slope"])
        )
        kink = xp.exp(-((distance - self.site_radius) ** 2) / (KINK * astray + LEAST_VARIANCE))
        fading = self.site_radius / xp.maximum(distance, self.site_radius)
        misfit = astray * (unsure * fading**2 + world.slope.dot(world.slope) * kink)
        return LASTING * (misfit + sparse(self.roughness**2))

    def _doubts(
        self, now: FilterState, measurements: list[Measurement], found: Update, step: Array
    ) -> tuple[list[Array], list[Array]]:
        """The next residuals and doubts. Doubt grows while most of an aid is rejected alike."""
        xp, gate, residuals, doubts = namespace(step), self.settings.gate, [], []
        results = zip(
            measurements, now.residuals, found.innovation_stds, found.rejected, strict=True
        )
        for doubt, (count, _) in zip(now.doubts, self._blamed, strict=True):
            voters = votes = 0.0
            for each, last, spread, rejected in [next(results) for _ in range(count)]:
                steady = xp.abs(each.residual - last) < 1.5 * gate * spread + STEADY * xp.abs(last)
                voters = voters + xp.astype(each.valid, xp.float32)
                votes = votes + xp.astype(rejected & steady, xp.float32)
                residuals.append(xp.where(each.valid, each.residual, last))
            doubt = xp.where(doubt >= self.settings.patience, 0.0, doubt)
            doubts.append(
                xp.where(2 * votes > voters, doubt + step, xp.where(voters > 0, 0.0, doubt))
            )
        return residuals, doubts


def _carried_attitude(kept: list[Array], sensed: Sensed) -> Quaternion:
    """The attitude sensor's reading; or while that repeats itself, the gyros' dead reckoning."""
    xp, measured = namespace(sensed.elapsed), sensed.state.attitude
    stale = reduce(xp.logical_and, (a == b for a, b in zip(measured, kept[:4], strict=True)))
    carried = rotate(Quaternion(*kept[4:]), sensed.state.angular_velocity * sensed.elapsed)
    return Quaternion(*(xp.where(stale, a, b) for a, b in zip(carried, measured, strict=True)))
