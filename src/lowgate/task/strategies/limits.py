"""Rules that hold in training alone."""

from collections.abc import Iterator

import jax
import jax.numpy as jnp

from lowgate.arrays import Array, namespace
from lowgate.errors import InputError
from lowgate.files.overrides import replaced, value_at_key
from lowgate.physics.rotations import DEGREE, to_euler
from lowgate.scenarios.changes import extent, stressed
from lowgate.scenarios.faults import Fault
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.outcomes import Outcome, is_over_target
from lowgate.scenarios.schema import MAX_DELAY, Box, Dispersion, Disturbances, Scenario, Target
from lowgate.task.strategies.settings import RotationLimit, Strategies

ROTATION_EXCEEDED = len(Outcome)
ENDINGS = (*(outcome.label for outcome in Outcome), "rotation_exceeded")


def tighten(scenario: Scenario, strategies: Strategies) -> Scenario:
    """The scenario with the recipe's disturbances, and its smaller target, limits and box."""
    boxes = [box for box in (scenario.limits.box, strategies.box) if box]
    box = None
    if boxes:
        box = Box(
            x=(max(box.x[0] for box in boxes), min(box.x[1] for box in boxes)),
            z=(max(box.z[0] for box in boxes), min(box.z[1] for box in boxes)),
            ceiling=min(box.ceiling for box in boxes),
        )
    target = Target(radius=scenario.target.radius * strategies.target_scale)
    ticks = scenario.limits.ticks * strategies.overtime
    limits = scenario.limits.model_copy(update={"box": box, "ticks": ticks})
    touchdown = jax.tree.map(lambda limit: limit * strategies.touchdown_scale, scenario.touchdown)
    if scenario.fuel_reserve:
        touchdown = replaced(touchdown, "fuel_reserve", scenario.fuel_reserve)
    changes = {"target": target, "touchdown": touchdown, "limits": limits}
    changes["faults"] = tuple(_worsened(each, strategies.worse_faults) for each in scenario.faults)
    scenario = stressed(
        scenario.model_copy(update=changes), strategies.disturbances or Disturbances()
    )
    if extent(scenario, "disturbances.command_delay")[1] > MAX_DELAY:
        raise InputError(
            "strategies.disturbances.command_delay: with the scenario's own it passes the limit of "
            f"{MAX_DELAY:g} s; lower it"
        )
    return replaced(
        scenario, "dispersions", (*scenario.dispersions, *_variations(scenario, strategies))
    )


def _worsened(fault: Fault, share: float) -> Fault:
    modes = tuple(
        replaced(mode, "to", (max(mode.to[0] - share * (1 - mode.to[0]), 0.0), mode.to[1]))
        if mode.to
        else mode
        for mode in fault.one_of
    )
    return fault.model_copy(
        update={"at": (fault.at[0], fault.at[1] * (1 + share)), "one_of": modes}
    )


def _variations(scenario: Scenario, strategies: Strategies) -> Iterator[Dispersion]:
    if (fuel := strategies.vary_fuel) and scenario.vehicle.fuel:
        yield _ExtraLoad(key="vehicle.fuel", range=(fuel.extra * (1 - 1 / fuel.share), fuel.extra))
        yield _Addition(key="disturbances.fuel_gauge", range=(-fuel.gauge, fuel.gauge))
    if noise := strategies.vary_noise:
        yield _Surplus(key="disturbances.sensor_noise", range=(-noise, noise))


class _Addition(Dispersion):
    """A draw that adds to whatever the scenario's own dispersions have made of its key."""

    @property
    def name(self) -> str:
        return f"added.{self.key}"

    def applied(self, scenario: Scenario, drawn: Array) -> Scenario:
        own = value_at_key(scenario, self.key)
        return replaced(scenario, self.key, drawn if own is None else own + drawn)


class _Surplus(_Addition):
    """The same, if it is drawn above zero."""

    def applied(self, scenario: Scenario, drawn: Array) -> Scenario:
        return super().applied(scenario, namespace(drawn).maximum(drawn, 0))


class _ExtraLoad(_Addition):
    """A share of the load, if it is drawn above zero."""

    def applied(self, scenario: Scenario, drawn: Array) -> Scenario:
        load = scenario.vehicle.fuel * (1 + namespace(drawn).maximum(drawn, 0))
        return replaced(scenario, self.key, load)


def limit_rotation(rotation: RotationLimit, flight: Flight) -> Flight:
    """End the flights that have passed the thesis' limit on each Euler angle."""
    x, y, z = to_euler(flight.state.attitude)
    worst = jnp.maximum(jnp.maximum(abs(x), abs(y)), abs(z - rotation.nominal_z_deg * DEGREE))
    return flight.ended(worst > rotation.limit_deg * DEGREE, ROTATION_EXCEEDED)


def happened(event: str, scenario: Scenario, flight: Flight) -> Array:
    """Where a flight has ended in one of `ENDINGS`.

    To rewards and rescues, contact with a dry tank is a target hit or a ground crash like any
    other, as in the thesis.
    """
    ended = flight.outcome == ENDINGS.index(event)
    if event not in ("target_hit", "ground_crash"):
        return ended
    on_target = is_over_target(scenario, flight.state)
    dry = flight.outcome == int(Outcome.OUT_OF_FUEL)
    return ended | (dry & (on_target if event == "target_hit" else ~on_target))
