"""Faults against closed forms, and the pilots that adapt to them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import TINY, fly_physics, state_of, to_table
from test_runs import interrupt_at, policy_bytes, train

import lowgate
from lowgate import InputError
from lowgate.control.disturbance import balanced_shares
from lowgate.evaluation.exposure import compute_active_mask
from lowgate.evaluation.faults import analyze_faults
from lowgate.evaluation.telemetry import trace
from lowgate.scenarios.defects import refuse_defects
from lowgate.scenarios.dispersions import disperse, draw_names, draws_at
from lowgate.scenarios.loop import FlightLoop
from lowgate.subjects import campaign_of, design_of, policy_of, scenario_of
from lowgate.training.request import Request
from lowgate.views.render.lander import ALARM
from lowgate.views.render.renderer import Renderer

STEADY = {"dispersions": [], "disturbances": {}, "sensors": {}, "force": None}


def struck(name, *faults):
    """A scenario whose faults leave nothing to chance, and its draws."""
    scenario = scenario_of(name, STEADY | {"faults": list(faults)})
    draws = draws_at(scenario, jnp.full((len(draw_names(scenario)), 1), 0.5))
    return scenario, draws


def flown(name, faults, command, ticks=100):
    scenario = disperse(*struck(name, *faults))
    return fly_physics(scenario, state_of(fuel=scenario.vehicle.fuel), [command] * ticks)


def test_a_weak_engine_loses_thrust_and_flow_for_as_long_as_its_fault_lasts():
    fault = {"part": "Engine", "mode": "weakens", "to": 0.4, "at": 0.5, "lasts": 1}
    state = flown("3dof-v3", [fault], [1, 0, 0]).state
    burnt = -np.diff(state.fuel[:, 0], prepend=8000) / 0.02
    np.testing.assert_allclose(burnt, [100] * 25 + [40] * 50 + [100] * 25, rtol=1e-3)
    rocket = 25_000 / 100 * np.log(15_000 / (15_000 - 140))
    assert state.velocity.y[-1, 0] == pytest.approx(rocket - 2 * 1.62, abs=1e-3)


def test_a_stuck_jet_pushes_turns_and_burns_untold():
    fault = {"part": "jet", "mode": "sticks_open", "unit": 2}
    sound, stuck = (
        to_table(jax.tree.map(lambda a: a[0], flown("apollo", f, [0] * 4, 1).state))[0]
        for f in ([], [fault])
    )
    model = scenario_of("apollo").vehicle.mass_model
    xx, yy, zz, xy, xz, yz = map(float, model.inertia(800))
    arm, force = (
        np.subtract([1.68, 1.2, 1.68], [*model.centre(800).map(float)]),
        np.array([-444.8, 0, 0]),
    )
    turn = np.linalg.solve([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]], np.cross(arm, force))
    change = (stuck - sound) / 0.02
    np.testing.assert_allclose(change[[3, 4, 5, 10, 11, 12]], [*force / 7800, *turn], atol=1e-5)
    assert -change[13] == pytest.approx(444.8 / 290 / 9.80665, rel=0.02)


def test_dead_jets_give_nothing_and_a_jammed_gimbal_stays():
    faults = [
        {"part": "jet", "mode": "dies", "unit": "all"},
        {"part": "gimbal", "mode": "jams", "at": 1},
        {"part": "engine", "mode": "dies"},
    ]
    result = flown("apollo", faults, [0.5, 1, 1, 1])
    assert not np.any([*result.state.angular_velocity])
    assert np.degrees(result.actuators.gimbal_x[[49, 99], 0]) == pytest.approx(
        [-0.2, -0.2], rel=1e-3
    )


def test_modes_units_and_onsets_are_drawn_with_their_odds():
    scenario = scenario_of("apollo-faults", {"faults.0.one_of.0.odds": 5})
    names = draw_names(scenario)
    drawn = dict(
        zip(
            names,
            draws_at(scenario, np.random.default_rng(0).random((len(names), 40_000))),
            strict=True,
        )
    )
    mode, unit, at, to = (drawn[f"faults.0.{key}"] for key in ("mode", "unit", "at", "to"))
    assert np.bincount(mode.astype(int)) / 40_000 == pytest.approx([5 / 8, *[1 / 8] * 3], abs=0.01)
    assert np.unique(unit[mode == 1]).tolist() == list(range(16))
    assert np.percentile(at, [0, 50, 100]) == pytest.approx([0, 10, 20], abs=0.2)
    assert np.percentile(to[mode == 3], [0, 50, 100]) == pytest.approx([0.7, 0.85, 1], abs=0.01)


def test_sensors_freeze_drop_out_and_go_wild():
    window = {"at": 1, "lasts": 2}
    scenario, draws = struck(
        "6dof",
        {"part": "position", "mode": "freezes"} | window,
        {"part": "angular_velocity", "mode": "drops_out"} | window,
        {"part": "velocity", "mode": "goes_wild", "size": 10, "share": 0.25, "at": 4},
    )
    loop = FlightLoop.of(scenario, 5)

    def decision(now, _):
        now, reading = loop.observe(now)
        return loop.step(now, jnp.zeros((4, 1)))[0], (reading.estimate, now.flight.state)

    first = loop.begin(
        state_of((0, 9000, 0), (3, 0, 0), spin=(0.1, 0, 0)), draws, jnp.zeros((2, 1))
    )
    seen, true = (
        np.array(each.rows())[..., 0] for each in jax.lax.scan(decision, first, length=840)[1]
    )
    np.testing.assert_allclose(seen[0, :40], true[0, [*range(10), *[9] * 20, *range(30, 40)]])
    assert (seen[10, :40] == 0).tolist() == [False] * 10 + [True] * 20 + [False] * 10
    errors = (seen - true)[3]
    assert not errors[:40].any()
    assert (errors[40:] != 0).mean() == pytest.approx(0.25, abs=0.05)
    assert 9 < abs(errors).max() <= 10


@pytest.mark.parametrize(
    ("scenario", "fault", "complaint"),
    [
        ("mars", {"part": "jet", "mode": "dies"}, "has no jet"),
        ("mars", {"part": "engine", "mode": "dies", "unit": 4}, "from 0 to 3"),
        ("mars", {"part": "engine", "mode": "jams"}, "dies, weakens, sticks_open"),
        ("mars", {"part": "engine", "mode": "weakens"}, "to: the mode weakens needs"),
        ("mars", {"part": "engine", "mode": "weakens", "to": 70}, "write 70% as 0.7"),
        ("mars", {"part": "engine", "mode": "dies", "size": 3}, "size: has no effect"),
        ("mars", {"part": "engine", "mode": "dies", "at": -1}, "must not be negative"),
        ("mars", {"one_of": ["none"]}, "nothing breaks"),
        ("apollo", {"part": "beams", "mode": "freezes"}, "has no beams"),
        ("apollo-nav", {"part": "position", "mode": "freezes"}, "takes no position fix"),
        ("3dof-v2", {"part": "engine", "mode": "dies", "at": [90, 200]}, "time limit of 90 s"),
        ("3dof-v2", {"part": "engine", "mode": "dies", "lasts": 0}, "lasts: 0 s covers no tick"),
        ("3dof-v2", {"part": "jet", "mode": "dies", "at": 1, "lasts": 0.005}, "covers no tick"),
        ("3dof-v2", {"part": "engine", "mode": "weakens", "to": 1}, "to: is 1"),
        (
            "3dof-v2",
            {"part": "velocity", "mode": "goes_wild", "size": 1, "share": 0},
            "share: is 0",
        ),
    ],
)
def test_a_fault_that_cannot_happen_is_refused_by_name(scenario, fault, complaint):
    with pytest.raises(InputError, match=f"faults.0.*{complaint}"):
        scenario_of(scenario, {"faults": [fault]})


def test_fails_at_past_the_time_limit_is_refused():
    with pytest.raises(
        InputError, match=r"nozzles\.3\.fails_at: 500 s is not before the time limit"
    ):
        scenario_of("apollo", {"vehicle.rcs.jets.nozzles.3.fails_at": 500})


def test_stored_scenario_with_impossible_fault_only_logs_a_warning(caplog):
    fault = {"part": "engine", "mode": "dies", "at": 300}
    stored = design_of("3dof-v2", {"faults": [fault]}, "check")
    refuse_defects(stored, "run", stored)
    assert "faults.0.at" in caplog.text


@pytest.mark.parametrize(("sensor_rate", "expected"), [(None, [0, 0, 1, 1]), (1, [0, 0, 0, 1])])
def test_sensor_fault_is_met_only_if_it_covers_a_reading(sensor_rate, expected):
    fault = {"part": "velocity", "mode": "freezes", "at": [0, 5], "lasts": [0, 1]}
    scenario = scenario_of("3dof-v2", {"faults": [fault], "sensors.rate": sensor_rate})
    records = {"faults.0.at": np.array([0, 1.05, 1.15, 1.95]), "faults.0.lasts": 0.1, "seconds": 9}
    assert compute_active_mask(scenario, records, 0, 0, decision_period=10).tolist() == expected


def test_results_are_broken_down_by_mode_and_onset():
    scenario, at = scenario_of("apollo-faults"), np.tile(np.arange(20) + 0.5, 2)
    mode = np.repeat([0, 2], 20)
    records = {"faults.0.mode": mode, "faults.0.at": at, "flight": np.arange(40), "fuel_used": at}
    records |= {
        "outcome": np.where((mode == 2) & (at < 7), "target_hit", "touchdown"),
        "seconds": 0 * at + 17,
    }
    sound, stuck = analyze_faults(scenario, records)
    assert (sound.mode, sound.overall.success_rate, sound.by_onset) == ("none", 1, [])
    assert (stuck.mode, stuck.overall.success_rate, stuck.ended_before) == (
        "jet: sticks open",
        10 / 17,
        3,
    )
    assert [(part.at[1], part.success_rate) for part in stuck.by_onset] == [
        (5, 0),
        (10, 0.6),
        (15, 1),
        (20, 1),
    ]


def test_only_the_engine_that_faces_a_weak_one_is_held_back():
    shares = balanced_shares(scenario_of("mars"), [*np.array([0, 0.4, 0, 0])])
    assert shares == pytest.approx([0.6, 0.6, 1, 1], abs=0.02)


@pytest.mark.slow
def test_the_observer_finds_the_weak_engine_and_the_film_shows_it():
    changes = {"faults.0": {"to": 0.7, "unit": 2, "at": 5}}
    campaign = campaign_of("mars-faults", scenario_of("mars-faults", changes), None, 0)
    segments = campaign.segments(campaign.starts(range(64)))
    memory = [np.asarray(next(segments).lanes.memory)[:, :64] for _ in range(5)]
    end = policy_of("mars-faults").design.controls.memory_size
    before, after = (memory[segment][end - 4 : end].mean(1) for segment in (1, 4))
    assert before == pytest.approx([0] * 4, abs=0.03)
    assert after == pytest.approx([0, 0, 0.3, 0], abs=0.05)

    (flight,) = trace(campaign, campaign.starts(range(1)))
    renderer, red = Renderer(flight.flown), []
    for tick in (240, 260):
        renderer.draw(flight.states[:, tick], flight.commands[:, tick], tick)
        red.append((renderer.pixels() == ALARM).all(-1).sum())
    assert red[0] == 0 < red[1] - 100


def test_the_default_recipe_has_memory_only_where_an_actuator_may_fail():
    def memory(scenario, recipe="default"):
        return Request(scenario, recipe).resolve().recipe.network.memory

    assert [memory(name) for name in ("apollo", "apollo-nav", "apollo-faults")] == [None, None, 16]
    assert memory("apollo-faults", "sac") is None
    for scenario, recipe in (("apollo", "sac"), ("gym:Pendulum-v1", "default")):
        with pytest.raises(InputError, match=r"network\.memory"):
            Request(scenario, recipe, overrides={"network.memory": 4}).resolve()


@pytest.mark.slow
def test_a_recurrent_run_resumes_exactly_and_exports(tmp_path):
    settings = TINY | {"network.memory": 4}
    whole, broken = train(tmp_path / "whole", settings).folder, tmp_path / "broken"
    with pytest.raises(KeyboardInterrupt):
        train(broken, settings, on_progress=interrupt_at(1024))
    train(broken, {}, resume=True)
    assert policy_bytes(broken) == policy_bytes(whole)
    file = lowgate.export(whole, tmp_path / "pilot.onnx")
    native, exported = (lowgate.evaluate(whole, pilot, episodes=10) for pilot in (None, file))
    assert exported.fuel_used_mean == pytest.approx(native.fuel_used_mean, rel=2e-3)
