"""What is flown is what was asked, whichever layer asked it."""

import hashlib
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import begin, from_table, slow, state_of

import lowgate
from lowgate import InputError
from lowgate.evaluation import lanes
from lowgate.evaluation.resilience import STRESSES, TOGETHER
from lowgate.scenarios.changes import extent, stressed
from lowgate.scenarios.loading import CATALOG, STARTER, load_scenario
from lowgate.scenarios.loop import FlightLoop
from lowgate.scenarios.outcomes import judge, margins
from lowgate.scenarios.starts import evaluation_starts
from lowgate.subjects import scenario_of
from lowgate.training.request import Request

MISALIGNMENT = "vehicle.main_engine.misalignment_deg"


@pytest.fixture
def written(tmp_path):
    def write(text, name="mine.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_a_value_pins_a_key_that_an_earlier_layer_drew(written):
    in_file = written("extends: apollo\nvehicle: {main_engine: {misalignment_deg: 15}}")
    for pinned in (
        scenario_of("apollo", {MISALIGNMENT: 15}),
        load_scenario(in_file),
        Request("apollo", overrides={MISALIGNMENT: 15}).resolve().scenario,
    ):
        assert extent(pinned, MISALIGNMENT) == (15, 15)
        assert extent(pinned, "ground.slope_deg") == (0, 6)
    assert lowgate.evaluate("apollo", episodes=50, overrides={MISALIGNMENT: 15}).success_rate == 0


def test_a_spread_follows_the_new_value_and_a_removed_part_takes_its_dispersions():
    lag = "vehicle.main_engine.lag"
    assert extent(scenario_of(STARTER, {lag: 0.5}), lag) == pytest.approx((0.4, 0.6))
    assert len(scenario_of("apollo", {"ground": None}).dispersions) == 4


def test_a_value_outside_its_own_range_is_refused(written):
    with pytest.raises(InputError, match=r"mine\.yaml: dispersions\.0: ground\.slope_deg is 9"):
        load_scenario(written(STARTER.read_text().replace("slope_deg: 0", "slope_deg: 9")))
    assert scenario_of("apollo", {"dispersions.4.range": [9, 20]}).dispersions[4].range == (9, 20)


def test_sections_merge_and_an_empty_one_empties():
    assert scenario_of("6dof", {"vehicle.main_engine": {"thrust": 55000}}) == scenario_of("6dof")
    assert scenario_of("6dof", {"Start": {"Velocity": {"X": 3}}}).start.velocity.y == (-5.5, -4.5)
    assert scenario_of("6dof", {"start.velocity": {}}).start.velocity.y == (0, 0)


def test_dispersions_merge_by_key(written):
    listed = [{"key": "gravity", "spread": 0.1}, {"key": "ground.slope_deg", "range": [0, 9]}]
    own = load_scenario("apollo").dispersions
    for merged in (
        load_scenario(written(f"extends: apollo\ndispersions: {listed}")).dispersions,
        scenario_of("apollo", {"dispersions": listed}).dispersions,
    ):
        assert [each.key for each in merged] == [*(each.key for each in own), "gravity"]
        assert (merged[:4], merged[4].range) == (own[:4], (0, 9))
    assert scenario_of("apollo", {"dispersions": []}).dispersions == ()


@pytest.mark.parametrize(
    ("name", "changes", "complaint"),
    [
        ("apollo", {"dispersions": [{"key": "ground.slope_deg", "spread": 0.1}]}, "which is 0"),
        ("apollo", {"touchdown.height": 2}, "no effect"),
        ("6dof", {"ground.bearing_deg": 90}, "no effect"),
        ("6dof", {"recipes": None}, "changes no flight"),
        ("3dof-v2", {"start.position.x": [-900, -700]}, "outside limits.box"),
        ("6dof", {"limits.spin_deg": 15}, "past limits.spin_deg"),
        ("6dof", {"start.position.y": 3}, "in the ground"),
        ("apollo", {"start.position.y": 30, "dispersions.4.range": [0, 40]}, "in the ground"),
    ],
)
def test_what_would_have_no_effect_or_start_failed_is_refused(name, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        lowgate.evaluate(name, episodes=1, overrides=changes)


def test_the_table_of_jets_does_not_learn_of_a_fault():
    fault, nominal = {"vehicle.rcs.jets.nozzles.0.scale": 0.5}, load_scenario("apollo").vehicle
    flown = scenario_of("apollo", fault).vehicle
    assert (flown.mixer, flown.rcs.jets.nozzles[0].scale) == (nominal.mixer, 0.5)
    assert Request("apollo", overrides=fault).resolve().scenario.vehicle.mixer != nominal.mixer


def test_the_recipe_follows_the_vehicle_and_never_the_name(written):
    def trained(source, recipe=None, **overrides):
        return Request(source, recipe, overrides=overrides).resolve().decisive()

    for path in CATALOG.glob("*.yaml"):
        copy = written(path.read_text())
        assert [trained(copy, r) for r in ("default", "quick")] == [
            trained(path.stem, r) for r in ("default", "quick")
        ]
    throttled = trained("6dof", **{"vehicle.main_engine.throttle": [0.1, 1]})
    text = (CATALOG / "6dof.yaml").read_text().replace("300}", "300, throttle: [0.1, 1]}")
    assert throttled == trained(written(text))
    assert throttled["recipe"]["actions"] == "acceleration"
    legs = {"vehicle.legs.footpads": [[3, -3, 0], [-3, -3, 0]]}
    assert trained("6dof", **legs)["recipe"] == trained("6dof")["recipe"]


def test_stress_adds_to_values_ranges_and_spreads():
    drawn = [
        {"key": "vehicle.dry_mass", "range": [6990, 7010]},
        {"key": "disturbances.command_delay", "spread": 0.5},
    ]
    own = {"command_delay": 0.2, "sensor_noise": 0.4, "thrust": 0.03}
    scenario = scenario_of("3dof-v3", {"disturbances": own, "dispersions": drawn})
    together = stressed(scenario, TOGETHER).disturbances
    assert (together.sensor_noise, together.thrust) == pytest.approx((0.45, 0.08))
    heavy, late = (
        STRESSES["dry_mass"].apply(scenario, 2),
        STRESSES["command_delay"].apply(scenario, 1),
    )
    assert extent(heavy, "vehicle.dry_mass") == (13_980, 14_020)
    assert extent(late, "disturbances.command_delay") == pytest.approx((1.1, 1.3))
    assert STRESSES["command_delay"].apply(scenario, 1.8) is None


def test_float32_loses_no_small_step_of_a_large_sum():
    changes = {
        "gravity": 0,
        "vehicle.fuel": 1e5,
        "vehicle.main_engine": {"thrust": 1, "fuel_rate": 0.15},
        "start.position.x": 1e5,
        "start.velocity.x": 1,
    }
    state = state_of((1e5, 150, 0), (1, 0, 0), fuel=1e5)
    loop, now = begin(scenario_of("6dof", changes), state, period=5000)
    end = loop.step(now, jnp.eye(4, 1))[0].flight.state
    assert (end.position.x[0] - 1e5, 1e5 - end.fuel[0]) == pytest.approx((100, 15), rel=1e-3)
    assert not any(FlightLoop.of(load_scenario(p), 10).compensates for p in CATALOG.glob("*dof*"))


def numeric_keys(data, prefix=""):
    for name, value in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(value, dict | list):
            yield from numeric_keys(value, f"{prefix}{name}.")
        elif type(value) in (int, float):
            yield f"{prefix}{name}", value


@jax.jit
def _flown(loop, starts, commands, probes, ticks):
    def decide(now, command):
        now, reading = loop.observe(now)
        return loop.step(now, command)[0], reading

    first = lanes.begin(loop, starts, 0).loop
    flown = loop.flown(first)
    free = flown.model_copy(update={"envelope": None})  # which would hide most other limits
    high = probes._replace(position=probes.position * 400)
    judged = jax.vmap(lambda state, at: judge(free, flown.plant(), state, at))(probes, ticks)
    judged = judged, margins(flown, probes), margins(flown, high)
    return jax.lax.scan(decide, first, commands), judged


@pytest.mark.parametrize("source", [slow("apollo"), STARTER], ids=["apollo", "starter"])
def test_every_number_changes_what_is_flown_or_is_refused(source):
    """Flights under random commands, and the verdict on random states near the ground."""
    rng, nominal = np.random.default_rng(0), load_scenario(source)
    commands = np.float32(rng.uniform(-1, 1, (20, 4, 16)))
    commands[:, 0] = abs(commands[:, 0])
    spreads = [9, 1, 9, 0.6, 1.5, 0.6, 0, 0.03, 0.3, 0.03, 0.02, 0.02, 0.02, 50]
    table = rng.normal([0, 2.5, 0, 0, -1, 0, 1, 0, 0, 0, 0, 0, 0, 50], spreads, (32_000, 14))
    table[:, 6:10] /= np.linalg.norm(table[:, 6:10], axis=1, keepdims=True)
    table[::4, 10:13] *= 30
    table[2::4, 10:13] *= 3
    table[1::4, [0, 2]] *= 10
    probes = jax.tree.map(lambda row: row.reshape(-1, 16), from_table(table))
    ticks = rng.integers(20_000, size=(2000, 16))

    def fingerprint(scenario):
        loop = jax.tree.map(np.float32, FlightLoop.of(scenario, 10))
        found = _flown(loop, evaluation_starts(scenario, 0, range(16)), commands, probes, ticks)
        return hashlib.sha256(
            b"".join(np.array(a).tobytes() for a in jax.tree.leaves(found))
        ).digest()

    before, same, refused = fingerprint(nominal), [], []
    for key, value in numeric_keys(nominal.to_data()):
        if ".nozzles." in key and ".nozzles.0." not in key:
            continue
        try:
            changed = scenario_of(source, {key: value * 1.6 or 0.2})
        except InputError:
            refused.append(key)
            continue
        # A force along Y is the same at any length of its direction, and anywhere along its line.
        along = re.search(r"(mounts|nozzles)\.0\.(direction|position)\.y", key)
        if fingerprint(changed) == before and not along:
            same.append(key)
    assert not same, same
    assert len(refused) < 12, refused
