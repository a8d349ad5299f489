"""What each flight draws of its vehicle, its ground and its sensors, unknown to its pilot."""

from typing import Any

from lowgate.arrays import Array, namespace, to_normal
from lowgate.files.overrides import replaced, value_at_key
from lowgate.physics.terrain import SEEDS
from lowgate.physics.vectors import Vector
from lowgate.scenarios.lidar import SITE_DRAWS
from lowgate.scenarios.schema import Dispersion, Scenario

SCALED = ("dry_mass", "thrust", "steering")
MEASURED = ("position", "velocity", "attitude", "angular_velocity")
NAVIGATED = ("initial_position", "initial_velocity", "accelerometer")
BIASES = tuple(f"bias.{name}.{axis}" for name in MEASURED for axis in "xyz")


def _dispersions(scenario: Scenario) -> list[tuple[Dispersion, Any]]:
    """All that a flight draws but its sensors' biases, each with its key's nominal value."""
    spreads = {name: getattr(scenario.disturbances, name) for name in SCALED}
    factors = [
        (Dispersion.model_construct(key=name, spread=0.0 if spread is None else spread), 1)
        for name, spread in spreads.items()
        if scenario.disturbances.disperses
    ]
    return factors + [(each, value_at_key(scenario, each.key)) for each in _by_key(scenario)]


def _by_key(scenario: Scenario) -> list[Dispersion]:
    """The scenario's own, and the seed of its craters and rocks unless it names one."""
    ground, seed = scenario.ground, Dispersion.model_construct(key="ground.seed", range=(0, SEEDS))
    return [*scenario.dispersions, *[seed] * bool(ground and ground.laws and ground.seed is None)]


def draw_names(scenario: Scenario) -> tuple[str, ...]:
    """The rows of a flight's draws: dispersions, faults, the site, and then biases in σ."""
    names = [each.name for each, _ in _dispersions(scenario)]
    names += [
        f"faults.{n}.{key}" for n, each in enumerate(scenario.faults) for key in each.draw_names
    ]
    names += SITE_DRAWS * bool(scenario.lidar)
    biased = NAVIGATED * bool(scenario.navigation) + MEASURED * bool(scenario.sensors.bias)
    return (*names, *(f"bias.{name}.{axis}" for name in biased for axis in "xyz"))


def draws_at(scenario: Scenario, uniform: Array) -> Array:
    """From uniform numbers with a row for each of `draw_names`."""
    pairs = zip(_dispersions(scenario), uniform, strict=False)
    rows = [each.at(row, nominal) for (each, nominal), row in pairs]
    for fault in scenario.faults:
        rows += fault.draws_at(uniform[len(rows) :][: len(fault.draw_names)], scenario.units)
    if scenario.lidar:
        rows += scenario.lidar.random_site(uniform[len(rows) :][:3])
    return namespace(uniform).vstack([*rows, to_normal(uniform[len(rows) :])])


def drawn_vector(scenario: Scenario, draws: Array, name: str) -> Vector:
    """The draws under a name that has an x, a y and a z."""
    first = draw_names(scenario).index(f"{name}.x")
    return Vector(*draws[first : first + 3])


def scaled_keys(scenario: Scenario) -> dict[str, str]:
    """The key that each of `SCALED` multiplies, if any. An engine in kg/s keeps its kg/s."""
    vehicle, keys = scenario.vehicle, {"dry_mass": "dry_mass"}
    keys["thrust"] = "main_engine.thrust" if vehicle.main_engine else "rcs.jets.thrust"
    if vehicle.side_engines:
        keys["steering"] = "side_engines.thrust"
    elif vehicle.rcs:
        keys["steering"] = "rcs.jets.thrust" if vehicle.jets else "rcs.torque"
    return {name: f"vehicle.{key}" for name, key in keys.items()}


def disperse(scenario: Scenario, draws: Any) -> Scenario:
    """The scenario as it is flown: a parameter that is drawn has a value for each lander."""
    scales, dispersions = scenario.disturbances.disperses, _by_key(scenario)
    for row, dispersion in enumerate(dispersions, len(SCALED) * scales):
        scenario = dispersion.applied(scenario, draws[row])
    for name, key in scaled_keys(scenario).items() if scales else ():
        scenario = replaced(scenario, key, value_at_key(scenario, key) * draws[SCALED.index(name)])
    row = len(SCALED) * scales + len(dispersions)
    for number, fault in enumerate(scenario.faults):
        own = tuple(draws[row : (row := row + len(fault.draw_names))])
        scenario = replaced(scenario, f"faults.{number}.drawn", own)
    return scenario
