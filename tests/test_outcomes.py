import math

import jax.numpy as jnp
import numpy as np
import pytest
import reference
from helpers import begin, from_table, state_of, to_table
from scipy import stats
from scipy.spatial.transform import Rotation

from lowgate.scenarios.loading import load_scenario
from lowgate.scenarios.outcomes import FLYING, Outcome, judge
from lowgate.scenarios.starts import evaluation_starts, start_state

LIMIT = math.pi / 16
DIAGONAL = math.sqrt(0.5)


def outcome_of(name, ticks=1, **state):
    scenario = load_scenario(name)
    code = int(judge(scenario, scenario.plant(), state_of(**state), jnp.array([ticks]))[0])
    return "flying" if code == FLYING else Outcome(code).label


def hovering(**changes):
    return {"position": (0, 3.4, 0), "fuel": 100} | changes


# Each case maps a factor just under or over 1 to a state, with the outcomes on the two sides.
EDGES = {
    "height": ("6dof", lambda f: hovering(position=(0, 3.5 * f, 0)), "touchdown", "flying"),
    "radius": ("6dof", lambda f: hovering(position=(6 * f, 3, -8 * f)), "touchdown", "flying"),
    "drift": ("6dof", lambda f: hovering(velocity=(0.6 * f, 0, 0.8 * f)), "touchdown", "flying"),
    "sink": ("6dof", lambda f: hovering(velocity=(0, -f, 0)), "touchdown", "flying"),
    "climb": ("6dof", lambda f: hovering(velocity=(0, f, 0)), "touchdown", "flying"),
    "x angle": ("6dof", lambda f: hovering(euler=(-LIMIT * f, 2, 0.15)), "touchdown", "flying"),
    "z angle": ("6dof", lambda f: hovering(euler=(0.15, -3, LIMIT * f)), "touchdown", "flying"),
    "x rate": ("6dof", lambda f: hovering(spin=(LIMIT * f, 0.19, 0.19)), "touchdown", "flying"),
    "y rate": ("6dof", lambda f: hovering(spin=(0, -LIMIT * f, 0)), "touchdown", "flying"),
    "z rate": ("6dof", lambda f: hovering(spin=(0, 0, LIMIT * f)), "touchdown", "flying"),
    "contact": ("6dof", lambda f: hovering(position=(0, 2.5 * f, 0)), "target_hit", "touchdown"),
    "corner": (
        "6dof",
        lambda f: hovering(position=(50, 5 * DIAGONAL * f, 0), euler=(0, 0, math.pi / 4)),
        "ground_crash",
        "flying",
    ),
    "rim": ("6dof", lambda f: hovering(position=(10 * f, 2, 0)), "target_hit", "ground_crash"),
    "dry": ("6dof", lambda f: {"position": (0, 2, 0), "fuel": 6 * f}, "out_of_fuel", "target_hit"),
    "dry v3": (
        "3dof-v3",
        lambda f: {"position": (9, 0, 0), "fuel": 2 * f},
        "out_of_fuel",
        "ground_crash",
    ),
    "spin": (
        "6dof",
        lambda f: {"spin": np.array([0.6, 0, 0.8]) * 4 * LIMIT * f},
        "flying",
        "spin_exceeded",
    ),
    "v1 contact": (
        "3dof-v1",
        lambda f: {"position": (0, 0.5 * f, 0), "velocity": (9, -9, 0)},
        "touchdown",
        "flying",
    ),
    "v1 rim": ("3dof-v1", lambda f: {"position": (3 * f, 0, 4 * f)}, "touchdown", "ground_crash"),
    "v1 wall": ("3dof-v1", lambda f: {"position": (0, 50, -200 * f)}, "flying", "out_of_bounds"),
    "v2 height": ("3dof-v2", lambda f: {"position": (0, 1.5 * f, 0)}, "touchdown", "flying"),
    "v2 wall": ("3dof-v2", lambda f: {"position": (800 * f, 50, 0)}, "flying", "out_of_bounds"),
    "v3 ceiling": ("3dof-v3", lambda f: {"position": (0, 300 * f, 0)}, "flying", "out_of_bounds"),
}


@pytest.mark.parametrize("edge", EDGES)
def test_just_inside_and_just_outside(edge):
    name, state, under, over = EDGES[edge]
    assert (outcome_of(name, **state(0.999)), outcome_of(name, **state(1.001))) == (under, over)


@pytest.mark.parametrize("name", reference.LANDERS)
def test_time_limit(name):
    limit = reference.LANDERS[name].limit
    assert (outcome_of(name, limit - 1), outcome_of(name, limit)) == ("flying", "timeout")


def test_upside_down_is_no_touchdown():
    assert outcome_of("6dof", **hovering(euler=(0, 0, math.pi))) == "flying"


@pytest.mark.parametrize("name", reference.LANDERS)
def test_random_states_are_judged_like_the_independent_rules(name):
    rng, lander = np.random.default_rng(0), reference.LANDERS[name]
    table = np.zeros((5000, 14))
    table[:, :6] = rng.normal(size=(5000, 6)) * [6, 0.7, 6, 0.6, 0.6, 0.6]
    table[:, 1] += lander.side / 2 + 0.6
    turns = bool(lander.torque)
    angles = rng.normal(0, 0.12 * turns, (5000, 3))
    table[:, 6:10] = Rotation.from_rotvec(angles).as_quat(scalar_first=True)
    table[:, 10:13] = rng.standard_t(2, (5000, 3)) * 0.1 * turns
    table[:, 13] = rng.uniform(0, 20, 5000)
    scenario = load_scenario(name)
    codes = np.asarray(judge(scenario, scenario.plant(), from_table(table), jnp.ones(5000, int)))
    found = ["" if code == FLYING else Outcome(code).label for code in codes]
    assert found == list(reference.judge(lander, table, 1))
    assert len(set(found)) >= 3


def test_a_flight_ends_at_its_tick_not_at_the_decision():
    scenario = load_scenario("6dof")
    loop, now = begin(scenario, state_of((0, 3.53, 0), (0, -0.9, 0), fuel=100), period=50)
    flight = loop.step(now, jnp.zeros((4, 1)))[0].flight
    assert (int(flight.outcome[0]), int(flight.ticks[0])) == (Outcome.TOUCHDOWN, 2)
    assert float(flight.state.velocity.y[0]) == pytest.approx(-0.9 - 2 * 0.0324)


@pytest.mark.parametrize("name", reference.LANDERS)
def test_starts_have_the_specified_distribution(name):
    scenario = load_scenario(name)
    found = to_table(start_state(scenario, evaluation_starts(scenario, 5, range(20_000)).values))
    expected = reference.draw_starts(name, 20_000, np.random.default_rng(0))
    assert stats.ks_2samp(found, expected).pvalue.min() > 1e-4
    varying = found[:, [0, 1, 2]] if name == "3dof-v1" else found[:, :6]
    assert abs(np.corrcoef(varying.T) - np.eye(varying.shape[1])).max() < 0.03
