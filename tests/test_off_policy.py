"""DDPG, TD3 and SAC: their parts against worked examples, and the whole on probe environments."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from probes import Probe
from scipy import stats

from lowgate.agents.distributions import Deterministic, Squashed
from lowgate.agents.networks import NetworkSettings, forward, new_layers
from lowgate.agents.off_policy import exploration
from lowgate.agents.off_policy.exploration import Explorer
from lowgate.agents.off_policy.learner import OffPolicy
from lowgate.agents.off_policy.replay import Replay, Transitions
from lowgate.agents.off_policy.settings import ActionNoise, OffPolicySettings
from lowgate.agents.off_policy.updates import Updater
from lowgate.agents.rollout import Decision, Environments, Rollout

SMALL = {"envs": 16, "rollout_steps": 4, "updates": 40, "minibatch": 64, "discount": 0.8}
RATES = {"learning_rate": [5e-3, 0], "critic_learning_rate": [1e-2, 0], "tau": 0.1}


def learn(probe, iterations=5, **changes):
    settings = OffPolicySettings(**SMALL | RATES | changes)
    learner = OffPolicy(probe, settings, iterations * settings.batch)
    state = learner.initial_state(learner.new_agent(probe.design(), 0))
    iterate = jax.jit(learner.iterate)
    for number in range(iterations):
        values = settings.at(number / iterations)
        state, metrics, _ = iterate(state, jax.random.key(number), values, None)
    return state, metrics


def best(agent, space, *observations):
    """The actor's actions, and the first critic's values of them."""
    seen = agent.normalize(jnp.float32(observations).T)
    action = space.mode(agent.outputs(seen))
    return np.asarray(action[0]), np.asarray(agent.values(seen, action)[0])


@pytest.mark.parametrize("algorithm", ["ddpg", "td3", "sac"])
def test_the_actor_finds_the_optimum(algorithm):
    space = Squashed(1) if algorithm == "sac" else Deterministic(1)
    probe = Probe(lambda _, sign, action: -((action[0] - sign / 2) ** 2), action_space=space)
    noise = None if algorithm == "sac" else {"sigma": 0.5}
    state, metrics = learn(probe, algorithm=algorithm, action_noise=noise, random_steps=500)
    assert best(state.agent, space, (0, -1), (0, 1))[0] == pytest.approx([-0.5, 0.5], abs=0.1)
    if algorithm == "sac":
        assert metrics["entropy"] == pytest.approx(-1, abs=0.3)


@pytest.mark.parametrize(("truncates", "expected"), [(False, [0.64, 0.8, 1]), (True, [5, 5, 5])])
def test_values_are_discounted_and_a_time_out_is_bootstrapped(truncates, expected):
    reward = (lambda *_: 1) if truncates else (lambda time, *_: time == 2)
    probe = Probe(reward, 3, truncates, not truncates, Deterministic(1))
    state, _ = learn(probe, algorithm="ddpg", return_steps=2, action_noise={"sigma": 0.5})
    observations = [(time * (not truncates), 1) for time in range(3)]
    assert best(state.agent, probe.action_space, *observations)[1] == pytest.approx(
        expected, rel=0.05
    )


def test_replay_matches_a_worked_example_across_the_end_of_the_ring():
    # Steps 0 and 1 are overwritten. 2 is ordinary, 3 truncated, 4 a reset, 5 terminates, 6 resets.
    acted, terminated = np.array([1, 1, 1, 1, 0, 1, 0, 1, 1, 1], bool), np.arange(10) == 5
    replay, time = Replay.empty(8, 1, 1, 1), np.arange(10, dtype=np.float32)[:, None]
    for part in np.split(np.arange(10), 5):
        columns = (acted[part, None], time[part] * acted[part, None], terminated[part, None])
        replay = replay.add(Rollout(time[part, None], Decision(-time[part, None]), *columns))
    found = replay.sample(jnp.uint32([np.arange(7), np.zeros(7)]), 2, 0.5)
    assert found.observation[0].tolist() == [2, 3, 4, 5, 6, 7, 2] == (-found.action[0]).tolist()
    used = np.asarray(found.weight) == 1
    assert used.tolist() == [True, True, False, True, False, True, True]
    assert found.reward[used].tolist() == [2 + 1.5, 3, 5, 7 + 4, 3.5]
    assert found.next_observation[0][used].tolist() == [4, 4, 6, 9, 4]
    assert found.discount[used].tolist() == [0.25, 0.5, 0, 0.25, 0.25]


def test_td3_moves_its_actor_and_its_polyak_targets_on_every_second_update():
    probe = Probe(None, action_space=Deterministic(1))
    settings = OffPolicySettings(algorithm="td3", tau=0.25)
    agent = OffPolicy(probe, settings, 1).new_agent(probe.design(), 0)
    updater, rng = Updater(settings, probe.action_space), np.random.default_rng(0)
    seen, row = np.float32(rng.normal(size=(2, 8))), np.ones(8, np.float32)
    batch, update = Transitions(seen, row[None], row, seen, row, row), jax.jit(updater.update)
    inputs = (batch, np.zeros((2, 1, 8), np.float32), settings.at(0))
    once, _ = update((agent, updater.begin(agent)), *inputs)
    (twice, training), _ = update(once, *inputs)
    assert (once[0].actor[0].weight == agent.actor[0].weight).all()
    assert (twice.actor[0].weight != agent.actor[0].weight).any()
    expected = 0.75 * agent.critics[1][0].weight + 0.25 * twice.critics[1][0].weight
    np.testing.assert_allclose(training.target_critics[1][0].weight, expected, atol=1e-6)


def test_ornstein_uhlenbeck_noise_has_its_stationary_spread_and_resets():
    noise, count = ActionNoise(kind="ou", theta=5, dt=0.02), 4000
    explorer, rng = Explorer(jnp.zeros((1, count)), None, None), np.random.default_rng(0)
    for _ in range(60):
        before, uniform = explorer.drift, rng.random((1, count), np.float32)
        explorer, offset = exploration.action_offset(noise, explorer, True, 0.3, uniform)
    assert offset.std() == pytest.approx(0.3 * (0.02 / (1 - 0.9**2)) ** 0.5, rel=0.04)
    assert np.corrcoef(before[0], offset[0])[0, 1] == pytest.approx(0.9, abs=0.02)
    assert not exploration.action_offset(noise, explorer, False, 0.3, uniform)[1].any()


def test_parameter_noise_adapts_to_its_target_and_lasts_an_episode():
    probe, noise = (
        Probe(lambda *_: 0, 3, action_space=Deterministic(1)),
        {"sigma": 1, "factor": 1.1},
    )
    state, metrics = learn(probe, 8, algorithm="ddpg", parameter_noise=noise, learning_rate=0)
    assert metrics["parameter_sigma"] < 0.1

    now = Environments(None, jnp.tile(jnp.float32([[1], [1]]), 16), jnp.zeros(16, bool))

    def outputs(explorer, running):
        arguments = (state.agent, now._replace(running=running), state.sigma, jax.random.key(0))
        return exploration.perturbed_outputs(explorer, *arguments)

    explorer, first = outputs(state.explorer, now.running)
    assert 0.04 < jnp.sqrt(jnp.mean(jnp.tanh(first) ** 2)) < 0.2
    going = jnp.arange(16) < 8
    assert ((outputs(explorer, going)[1] == first)[0] == going).all()


def test_squashed_densities_match_scipy():
    space, outputs = Squashed(1), jnp.array([[0.4, 0.4], [-1.0, -1.0]])
    action, log_probability = space.sample_with_log_probability(outputs, jnp.array([[1.0, -2.0]]))
    raw = np.arctanh(np.float64(action[0]))
    expected = stats.norm.logpdf(raw, 0.4, raw[0] - 0.4) - np.log(1 - np.tanh(raw) ** 2)
    np.testing.assert_allclose(log_probability, expected, atol=1e-4)


def test_layer_norm_matches_scipy():
    rng, settings = np.random.default_rng(0), NetworkSettings(hidden=(5,), layer_norm=True)
    (weight, _), (last, _) = layers = new_layers(settings, 3, 2, rng)
    inputs = jnp.float32(rng.normal(size=(3, 7)))
    expected = last @ np.maximum(stats.zscore(weight @ inputs), 0)
    np.testing.assert_allclose(forward(layers, settings, inputs), expected, atol=1e-5)
