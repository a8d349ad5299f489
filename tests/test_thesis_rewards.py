"""The rewards of `thesis-as-printed` against numbers worked out from the thesis' tables."""

import math

import jax.numpy as jnp
import pytest
from helpers import state_of

from lowgate.scenarios.flight import Flight
from lowgate.scenarios.outcomes import FLYING
from lowgate.task.rewards.term import Step
from lowgate.task.strategies.limits import ENDINGS, tighten
from lowgate.training.request import Request

LIMIT = math.pi / 16


def rewards(name, stage=0, ending=None, ticks=1, came_from=None, **state):
    """Each weighted term for one tick that ends in `state`."""
    manifest = Request(name, "thesis-as-printed").resolve()
    plan = manifest.recipe.plan()[stage].recipe
    outcome = ENDINGS.index(ending) if ending else FLYING
    before = state_of(**state | {"position": came_from or state["position"]})
    step = Step(
        tighten(manifest.scenario, plan.strategies),
        Flight(before, jnp.array([ticks - 1]), jnp.array([FLYING])),
        Flight(state_of(**state), jnp.array([ticks]), jnp.array([outcome])),
        manifest.scenario.plant(),
    )
    return {key: term.weight[0] * float(term(step)[0]) for key, term in plan.rewards.terms.items()}


def approach(name, base_height, distance, advance, **options):
    """The approach term for a tick along the ground that ends `distance` m from the target."""
    route = {
        "position": (-distance, base_height, 0),
        "came_from": (-distance - advance, base_height, 0),
    }
    (value,) = (v for key, v in rewards(name, **route, **options).items() if "approach" in key)
    return value


def test_fixed_approach():
    assert approach("3dof-v1", 0.5, 100, 0.11) == pytest.approx(1 - 100 / 346.41, abs=1e-5)
    assert approach("3dof-v1", 0.5, 100, 0.09) == -1


def test_minimal_approach():
    assert approach("3dof-v2", 0.5, 700, 0.001) == pytest.approx(-0.5 * 700 / 1170.47, abs=1e-5)
    assert approach("3dof-v2", 0.5, 700, 0) == -1


@pytest.mark.parametrize(("ticks", "needed"), [(2000, 600 / 2000), (4900, 600 / 1000)])
def test_adaptive_approach_of_v3(ticks, needed):
    enough = approach("3dof-v3", 1, 600, needed * 1.01, ticks=ticks)
    assert enough == pytest.approx(-0.01 * 600 / 1170.47, abs=1e-7)
    assert approach("3dof-v3", 1, 600, needed * 0.99, ticks=ticks) == pytest.approx(-0.1)


@pytest.mark.parametrize(("stage", "needs_fuel"), [(0, False), (1, True), (2, True)])
def test_adaptive_approach_of_6dof(stage, needs_fuel):
    earned, options = 1 - 300 / math.sqrt(800**2 + 200**2 + 100**2), {"stage": stage, "ticks": 500}
    assert approach("6dof", 2.5, 300, 0.101, fuel=1, **options) == pytest.approx(earned)
    assert approach("6dof", 2.5, 300, 0.099, fuel=1, **options) == -1
    assert approach("6dof", 2.5, 300, 0.101, fuel=-1, **options) == pytest.approx(
        -1 if needs_fuel else earned
    )


@pytest.mark.parametrize(("rate", "expected"), [(0.26, 0.01), (math.pi / 6, -0.5), (1, -1)])
def test_stable_spin(rate, expected):
    found = rewards("6dof", position=(0, 50, 0), spin=(0.6 * rate, 0.8 * rate, 0))
    assert found["stable_spin"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("position", "expected"), [((1.9, 13.4, -1.9), 0.5), ((0, 13.6, 0), 0), ((0, 5, 2.1), 0)]
)
def test_fly_over(position, expected):
    assert rewards("6dof", position=position)["fly_over"] == expected


PERFECT = {"position": (0, 3, 0), "fuel": 4000}
MIDDLING = {
    "position": (3, 3, 0),
    "velocity": (0.5, -0.25, 0),  # worth 2.25 axes
    "euler": (LIMIT / 2, LIMIT / 4, 0),  # 1.5 axes of tilt, 0.75 of yaw
    "spin": (0, -LIMIT / 2, LIMIT / 2),  # 2 axes
    "fuel": -1000,
}


@pytest.mark.parametrize(
    ("name", "stage", "ending", "best", "middling"),
    [
        ("3dof-v2", 0, "touchdown", 2000, 500 + 900 * 0.4 + 200 * 2.25),
        ("3dof-v3", 0, "touchdown", 300, 90 * 0.4 + 20 * 2.25 + 150 * 0.25),
        ("6dof", 0, "touchdown", 230, 90 * 0.7 + 20 * 2.25 + 80 * 0.25),
        ("6dof", 1, "touchdown", 260, 50 * 0.7 + 30 * 2.25 + 15 * 1.5 + 10 * 2 + 60 * 0.375),
        ("6dof", 1, "target_hit", 26, 5 * 0.7 + 3 * 2.25 + 1.5 + 0.75 + 2 + 6 * 0.375),
        ("6dof", 2, "touchdown", 600, 100 + 60 * 0.6 + 30 * (2.25 + 1.5 + 2) + 200 * 0.375),
    ],
)
def test_graded_scores(name, stage, ending, best, middling):
    term = f"{ending}_score"
    assert rewards(name, stage, ending, **PERFECT)[term] == pytest.approx(best)
    assert rewards(name, stage, ending, **MIDDLING)[term] == pytest.approx(middling, rel=1e-5)
    assert rewards(name, stage, "timeout", **PERFECT)[term] == 0


@pytest.mark.parametrize(
    ("name", "stage", "expected"),
    [
        ("3dof-v1", 0, [0, 0, 0, 0, 0]),
        ("3dof-v2", 0, [-250, -500, -500, 0, 0]),
        ("3dof-v3", 0, [-2.5, -5, -10, 0, 0]),
        ("6dof", 0, [-50, -100, -200, -100, -100]),
        ("6dof", 1, [0, -500, -1000, -500, -500]),
        ("6dof", 2, [-100, -500, -1000, -500, -500]),
    ],
)
def test_event_rewards(name, stage, expected):
    events = ["target_hit", "ground_crash", "out_of_bounds", "spin_exceeded", "rotation_exceeded"]
    paid = [
        sum(rewards(name, stage, event, **PERFECT).get(term, 0) for term in events)
        for event in events
    ]
    assert paid == expected


def test_v1_pays_1000_for_the_target():
    assert rewards("3dof-v1", 0, "touchdown", **PERFECT)["landing"] == 1000


@pytest.mark.parametrize(("x", "expected"), [(4, (-2.5, 0)), (6, (0, -5))])
def test_a_dry_tank_changes_no_contact_reward(x, expected):
    found = rewards("3dof-v3", 0, "out_of_fuel", position=(x, 1, 0), fuel=-50)
    assert (found["target_hit"], found["ground_crash"]) == expected
