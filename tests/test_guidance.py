"""The classical pilots and the fuel-optimal bound."""

import json
import math

import cvxpy
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import slow, state_of

import lowgate
from lowgate.control.gains import Scales
from lowgate.control.mixing import modulate
from lowgate.control.reference import planned_braking
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import fly_records, has_landed
from lowgate.guidance import admm
from lowgate.guidance.catalog import LAWS, classical_pilot
from lowgate.guidance.gains import Gains, descent_seconds
from lowgate.optimal.bound import DISCRETIZATION_ERROR, fuel_bound
from lowgate.optimal.problem import Rules
from lowgate.scenarios.starts import middle_start
from lowgate.subjects import lander_pilot, scenario_of

NOMINAL = {
    "start.position": {"x": -700, "y": 150, "z": 0},
    "start.velocity": {"x": 18.3, "y": -5, "z": 0},
}
# Açıkmeşe and Ploen (2007): six canted 3100 N engines, ending at rest on a point.
THRUST, POINT = 6 * 3100 * math.cos(math.radians(27)), 1e-3
MARS = {
    "gravity": 3.7114,
    "vehicle.side": POINT,
    "vehicle.dry_mass": 1505,
    "vehicle.fuel": 400,
    "vehicle.main_engine": {"thrust": THRUST, "fuel_rate": 5.086e-4 * THRUST},
    "start": {},
    "start.position": {"x": 2000, "y": 1500},
    "start.velocity": {"x": 100, "y": -75},
    "target.radius": POINT,
    "touchdown": dict.fromkeys(("height", "horizontal_speed", "vertical_speed"), POINT),
}


@pytest.mark.parametrize(("slope", "fuel", "seconds"), [(None, 387.9, 72), (4, 399.5, 81)])
def test_the_published_mars_case(slope, fuel, seconds):
    rules = {"throttle": (0.3, 0.8), "glide_slope_deg": slope}
    found = lowgate.bound("6dof", episodes=1, overrides=MARS, **rules)
    assert found.fuel_used_mean == pytest.approx(fuel, rel=0.01)
    assert found.flight_time_mean == pytest.approx(seconds, rel=0.06)


def test_the_bounds_throttle_is_a_share_of_the_full_thrust():
    free, limited = (
        lowgate.bound("6dof", episodes=1, overrides=MARS | own, throttle=(0.3, 0.8))
        for own in ({}, {"vehicle.main_engine.throttle": [0.3, 0.8]})
    )
    assert limited.fuel_used_mean == pytest.approx(free.fuel_used_mean, rel=1e-3)


def test_the_nominal_6dof_start():
    found = lowgate.bound("6dof", episodes=1, overrides=NOMINAL)
    assert (found.fuel_used_mean, found.flight_time_mean) == (
        pytest.approx(4443, rel=0.01),
        pytest.approx(30, abs=1),
    )


def test_a_vertical_drop_matches_its_closed_form():
    """Fall freely, then burn. With so little fuel flow the mass hardly changes."""
    changes = {
        "start": {},
        "start.position.y": 103.5,
        "vehicle.main_engine.fuel_rate": 0.3,
        "touchdown.vertical_speed": 1e-3,
    }
    push = 55000 / 15000
    burn = math.sqrt(2 * 1.62 * 100 / (push * (push - 1.62)))
    # The lowest point of the touchdown window costs the most, so the highest is chosen.
    assert lowgate.bound("6dof", episodes=1, overrides=changes).fuel_used_mean == pytest.approx(
        0.3 * burn, rel=2e-3
    )


@pytest.mark.parametrize("name", ["6dof", "3dof-v3"])
def test_no_finer_plan_and_no_landing_beats_the_bound(name):
    scenario = scenario_of(name)
    least = fuel_bound(scenario, 8, 1, Rules()).fuel
    finer = fuel_bound(scenario, 2, 1, Rules(), intervals=150).fuel
    np.testing.assert_allclose(finer, least[:2], rtol=DISCRETIZATION_ERROR)
    for pilot in (name, "polynomial"):
        records = fly_records(Campaign(scenario, lander_pilot(pilot, name), 1), 8)
        ratios = (records["fuel_used"] / least)[has_landed(records)]
        assert 1 - DISCRETIZATION_ERROR < ratios.min() < 1.35


@pytest.mark.parametrize(
    "change", ["vehicle.main_engine.thrust=9000", "vehicle.fuel=100", "limits.ticks=300"]
)
def test_a_hopeless_start_is_infeasible(change, cli):
    status, output, _ = cli("bound", "6dof", "--episodes", 1, "--set", change, "--json")
    found = json.loads(output)
    assert (status, found["fuel_used_mean"], found["statuses"]["infeasible"]) == (0, None, 1)


def test_a_solver_failure_is_not_called_infeasible(monkeypatch, cli):
    def fail(*_, **__):
        raise cvxpy.SolverError

    monkeypatch.setattr(cvxpy.Problem, "solve", fail)
    assert lowgate.bound("6dof", episodes=1).statuses == {
        "solved": 0,
        "infeasible": 0,
        "solver_failure": 1,
    }
    status, _, message = cli("bound", "3dof-v2")
    assert (status, "burns no fuel" in message) == (2, True)


@pytest.mark.parametrize(
    ("name", "law", "flights", "least"),
    [
        ("3dof-v2", "zem-zev", 500, 0.99),
        ("3dof-v3", "polynomial", 500, 0.99),
        ("6dof", "polynomial", 500, 0.95),
        ("6dof", "zem-zev", 500, 0.95),
        slow("apollo", "zem-zev", 500, 0.99),
        slow("apollo-high-gate", "polynomial", 500, 0.98),
        ("mars", "zem-zev", 500, 0.98),
        ("3dof-v3", "g-fold", 500, 0.99),
        ("6dof", "G-FOLD", 500, 0.98),
    ],
)
def test_classical_pilots_land(name, law, flights, least):
    assert lowgate.evaluate(name, law, episodes=flights, seed=9).success_rate >= least


@pytest.mark.parametrize("name", ["6dof", "3dof-v3"])
def test_g_folds_solver_finds_the_optimum_that_clarabel_does(name):
    """At a steady mass, with no limit but the thrust's and the ground."""
    at_rest = dict.fromkeys(("height", "horizontal_speed", "vertical_speed"), POINT)
    steady = {"vehicle.main_engine.fuel_rate": 0.1, "touchdown": at_rest, "target.radius": POINT}
    if name == "3dof-v3":
        steady |= {"vehicle.main_engine.thrust": 50_000, "vehicle.side_engines.fuel_rate": 0.025}
    scenario, one = scenario_of(name, NOMINAL | steady), np.ones(1, np.float32)
    bound, scales = fuel_bound(scenario, 1, 0, Rules()), Scales.of(scenario, 8000.0)
    start, height = middle_start(scenario), scenario.vehicle.rest_height
    descent = admm.Descent(start.position * one, start.velocity * one, (height, 0), 1.62)
    lean, jerk = (1e3, 1e3) if scenario.vehicle.turns else (scales.lateral, None)
    limits = admm.Limits(scales.push, 1e-6, height, lean, jerk)

    def command(_, carry):
        iterate, _, mean, growth = admm.improve(descent, limits, carry[1], carry[0], 4)
        return iterate, carry[1] * (1 - 0.002 * jnp.clip(growth / mean, -1, 1)), mean

    first = lowgate.Vector(*jnp.zeros((3, admm.ROWS, 1))), 1.5 * bound.flight_time_mean * one, one
    _, seconds, mean = jax.lax.fori_loop(0, 3000, command, first)
    assert seconds[0] == pytest.approx(bound.flight_time_mean, rel=0.05)
    assert 0.1 * seconds[0] * mean[0] / scales.push == pytest.approx(bound.fuel[0], rel=0.02)


@pytest.mark.parametrize("law", ["polynomial", "zem-zev"])
def test_each_law_begins_the_path_that_defines_it(law):
    """Fit the downrange polynomial to both ends, and compare what it has left free."""
    nominal, state = scenario_of("6dof"), state_of((-700, 150, 0), (18, -5, 0), fuel=8000)
    pilot, scales = classical_pilot(law, nominal, Gains()), Scales.of(nominal, state.fuel)
    wanted, to_go, _ = pilot.approach(state, scales, state.position, state.velocity, None)
    braking, time = planned_braking(nominal, scales, state).item(), to_go.item()
    ends = [(0, 0, -700), (0, 1, 18), (time, 0, 0), (time, 1, 0)]
    ends += [(time, 2, -braking)] if law == "polynomial" else []
    basis = [np.polynomial.Polynomial.basis(power) for power in range(len(ends))]
    rows = [[term.deriv(order)(at) for term in basis] for at, order, _ in ends]
    path = np.polynomial.Polynomial(np.linalg.solve(rows, [value for *_, value in ends]))
    assert wanted.x.item() == pytest.approx(path.deriv(2)(0), abs=1e-4)
    assert path.deriv(2)(time) == pytest.approx(-braking, rel=1e-3)
    if law == "polynomial":
        jerk = pilot.gains.jerk * 1.62 / descent_seconds(nominal, scales).item()
        assert path.deriv(3)(time) == pytest.approx(jerk, rel=0.01)


def test_pulses_follow_their_duty_cycles():
    duties, owed, total = (
        np.float32([[0.3, 1, 0], [-0.45, 0.05, -1]]),
        np.zeros((2, 3), np.float32),
        0,
    )
    for _ in range(200):
        command, owed = modulate(scenario_of("6dof"), duties, owed)
        total += np.array(command)
    np.testing.assert_allclose(total, [[60, 200, 0], [-90, 10, -200]], atol=0.7)


def test_a_changed_vehicle_never_reaches_a_classical_pilots_gains(monkeypatch):
    seen = []
    monkeypatch.setattr("lowgate.api.scores.score", lambda campaign, *_: seen.append(campaign))
    lowgate.evaluate("6dof", "zem-zev", overrides={"vehicle.dry_mass": 9000})
    assert (seen[0].scenario.vehicle.dry_mass, seen[0].pilot.nominal.vehicle.dry_mass) == (
        9000,
        7000,
    )


def test_no_law_can_be_taken_for_another_by_the_compiler():
    first, second, third = (jax.tree.structure(lander_pilot(law, "3dof-v3")) for law in LAWS)
    assert first != second != third != first
