"""There is one flight loop, whoever drives it."""

import csv
from dataclasses import replace
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest
from helpers import to_table

import lowgate
from lowgate.evaluation.records import STATE_COLUMNS
from lowgate.scenarios.starts import evaluation_noise
from lowgate.subjects import campaign_of, policy_of, scenario_of
from lowgate.training.request import Request
from lowgate.views.cockpit import Cockpit

SEED, FLIGHT = 5, 17
# Apollo has noise, biases, a delay and dispersions. These readings are also held between decisions.
CHANGES = {"sensors.rate": 7, "disturbances.sensor_noise": 0.01, "limits.ticks": 500}


def final_state(path, prefix="", row=-1):
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return [float(rows[row][prefix + name]) for name in STATE_COLUMNS]


@pytest.mark.slow
def test_training_a_campaign_a_replay_gymnasium_and_the_cockpit_fly_the_same_flight(tmp_path):
    """For ten seconds. Over a whole descent, each program's own rounding would grow."""
    recipe = policy_of("apollo").design.settings.to_data()
    manifest = Request("apollo", overrides=CHANGES | recipe | {"strategies": {}}).resolve()
    policy = replace(policy_of("apollo"), design=manifest.design)  # which knows of the changes
    options = {"pilot": policy, "seed": SEED, "overrides": CHANGES}
    choose = jax.jit(lambda observation: policy.choose(observation, None))

    lowgate.evaluate("apollo", episodes=FLIGHT + 1, records=tmp_path / "all.csv", **options)
    in_campaign = final_state(tmp_path / "all.csv", "final.")
    replay = lowgate.replay("apollo", tmp_path / "one.csv", flight=FLIGHT, **options)
    assert final_state(replay) == in_campaign

    task = manifest.environment(manifest.recipe.plan()[0])
    noise = task.noise_for(*evaluation_noise(task.scenario, SEED, np.array([FLIGHT])))
    step, action = jax.jit(task.step), np.zeros((3, 1), np.float32)
    episodes, result = step(task.initial_state(1), action, noise, task.tuning_at(0))
    while not result.truncated[0]:
        episodes, result = step(episodes, choose(result.observation), noise, task.tuning_at(0))
    in_training = episodes.loop.flight

    env = gymnasium.make("lowgate/Apollo-v0", recipe="default", overrides=CHANGES | recipe)
    (observation, _), info = env.reset(seed=SEED, options={"flight": FLIGHT}), {}
    while not info:
        observation, *_, info = env.step(np.asarray(choose(observation[:, None]))[:, 0])
    in_gymnasium = env.unwrapped._batch.episodes.loop.flight

    cockpit = Cockpit(campaign_of("apollo", scenario_of("apollo", CHANGES), policy, SEED), FLIGHT)
    cockpit.handed_over = True
    while cockpit.flying:
        cockpit.tick([])

    for flight in (in_training, in_gymnasium, cockpit.flight):
        assert flight.ticks[0] == 500
        np.testing.assert_allclose(to_table(flight.state)[0], in_campaign, atol=2e-3)

    # With the same start and draws, other noise alone is far outside that tolerance.
    campaign = campaign_of("apollo", scenario_of("apollo", CHANGES), policy, SEED)
    starts = campaign.starts(range(FLIGHT, FLIGHT + 1))
    other = campaign.fly_from(starts._replace(noise_seeds=starts.noise_seeds / 2)).last
    assert abs(to_table(other.state)[0] - in_campaign).max() > 0.1


def test_only_the_loop_senses_delays_and_ticks():
    sources = Path(lowgate.__file__).parent.rglob("*.py")
    calls = ("sense(flown,", "send(self.", " send(flown", "plant.tick(", "judge(flown")
    users = {
        path.name for path in sources if any(call in path.read_text("utf-8") for call in calls)
    }
    assert users == {"loop.py"}
