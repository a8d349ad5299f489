"""The draw of a scenario's dispersions and disturbances that minimises a given margin."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lowgate.files.overrides import value_at_key
from lowgate.scenarios.capabilities import Capabilities
from lowgate.scenarios.dispersions import scaled_keys
from lowgate.scenarios.schema import Dispersion, Scenario
from lowgate.scenarios.start import USUAL_SIGMAS

RANGE_SAMPLE_COUNT = 9  # per uniform range: the worst bearing is not at an end of its range
SEARCH_PASS_COUNT = 2  # of coordinate descent: a bearing has no effect until its angle is nonzero
MIN_EFFECT = 1e-9  # on a margin; smaller changes are rounding errors
MAX_NAMED_DRAWS = 4

Margin = Callable[[Scenario], float]


class Draw(NamedTuple):
    """A scenario whose dispersed keys hold the values of one flight."""

    scenario: Scenario
    keys: tuple[str, ...] = ()  # that lower the margin, by decreasing effect

    def describe_values(self) -> str:
        """Return `key = value` for the keys with the largest effect."""
        keys = self.keys[:MAX_NAMED_DRAWS]
        return ", ".join(f"{key} = {value_at_key(self.scenario, key):.5g}" for key in keys)


class _Parameter(NamedTuple):
    """One random input: a factor on its key if `dispersion.spread` is set, and else the value."""

    dispersion: Dispersion
    typical: float
    candidates: tuple[float, ...]


def get_typical_draw(scenario: Scenario) -> Draw:
    """Return the draw nearest to the nominal values, which a `range` or `one_of` may exclude."""
    parameters = _list_parameters(scenario)
    return Draw(_apply_values(scenario, parameters, [item.typical for item in parameters]))


def find_worst_draw(scenario: Scenario, compute_margin: Margin) -> Draw:
    """Minimise `compute_margin` over all draws, by coordinate descent.

    Bounded distributions go to their ends. Gaussians share a joint distance of `USUAL_SIGMAS`
    from their means, so that tails which no campaign samples are excluded.
    """
    parameters = _list_parameters(scenario)
    values = [parameter.typical for parameter in parameters]

    def evaluate_with(index: int, value: float) -> float:
        trial = [*values[:index], value, *values[index + 1 :]]
        return compute_margin(_apply_values(scenario, parameters, trial))

    margin = compute_margin(_apply_values(scenario, parameters, values))
    for _ in range(SEARCH_PASS_COUNT):
        for index, parameter in enumerate(parameters):
            for candidate in parameter.candidates:
                if (trial_margin := evaluate_with(index, candidate)) < margin - MIN_EFFECT:
                    margin, values[index] = trial_margin, candidate

    effects = {
        index: evaluate_with(index, parameter.typical) - margin
        for index, parameter in enumerate(parameters)
        if values[index] != parameter.typical
    }
    z_scores = {
        index: (values[index] - parameters[index].typical) / sigma
        for index in effects
        if (sigma := parameters[index].dispersion.sigma)
    }
    if math.hypot(*z_scores.values()) > USUAL_SIGMAS * (1 + 1e-6):
        # The most probable point at that distance lies along the margin's gradient.
        slopes = {index: max(effects[index], MIN_EFFECT) / abs(z) for index, z in z_scores.items()}
        for index, z_score in z_scores.items():
            limit = USUAL_SIGMAS * slopes[index] / math.hypot(*slopes.values())
            offset = values[index] - parameters[index].typical
            values[index] = parameters[index].typical + offset * min(limit / abs(z_score), 1)
    ranked = sorted(effects, key=effects.__getitem__, reverse=True)
    keys = dict.fromkeys(parameters[index].dispersion.key for index in ranked)
    return Draw(_apply_values(scenario, parameters, values), tuple(keys))


def compute_thrust_margin(scenario: Scenario) -> float:
    """Return the peak thrust acceleration at the start less all that opposes it, in m/s²."""
    vehicle, model, force = scenario.vehicle, Capabilities(scenario), scenario.force
    margin = model.peak_effort * model.acceleration(vehicle.fuel) - model.gravity
    if force:
        margin += (force.y - math.hypot(force.x, force.z)) / (vehicle.dry_mass + vehicle.fuel)
    if vehicle.side_engines:
        margin += model.side_acceleration(vehicle.fuel)
    return float(margin)


def _list_parameters(scenario: Scenario) -> list[_Parameter]:
    """List the random inputs, in the order in which `disperse` applies them."""
    factors = [
        Dispersion.model_construct(key=key, spread=spread)
        for name, key in scaled_keys(scenario).items()
        if (spread := getattr(scenario.disturbances, name))
    ]
    parameters = []
    for dispersion in (*scenario.dispersions, *factors):
        if dispersion.key.startswith(("sensors.", "models.", "ground.seed")):
            continue
        nominal = 1.0 if dispersion.spread is not None else value_at_key(scenario, dispersion.key)
        low, high = dispersion.ends(nominal)
        typical = min(max(nominal, low), high)
        if dispersion.one_of:
            candidates = dispersion.one_of
            typical = candidates[np.abs(np.subtract(candidates, nominal)).argmin()]
        elif dispersion.sigma is not None:
            half_width = USUAL_SIGMAS * dispersion.sigma
            candidates = max(low, nominal - half_width), min(high, nominal + half_width)
        else:
            count = RANGE_SAMPLE_COUNT if dispersion.key.endswith("bearing_deg") else 2
            candidates = tuple(np.linspace(low, high, count).tolist())
        parameters.append(_Parameter(dispersion, typical, candidates))
    return parameters


def _apply_values(
    scenario: Scenario, parameters: Sequence[_Parameter], values: Sequence[float]
) -> Scenario:
    for parameter, value in zip(parameters, values, strict=True):
        scenario = parameter.dispersion.applied(scenario, value)
    return scenario
