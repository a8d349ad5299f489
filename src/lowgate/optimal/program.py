"""The convex program for one flight time: lossless convexification (Açıkmeşe and Ploen, 2007).

With acceleration u = T/m, a slack σ ≥ |u| and z = log(m/m₀), the dynamics are linear:
ż = -(kg per N·s)·σ. Only the thrust limit σ ≤ (T_max/m₀)·e^-z is not convex. It is replaced by its
tangent at a reference z, and is exact once the solution and the reference agree. So is what a
round body adds to the motion, which is linearised about the reference's path.
"""

import math
import warnings
from typing import Any

import cvxpy as cp
import numpy as np

from lowgate.optimal.problem import Craft, Goal, Plan, Rules, Situation
from lowgate.physics.rotations import DEGREE

# A plan may miss the goal at this price. So every flight time has a solution, and the cost leads
# a search from one that is too short toward one that is long enough.
SHORTFALL_PRICE = 100.0
LEVEL = [0, 2]  # the horizontal axes


class Program:
    """Compiled once, and solved for many situations that resemble `typical`."""

    def __init__(self, goal: Goal, rules: Rules, typical: Situation, intervals: int) -> None:
        self.intervals, self._rules = intervals, rules
        # Units that make the variables about 1, without which solvers report false infeasibility.
        self._metre = float(np.linalg.norm(typical.position))
        self._push = typical.craft.main.thrust / typical.craft.mass
        self._second = math.sqrt(self._metre / self._push)
        self._speed = self._metre / self._second
        self._engines = 2 if typical.craft.sides else 1

        self._r, self._v = cp.Variable((3, intervals + 1)), cp.Variable((3, intervals + 1))
        self._u, self._z = cp.Variable((3, intervals)), cp.Variable(intervals + 1)
        self._shortfall = cp.Variable(nonneg=True)
        self._start = cp.Parameter(6)
        self._dt, self._fall = cp.Parameter(nonneg=True), cp.Parameter((3, intervals))
        self._slopes, self._relief = cp.Parameter(2), cp.Parameter()
        self._burn, self._price = cp.Parameter(self._engines), cp.Parameter(self._engines)
        self._tangent = [cp.Parameter((self._engines, intervals)) for _ in range(2)]

        self._roughness = typical.roughness / self._metre
        # Of that addition over each interval: its slope by each of the six states, then the rest.
        self._curvature = [cp.Parameter((6, intervals)) for _ in range(7 * bool(typical.body))]

        efforts, limits = self._thrust()
        constraints = [*self._motion(efforts), *limits, *self._path(goal), *self._pointing()]
        cost = self._price @ cp.sum(efforts, axis=1) + SHORTFALL_PRICE * self._shortfall
        self._problem = cp.Problem(cp.Minimize(cost), constraints)

    def endurance(self, craft: Craft) -> float:
        """In s, within which the least throttle would burn nearly all of its mass."""
        flow = self._rules.throttle[0] * craft.main.flow
        return 0.95 * craft.mass / flow if flow else math.inf

    def solve(self, now: Situation, seconds: float, reference: Plan | None) -> Plan | None:
        """`reference` is a like plan, if there is one. None means that the solver has failed."""
        craft, dt = now.craft, seconds / self._second / self.intervals
        engines = [craft.main, craft.sides] if craft.sides else [craft.main]
        per_impulse = np.array([engine.flow / engine.thrust for engine in engines])
        middle = _middles(reference.log_mass) if reference else np.zeros(self.intervals)
        if self._curvature:
            self._linearize(now, dt, reference)
        most = np.outer([e.thrust / craft.mass / self._push for e in engines], np.exp(-middle))
        self._tangent[0].value, self._tangent[1].value = most * (1 + middle), most
        self._start.value = np.hstack([now.position / self._metre, now.velocity / self._speed])
        self._dt.value = dt
        outside = np.outer(now.force, np.exp(-middle)) / craft.mass
        self._fall.value = dt * (np.c_[[0, now.gravity, 0]] - outside) / self._push
        self._slopes.value = np.array(now.slopes)
        self._relief.value = now.relief / self._metre
        self._burn.value = per_impulse * self._speed * dt
        # Engines that burn nothing are charged for their impulse instead.
        self._price.value = dt * (
            per_impulse / per_impulse.max() if per_impulse.any() else per_impulse + 1
        )
        try:
            with warnings.catch_warnings(action="ignore"):  # of inaccuracy, which the status tells
                self._problem.solve(cp.CLARABEL, warm_start=False, max_threads=1)
        except cp.SolverError:
            return None
        if self._problem.status != cp.OPTIMAL:
            return None
        variables = (self._r, self._v, self._u, self._z)
        found: list[Any] = [x.value for x in (self._problem, self._shortfall, *variables)]
        cost, shortfall, r, v, u, z = found
        scaled = (r * self._metre, v * self._speed, u * self._push, z)
        return Plan(seconds, cost, float(shortfall), *scaled)

    def _linearize(self, now: Situation, dt: float, reference: Plan | None) -> None:
        path = np.outer([*now.position, *now.velocity], np.linspace(1, 0, self.intervals + 1))
        states = _middles(
            np.vstack([reference.position, reference.velocity]) if reference else path
        )
        units, step = np.repeat([self._metre, self._speed], 3)[:, None], 1e-6

        def change(scaled: np.ndarray) -> np.ndarray:
            return now.curvature(scaled * units) * (dt * self._second) / units

        scaled = states / units
        slopes = [
            (change(scaled + step * each[:, None]) - change(scaled)) / step for each in np.eye(6)
        ]
        rest = change(scaled) - sum(slope * row for slope, row in zip(slopes, scaled, strict=True))
        for parameter, value in zip(self._curvature, [*slopes, rest], strict=True):
            parameter.value = value

    def _motion(self, efforts: Any) -> list[Any]:
        r, v, z, dt = self._r, self._v, self._z, self._dt
        added: Any = np.zeros((6, self.intervals))
        if self._curvature:
            *slopes, added = self._curvature
            states = _middles(cp.vstack([r, v]))
            for row, slope in enumerate(slopes):
                added = added + cp.multiply(slope, cp.vstack([states[row]] * 6))
        return [
            cp.hstack([r[:, 0], v[:, 0]]) == self._start,
            z[0] == 0,
            v[:, 1:] == v[:, :-1] + dt * self._u - self._fall + added[3:],
            r[:, 1:] == r[:, :-1] + dt * _middles(v) + added[:3],
            z[1:] == z[:-1] - self._burn @ efforts,
        ]

    def _thrust(self) -> tuple[Any, list[Any]]:
        """The acceleration that each kind of engine is charged for, and the limits on it."""
        u, (least, most), middle = self._u, self._rules.throttle, _middles(self._z)
        offset, slope = self._tangent
        full = [offset[row] - cp.multiply(slope[row], middle) for row in range(self._engines)]
        if self._engines == 1:
            main: Any = cp.Variable(self.intervals)
            efforts, limits = [main], [cp.norm(u, axis=0) <= main]
        else:
            main, sides = u[1], cp.Variable((2, self.intervals))
            efforts = [main, cp.sum(sides, axis=0)]
            limits = [u[LEVEL] <= sides, -u[LEVEL] <= sides]
            limits += [sides[row] <= full[1] for row in range(2)]
        return cp.vstack(efforts), [*limits, least * full[0] <= main, main <= most * full[0]]

    def _path(self, goal: Goal) -> list[Any]:
        r, v, slack = self._r, self._v, self._shortfall
        radius, lowest, highest = np.array([goal.radius, *goal.heights]) / self._metre
        height = r[1, -1] - self._slopes @ r[LEVEL, -1]
        limits = [
            cp.norm(r[LEVEL, -1]) <= radius + slack,
            height <= highest + self._roughness + slack,
            height >= lowest - self._roughness - slack,
        ]
        if math.isfinite(goal.horizontal_speed):
            down, up = np.array(goal.vertical_speeds) / self._speed
            limits += [cp.norm(v[LEVEL, -1]) <= goal.horizontal_speed / self._speed + slack]
            limits += [down - slack <= v[1, -1], v[1, -1] <= up + slack]
        if goal.speed:
            limits += [cp.norm(v[:, -1]) <= goal.speed / self._speed + slack]
        if goal.path_angle_deg:
            steepness = math.tan(goal.path_angle_deg * DEGREE)
            limits += [cp.norm(v[LEVEL, -1]) <= slack - steepness * v[1, -1]]
        if slope := math.tan((self._rules.envelope_slope_deg or 0) * DEGREE):
            # Over the target, only the ground limits the height.
            cone = slope * (cp.norm(r[LEVEL, 1:], axis=0) - radius)
            limits += [cone <= r[1, 1:] + self._relief + slack]
        if self._rules.glide_slope_deg is not None:
            # The ground is not convex. Its lowest level is, and keeps this a lower bound.
            limits += [r[1, 1:-1] >= lowest - self._relief - slack]
        if slope := math.tan((self._rules.glide_slope_deg or 0) * DEGREE):
            limits += [
                slope * (cp.norm(r[LEVEL, 1:], axis=0) - radius) <= r[1, 1:] - lowest + slack
            ]
        return limits

    def _pointing(self) -> list[Any]:
        if (tilt := self._rules.tilt_deg) is None:
            return []
        return [cp.norm(self._u[LEVEL], axis=0) <= math.tan(tilt * DEGREE) * self._u[1]]


def _middles(nodes: Any) -> Any:
    """Of the intervals, for a row or a table of values at their ends."""
    return (nodes.T[1:] + nodes.T[:-1]).T / 2
