"""Finished flights as a table, with a row for each."""

from functools import lru_cache
from typing import Any

import jax
import numpy as np

from lowgate.devices import in_threads
from lowgate.errors import InputError
from lowgate.evaluation.campaign import Campaign, Flights
from lowgate.evaluation.lanes import FAR, begin
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, body_axes, to_euler
from lowgate.scenarios.changes import extent
from lowgate.scenarios.dispersions import disperse, draw_names, drawn_vector
from lowgate.scenarios.loop import FlightLoop
from lowgate.scenarios.outcomes import Outcome
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.settling import Settling
from lowgate.scenarios.start import START_KEYS
from lowgate.scenarios.starts import Starts, evaluation_starts

MAX_RECORDS = 2_000_000  # held in memory at once
LABELS = np.array([outcome.label for outcome in Outcome], object)
STATE_COLUMNS = (
    *(f"{name}.{axis}" for name in ("position", "velocity") for axis in "xyz"),
    *(f"attitude.{axis}" for axis in "wxyz"),
    *(f"angular_velocity.{axis}" for axis in "xyz"),
    "fuel",
)
FAR_CLEARANCES = tuple(f"clearance_beyond.{radii}" for radii in FAR)
# The keys that give each bias its size.
BIAS_SIZES = {
    "position": ("sensors.bias.position", "sensors.bias.position_share"),
    "velocity": ("sensors.bias.velocity",),
    "attitude": ("sensors.bias.attitude_deg",),
    "angular_velocity": ("sensors.bias.angular_velocity_deg",),
    "accelerometer": ("sensors.accelerometer.bias",),
    "initial_position": ("navigation.initial_error.position.{axis}",),
    "initial_velocity": ("navigation.initial_error.velocity.{axis}",),
}

Records = dict[str, np.ndarray]


def measures(scenario: Scenario, state: State) -> dict[str, Any]:
    """What the touchdown limits may be set on."""
    angles, rates = to_euler(state.attitude), state.angular_velocity
    tilt = np.maximum(abs(angles.x), abs(angles.z))
    if scenario.vehicle.legs:
        up = body_axes(state.attitude).y
        tilt = np.arctan2(up.horizontal_norm(), up.y)
    return {
        "distance": state.position.horizontal_norm(),
        "horizontal_speed": state.velocity.horizontal_norm(),
        "vertical_speed": abs(state.velocity.y),
        "tilt_deg": tilt / DEGREE,
        "angular_velocity_deg": np.abs([*rates]).max(0) / DEGREE,
        "speed": state.velocity.norm(),
        "spin_deg": rates.norm() / DEGREE,
        "path_angle_deg": np.arctan2(state.velocity.horizontal_norm(), -state.velocity.y) / DEGREE,
    }


def touchdown_limits(scenario: Scenario) -> dict[str, float]:
    """The limit on each of `measures` that has one."""
    names = ["horizontal_speed", "vertical_speed", "speed", "path_angle_deg"]
    names += ["tilt_deg", "angular_velocity_deg", "spin_deg"] * scenario.vehicle.turns
    limits = {name: getattr(scenario.touchdown, name, None) for name in names}
    return {"distance": scenario.target.radius} | {n: v for n, v in limits.items() if v is not None}


def margin_names(scenario: Scenario) -> list[str]:
    """The columns that hold each flight's least margin to a limit of the envelope."""
    keys = scenario.envelope.limited if scenario.envelope else []
    return [f"margin.{key}" for key in keys + ["fuel_reserve"] * bool(scenario.fuel_reserve)]


def records_of(scenario: Scenario, flights: Flights) -> Records:
    """The columns of `--records` for finished flights."""
    (starts, last, tally, rest), vehicle = flights, scenario.vehicle
    state, flown = last.state, disperse(scenario, starts.draws)
    plant = flown.plant()
    fall = np.maximum(plant.clearance(state), 0)
    columns: dict[str, Any] = {
        "flight": starts.numbers,
        "outcome": LABELS[last.outcome],
        "seconds": np.float32(last.ticks * TICK),
        "fuel_used": np.float32(flown.vehicle.fuel) - state.fuel,
        **measures(scenario, state),
        # Vertical, after falling freely from where the engines were cut.
        "impact_speed": np.sqrt(state.velocity.y**2 + 2 * plant.world.surface_gravity * fall),
        "clearance": tally.clearances[0],
        "peak_spin_deg": tally.peak_spin / DEGREE,
    }
    groups: list[tuple[str, tuple[str, ...], Any]] = [
        ("final.", STATE_COLUMNS, state.rows()),
        ("duty.", vehicle.actuator_names, tally.firing_ticks / np.float32(last.ticks)),
        ("switchings.", vehicle.actuator_names, tally.switchings.astype(np.int32)),
    ]
    margins = [*tally.margins, state.fuel - np.float32(flown.fuel_reserve)]
    columns |= dict(zip(margin_names(scenario), margins, strict=False))
    columns |= inputs_of(scenario, starts)
    for prefix, names, rows in groups:
        columns |= {prefix + name: row for name, row in zip(names, rows, strict=True)}
    columns["ran_dry"] = np.broadcast_to(plant.is_dry(state.fuel), fall.shape).astype(int)
    columns["final_clearance"] = fall
    columns |= dict(zip(FAR_CLEARANCES, tally.clearances[1:], strict=True))
    for number, fault in enumerate(scenario.faults):
        modes = columns.get(f"faults.{number}.mode", 0 * starts.numbers).astype(int)
        columns[f"faults.{number}"] = np.array([m.label for m in fault.one_of], object)[modes]
    columns |= rest.columns(state) if rest else {}
    if scenario.lidar:
        miss = state.position - drawn_vector(scenario, starts.draws, "site")
        columns["site_distance"] = (
            columns["distance"] if scenario.lidar.rehearsal else miss.horizontal_norm()
        )
    columns |= tally.navigation.columns() if tally.navigation else {}
    return columns | ({"box_margin": tally.box_margin} if scenario.limits.box else {})


def inputs_of(scenario: Scenario, starts: Starts) -> Records:
    """The columns that hold what flights have drawn."""
    names = [*(f"start.{key}" for key in START_KEYS), *draw_names(scenario)]
    return dict(zip(names, [*starts.values, *starts.draws], strict=True))


def input_names(scenario: Scenario) -> list[str]:
    """The same columns, of those that a result can follow smoothly."""

    def acts(name: str) -> bool:
        kind, sensor, *_ = name.split(".")
        keys = (key.format(axis=name[-1]) for key in BIAS_SIZES.get(sensor, ()))
        if (
            kind == "site" or name == "drawn.ground.seed"
        ):  # neither has an order that means anything
            return False
        return kind != "bias" or any(extent(scenario, key)[1] for key in keys)

    return [f"start.{key}" for key in START_KEYS] + list(filter(acts, draw_names(scenario)))


@lru_cache(8)
def record_names(scenario: Scenario) -> list[str]:
    """The columns that hold numbers, found without a flight."""
    starts = evaluation_starts(scenario, 0, range(1))
    shapes = begin.eval_shape(FlightLoop.of(scenario, 1), starts, 0)
    lanes = jax.tree.map(lambda array: np.ones(array.shape, array.dtype), shapes)
    last = lanes.loop.flight
    rest = (
        Settling.at_contact(scenario, last.state, last.outcome) if scenario.vehicle.gear else None
    )
    records = records_of(scenario, Flights(starts, last, lanes.tally, rest))
    return [name for name, column in records.items() if name != "flight" and column.dtype != object]


def fly_starts(campaign: Campaign, starts: Starts) -> Records:
    """The records of any starts, in their order."""
    count = len(starts.numbers)
    shares = np.array_split(np.arange(count), min(campaign.threads, count))
    flights = in_threads(campaign.fly_from, map(starts.take, shares), len(shares))
    return join([records_of(campaign.scenario, each) for each in flights])


def fly_records(campaign: Campaign, episodes: int) -> Records:
    """The records of a campaign's first flights, all in memory."""
    if not 1 <= episodes <= MAX_RECORDS:
        raise InputError(
            f"episodes must be from 1 to {MAX_RECORDS:,}, not {episodes}; "
            "`evaluate` takes more, and can write their records"
        )
    return join([records_of(campaign.scenario, block) for block in campaign.fly(episodes)])


def join(parts: list[Records]) -> Records:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def take(records: Records, chosen: Any) -> Records:
    return {name: column[chosen] for name, column in records.items()}


def has_landed(records: Records) -> np.ndarray:
    return records["outcome"] == Outcome.TOUCHDOWN.label
