"""PPO on probe environments, whose values and best actions are known."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from probes import Probe
from scipy import stats

from lowgate.agents.advantages import generalized_advantages
from lowgate.agents.distributions import Continuous, MultiDiscrete
from lowgate.agents.networks import NetworkSettings, act, forward, new_layers
from lowgate.agents.normalizer import Normalizer
from lowgate.agents.ppo.agent import Agent
from lowgate.agents.ppo.layout import Layout
from lowgate.agents.ppo.learner import PPO
from lowgate.agents.ppo.losses import Samples, critic_loss
from lowgate.agents.ppo.settings import PPOSettings
from lowgate.agents.schedules import value_at


def learn(probe, updates=120, devices=(), critic="standard", memory=None, **changes):
    settings = {"envs": 64, "rollout_steps": 8, "minibatch": 128, "learning_rate": [1e-2, 0]}
    learner = PPO(probe, PPOSettings(**settings | {"discount": 0.8} | changes), devices)
    agent = Agent.create(probe.design(critic=critic, memory=memory), 0)
    state, iterate = learner.place(learner.initial_state(agent)), jax.jit(learner.iterate)
    for update in range(updates):
        values = learner.settings.at(update / updates)
        state = jax.block_until_ready(iterate(state, jax.random.key(update), values, None))[0]
    return jax.device_get(state.agent)


def values(agent, *observations):
    return np.asarray(agent.value(jnp.float32(observations).T))


def best_actions(agent, space, *observations):
    outputs = forward(agent.actor, agent.network, agent.normalize(jnp.float32(observations).T))
    return np.asarray(space.mode(outputs)).T


@pytest.mark.parametrize("scale", [1, 1000])
def test_value_follows_the_observation_at_any_reward_scale(scale):
    agent = learn(Probe(lambda time, sign, action: scale * (2 + sign)))
    assert values(agent, (0, -1), (0, 1)) == pytest.approx([scale, 3 * scale], rel=0.02)


def test_the_ml_agents_critic_is_held_back_and_sees_clipped_observations():
    agent = learn(
        Probe(lambda time, sign, action: 100 * sign), 20, critic="ml-agents", learning_rate=1e-3
    )
    low, high, at_clip, beyond = values(agent, (0, -1), (0, 1), (5, 1), (700, 1))
    assert -20 * 0.3 < low < 0 < high < 20 * 0.3
    assert at_clip == beyond


def test_a_clipped_value_loss_matches_a_worked_example():
    samples = Samples(*[None] * 4, jnp.array([5.0, 0.0]), jnp.ones(2), old_value=jnp.ones(2))
    loss = critic_loss(jnp.array([[3.0, 3.0]]), samples, PPOSettings(clip=0.5).at(0))
    assert loss == (3.5**2 + 3**2) / 2


def test_a_late_reward_is_discounted():
    agent = learn(Probe(lambda time, sign, action: time == 2, length=3))
    assert values(agent, (0, 1), (1, 1), (2, 1)) == pytest.approx([0.64, 0.8, 1], abs=0.02)


def test_a_time_out_is_bootstrapped():
    probe = Probe(lambda time, sign, action: 1, length=3, truncates=True, shows_time=False)
    assert values(learn(probe), (0, 1)) == pytest.approx([1 / (1 - 0.8)], abs=0.05)


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_each_discrete_branch_finds_its_best_choice(optimizer):
    probe = Probe(lambda _, sign, action: (action[0] == (sign < 0)) + 1.0 * (action[1] == sign + 1))
    agent = learn(probe, updates=40, optimizer=optimizer)
    assert best_actions(agent, probe.action_space, (0, -1), (0, 1)).tolist() == [[1, 0], [0, 2]]


def test_a_recurrent_network_recalls_what_it_saw_three_steps_before():
    probe = Probe(
        lambda time, sign, action: (time == 3) * (action[0] == (sign > 0)), 4, hides_sign=True
    )
    agent = learn(probe, updates=60, memory=8, sequence_length=8, minibatch=256)
    memory = jnp.zeros((8, 2))
    for seen in ([[0, 0], [-1, 1]], *([[time] * 2, [0, 0]] for time in (1, 2, 3))):
        outputs, memory = act(
            agent.actor, agent.network, agent.normalize(jnp.float32(seen)), memory
        )
    odds = jax.nn.softmax(probe.action_space.logits(outputs)[0], axis=0)
    np.testing.assert_allclose(odds[:2], np.eye(2), atol=0.05)


def test_a_continuous_action_finds_its_optimum():
    probe = Probe(
        lambda _, sign, action: -((action[0] - sign / 2) ** 2), action_space=Continuous(1)
    )
    found = best_actions(learn(probe), probe.action_space, (0, -1), (0, 1))
    assert found.ravel() == pytest.approx([-0.5, 0.5], abs=0.05)


def test_saturation_holds_a_mean_near_the_limit_that_it_is_drawn_past():
    probe = Probe(lambda _, sign, action: action[0], action_space=Continuous(1))
    free, held = (
        best_actions(learn(probe, saturation_weight=weight), probe.action_space, (0, 1)).item()
        for weight in (0, 100)
    )
    assert 0.8 < held < 1.5 < 2 < free


@pytest.mark.parametrize("least", [0.03, 0.15])
def test_the_spread_starts_alike_and_keeps_its_limits(least):
    outputs, one_sigma = jnp.array([[0.0, 0, 0], [-99, 0, 99]]), jnp.full((1, 3), stats.norm.cdf(1))
    spreads = Continuous(1, least).sample(outputs, one_sigma)[0]
    assert spreads.tolist() == pytest.approx([least, 0.6, 4.5], rel=1e-4)


def test_two_devices_learn_what_one_does():
    probe = Probe(lambda time, sign, action: sign * action[1], length=3)
    settings = {"envs": 256, "minibatch": 1024}
    assert Layout.choose(PPOSettings(**settings), jax.devices()).mesh.size == 2
    one, two = (learn(probe, 3, tuple(jax.devices()[:count]), **settings) for count in (1, 2))
    for left, right in zip(jax.tree.leaves(one), jax.tree.leaves(two), strict=True):
        np.testing.assert_allclose(left, right, atol=2e-4)


def test_advantages_match_a_worked_example():
    # Steps: ordinary, truncated, reset, terminated, reset, ordinary at the rollout's end.
    advantages = generalized_advantages(
        rewards=jnp.array([1.0, 2, 0, 3, 0, 1]),
        values=jnp.array([10.0, 20, 30, 4, 99, 6, 8]),
        terminated=jnp.array([0, 0, 0, 1, 0, 0], bool),
        acted=jnp.array([1, 1, 0, 1, 0, 1], bool),
        discount=0.5,
        gae_lambda=0.5,
    )
    assert advantages.tolist() == [1 + 0.25 * -3, -3, 0, -1, 0, -1]


def test_an_epoch_uses_each_block_at_most_once():
    settings = PPOSettings(envs=12, rollout_steps=10, minibatch=32, epochs=3)
    layout = Layout.choose(settings, jax.devices())
    epochs = np.asarray(layout.shuffle(jax.random.key(0))).reshape(3, -1)
    assert [len(set(epoch)) * layout.block for epoch in epochs] == [96] * 3
    assert (epochs[0] != epochs[1]).any()


def test_discrete_samples_follow_their_probabilities():
    space, count = MultiDiscrete((2, 3)), 100_000
    outputs = jnp.log(jnp.array([0.3, 0.7, 9.0, 0.2, 0.5, 0.3]))[:, None] + jnp.zeros(count)
    action = space.sample(outputs, jax.random.uniform(jax.random.key(0), (2, count)))
    shares = [np.bincount(np.int32(row), minlength=3) / count for row in action]
    np.testing.assert_allclose(shares, [[0.3, 0.7, 0], [0.2, 0.5, 0.3]], atol=0.006)
    log_probability, entropy = np.sum(
        space.log_probability_and_entropy(outputs[:, :1], jnp.ones((2, 1))), 1
    )
    assert log_probability[0] == pytest.approx(np.log(0.7 * 0.5), abs=1e-6)
    assert entropy[0] == pytest.approx(stats.entropy([0.3, 0.7]) + stats.entropy([0.2, 0.5, 0.3]))
    assert space.mode(outputs[:, :1]).ravel().tolist() == [1, 1]


def test_continuous_densities_match_scipy():
    space, outputs = Continuous(1), jnp.array([[0.4], [-1.0]])
    deviation = float(space.sample(outputs, jnp.array([[stats.norm.cdf(1)]]))[0, 0]) - 0.4
    log_probability, entropy = space.log_probability_and_entropy(outputs, jnp.array([[0.9]]))
    assert log_probability[0] == pytest.approx(stats.norm.logpdf(0.9, 0.4, deviation), rel=1e-4)
    assert entropy[0] == pytest.approx(stats.norm.entropy(0.4, deviation), abs=1e-5)


def test_network_gradients_equal_plain_autodiff():
    rng = np.random.default_rng(0)
    layers = new_layers(NetworkSettings(hidden=(5, 4)), 3, 2, rng)
    inputs = jnp.float32(rng.normal(size=(3, 7)))

    def plain(layers):
        hidden = inputs
        for weight, bias in layers[:-1]:
            hidden = jax.nn.silu(weight @ hidden + bias)
        return (layers[-1].weight @ hidden + layers[-1].bias).sum()

    found = jax.grad(
        lambda layers: forward(layers, NetworkSettings(activation="swish"), inputs).sum()
    )(layers)
    for left, right in zip(*map(jax.tree.leaves, (found, jax.grad(plain)(layers))), strict=True):
        np.testing.assert_allclose(left, right, atol=1e-6)


def test_normalizer_merges_batches_exactly():
    data, normalizer = np.random.default_rng(0).normal(700, 3, (2, 90)), Normalizer.identity(2)
    for part in np.split(data, [10, 50], axis=1):
        normalizer = normalizer.update(part.mean(1)[:, None], part.var(1)[:, None], part.shape[1])
    np.testing.assert_allclose(normalizer.mean[:, 0], data.mean(1), rtol=1e-6)
    np.testing.assert_allclose(normalizer.variance[:, 0], data.var(1), rtol=1e-4)


def test_schedules_interpolate_between_evenly_spaced_values():
    assert [value_at((4, 0, -2), progress) for progress in (0, 0.25, 0.75, 1)] == [4, 2, -1, -2]
    assert value_at((3,), 0.7) == 3


@pytest.mark.parametrize(("hidden", "rounded"), [((128, 160), False), ((64, 48), True)])
def test_a_layer_in_bfloat16_has_nearly_the_exact_gradient(hidden, rounded):
    settings, rng = NetworkSettings(hidden=hidden, activation="tanh"), np.random.default_rng(0)
    layers, inputs = new_layers(settings, 5, 3, rng), np.float32(rng.normal(size=(5, 64)))

    def plain(layers):
        values = inputs
        for weight, bias in layers[:-1]:
            values = jnp.tanh(weight @ values + bias)
        return ((layers[-1].weight @ values) ** 2).sum()

    ours = jax.jit(
        jax.grad(
            lambda layers: (forward(layers, settings, jnp.asarray(inputs), rounded) ** 2).sum()
        )
    )
    for found, exact in zip(ours(layers), jax.grad(plain)(layers), strict=True):
        assert np.linalg.norm(found.weight - exact.weight) < 0.01 * np.linalg.norm(exact.weight)
