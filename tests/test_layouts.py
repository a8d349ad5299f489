"""Engines that throttle apart, jets that lift, a gimbal alone, and a hull that is no cube."""

import json
import math
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
from helpers import TINY, fly_physics, last_state, state_of

import lowgate
from lowgate.control.mixing import mix
from lowgate.evaluation.telemetry import trace
from lowgate.physics.dynamics import State
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.changes import with_overrides
from lowgate.scenarios.loading import load_scenario
from lowgate.subjects import campaign_of, scenario_of

EXAMPLES = Path(__file__).parents[1] / "examples"
MARS, JETS = load_scenario("mars"), load_scenario(EXAMPLES / "pulsed-jets.yaml")
LAYOUTS = {
    "lifting jets": f"extends: {EXAMPLES / 'pulsed-jets.yaml'}",
    "gimbal alone": f"""
extends: {EXAMPLES / "hopper.yaml"}
vehicle: {{rcs: null, side: null, hull: [0.4, 0.9, 0.4], fuel: 9}}
start: {{angular_velocity_deg: {{y: 0}}}}""",
    "three late engines": """
extends: mars
vehicle:
  main_engine:
    thrust: 6500
    lag: 0.1
    ignition_delay: 0.1
    mounts: [{position: [2, -1, 0]}, {position: [-1, -1, 1.7]}, {position: [-1.2, -1, -1.7]}]""",
    "engine and lifting jets": f"""
extends: {EXAMPLES / "pulsed-jets.yaml"}
vehicle: {{main_engine: {{thrust: 200, specific_impulse: 300}}}}""",
}


def test_one_tick_of_mars_matches_its_closed_form():
    throttles, mass = np.array([1, 0.2, 0.5, 0.7]), 2000
    after = last_state(MARS, state_of(fuel=500), [throttles])
    thrust = 5000 * throttles
    torque = 2 * (thrust[3] - thrust[2]), 0, 2 * (thrust[0] - thrust[1])
    assert after.velocity.y.item() == pytest.approx((thrust.sum() / mass - 3.7114) * 0.02, 1e-5)
    np.testing.assert_allclose(
        np.ravel([*after.angular_velocity]), np.divide(torque, 2000) * 0.02, atol=1e-6
    )
    assert 500 - after.fuel.item() == pytest.approx(thrust.sum() / 210 / 9.80665 * 0.02, 1e-3)


@pytest.mark.parametrize(("dry_mass", "fuel"), [(1500, 500), (1400, 120)])
def test_the_inertia_of_mars_follows_its_mass(dry_mass, fuel):
    vehicle = with_overrides(MARS, {"vehicle.dry_mass": dry_mass}).vehicle
    expected = np.multiply([2000, 3200, 2000], (dry_mass + fuel) / 2000)
    np.testing.assert_allclose(vehicle.mass_model.inertia(fuel)[:3], expected, 1e-6)


def test_the_unknown_force_has_its_bias_and_its_noise_on_every_tick():
    scenario = scenario_of("mars", {"force.x": 80, "vehicle.dry_mass": 1500})
    campaign = campaign_of("mars", scenario, None, 0)
    (flight,) = trace(campaign, campaign.starts(range(1)))
    state = State.from_rows(flight.states.astype(float))
    push = 5000 * np.clip(flight.commands, 0.2, 1).sum(0) * lowgate.body_axes(state.attitude).y.x
    force = np.diff(state.velocity.x) / 0.02 * (1500 + state.fuel[:-1]) - push[:-1]
    assert (force.mean(), force.std()) == (pytest.approx(80, abs=12), pytest.approx(158, rel=0.06))
    assert abs(np.corrcoef(force[1:], force[:-1])[0, 1]) < 0.08


def test_a_box_has_a_boxs_inertia_and_corners():
    box = with_overrides(load_scenario("6dof"), {"vehicle.side": None, "vehicle.hull": [2, 6, 4]})
    np.testing.assert_allclose(
        box.vehicle.mass_model.inertia(0)[:3], 7000 / 12 * np.array([52, 20, 40])
    )
    tilted = state_of((0, 10, 0), euler=(0, 0, 0.5))
    depth = 3 * math.cos(0.5) + math.sin(0.5)
    assert box.plant().clearance(tilted).item() == pytest.approx(10 - depth)


@pytest.mark.parametrize("name", ["mars", *sorted(LAYOUTS.keys() - {"gimbal alone"})])
def test_each_effort_gives_its_own_thrust_or_torque_and_no_other(name, tmp_path):
    (path := tmp_path / "lander.yaml").write_text(LAYOUTS.get(name, "extends: mars"))
    scenario = load_scenario(path)
    performance, fuel, seconds = capabilities(scenario), scenario.vehicle.fuel, 1.0
    efforts = np.float32([[0.6, 0.6, 0.6], [0, 0.05, 0], [0, 0, 0], [0, 0, -0.05]])
    command = np.stack(mix(scenario, [*efforts])[0])
    start = State.from_rows([np.repeat(row, 3) for row in state_of(fuel=fuel).rows()])
    states = fly_physics(scenario, start, np.repeat(command[None], 75, 0)).state
    gained = np.array([row[-1] - row[24] for row in states.rows()]) / seconds
    assert gained[4, 0] + scenario.gravity == pytest.approx(
        0.6 * performance.acceleration(fuel), 0.04
    )
    turn = np.array([*performance.angular_acceleration(fuel)])[:, None]
    np.testing.assert_allclose(gained[10:13], efforts[1:] * turn, atol=0.02 * turn.max())


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_law_lands_each_layout(name, tmp_path):
    (path := tmp_path / "lander.yaml").write_text(LAYOUTS[name])
    assert not any(finding.hopeless for finding in lowgate.check(path))
    (gains := tmp_path / "gains.yaml").write_text("law: zem-zev\ngains: {arrest: 0.3}")
    assert lowgate.evaluate(path, gains, episodes=200).success_rate > 0.9


@pytest.mark.slow
def test_a_lander_on_jets_alone_trains_exports_and_is_drawn(tmp_path):
    path = EXAMPLES / "pulsed-jets.yaml"
    run = lowgate.train(path, results_dir=tmp_path, overrides=TINY, episodes=40)
    exported = lowgate.evaluate(
        run.folder, lowgate.export(run.folder, tmp_path / "a.onnx"), episodes=40
    )
    assert exported.success_rate == run.evaluation.success_rate > 0.9
    assert exported.fuel_used_mean == pytest.approx(run.evaluation.fuel_used_mean, 2e-3)
    env = gymnasium.make("lowgate/Lander-v0", scenario=path, render_mode="rgb_array")
    frames = []
    for thrust in (-1, 1):
        env.reset(seed=0)
        env.step(np.float32([thrust, 0, 0, 0]))
        frames.append((env.render() == (170, 220, 255)).all(-1).sum())
    assert frames[0] == 0 < frames[1]


def test_mars_exports_four_throttles(tmp_path):
    session = onnxruntime.InferenceSession(path := lowgate.export("mars", tmp_path / "mars.onnx"))
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["command_ranges"]) == [[0.2, 1]] * 4
    assert int(metadata["decision_period"]) >= 10
    assert lowgate.evaluate("mars", path, episodes=100).success_rate == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("vehicle.main_engine.steers=false", "nothing steers it"),
        ("vehicle.main_engine.throttle=null", "needs a range of `throttle`"),
        ("vehicle.main_engine=null", "nothing lifts it"),
        ("vehicle.main_engine.mounts=[{position: [2,-1,0]},{position: [-2,-1,0]}]", "about X"),
        ("start.angular_velocity_deg.y=20", "turn about Y"),
        ("vehicle.hull=[1,2,1]", "either side"),
        ("vehicle.rcs.jets={thrust: 9, lift: true, nozzles: [{position: [1,0,0]}]}", "all sides"),
    ],
)
def test_a_layout_that_cannot_steer_is_refused_with_its_cause(cli, change, cause):
    status, _, message = cli("train", "mars", "--set", change)
    assert (status, cause in message) == (2, True), message


def test_a_pilot_that_decides_too_often_is_refused():
    law = lowgate.ControlLaw(lambda _: [0.5] * 4, decision_period=5)
    with pytest.raises(lowgate.InputError, match=r"limits\.decision_ticks"):
        lowgate.evaluate("mars", law)


@pytest.mark.parametrize("options", [("--pilot", "mars"), ("--set", "vehicle.rcs.jets.lift=true")])
def test_a_pilot_for_another_layout_is_refused(cli, options):
    status, _, message = cli("evaluate", "apollo", *options)
    assert (status, "this kind of vehicle" in message) == (2, True), message
