"""lowgate's scenarios as Gymnasium environments."""

import copy
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import lowgate
from lowgate import InputError
from lowgate.envs.registration import SCENARIOS
from lowgate.subjects import policy_of


def packaged(name):
    policy = policy_of(name)
    return lambda observations: np.asarray(policy.choose(np.asarray(observations).T, None)).T


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SCENARIOS)
def test_check_env_has_no_complaint(name):
    options = {"scenario": "3dof-v3", "continuous": True} if name == "lowgate/Lander-v0" else {}
    check_env(gymnasium.make(name, **options).unwrapped)


@pytest.mark.parametrize("imports", ["lowgate, gymnasium", "gymnasium, lowgate"])
def test_ids_are_registered_in_either_order_of_imports(imports):
    code = f"import sys, {imports}; gymnasium.spec('lowgate/Lander-v0'); print(*sys.modules)"
    assert "jax" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_the_packaged_pilot_lands_the_single_environment():
    env, pilot = gymnasium.make("lowgate/Lander6Dof-v0", recipe="frugal"), packaged("6dof")
    (observation, _), info = env.reset(seed=0), {}
    while not info:
        observation, reward, terminated, truncated, info = env.step(pilot([observation])[0])
    assert info == {"outcome": "touchdown", "is_success": True}
    assert (terminated, truncated, reward > 3) == (True, False, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())


@pytest.mark.parametrize("action", [[2, 0, 0], [0, -1, 0], [0, 0.5, 0], [0, 0], [0, np.nan, 0]])
def test_an_action_outside_the_space_is_refused(action):
    env = gymnasium.make("lowgate/Lander3DofV1-v0").unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="action space"):
        env.step(action)


def test_the_vector_environment_truncates_then_resets_on_the_next_step():
    options = {"overrides": {"limits.ticks": 20}}
    envs = gymnasium.make_vec("lowgate/Lander3DofV2-v0", 3, **options)
    first, _ = envs.reset(seed=0)
    steps = [envs.step(np.ones((3, 3), int)) for _ in range(3)]
    assert [step[3].all() for step in steps] == [False, True, False]
    assert not any(step[2].any() for step in steps)
    assert steps[1][4]["outcome"].tolist() == ["timeout"] * 3
    assert (steps[2][1] == 0).all()
    assert len(np.unique([first[:, 0], steps[2][0][:, 0]])) == 6
    assert envs.observation_space.contains(first)


def test_a_vector_of_one_equals_the_single_environment():
    single = gymnasium.make("lowgate/Lander6Dof-v0")
    vector = gymnasium.make_vec("lowgate/Lander6Dof-v0", 1)
    np.testing.assert_array_equal(single.reset(seed=3)[0], vector.reset(seed=3)[0][0])
    for action in np.random.default_rng(0).integers([2, 3, 3, 3], size=(5, 4)):
        one, many = single.step(action), vector.step(action[None])
        assert (one[0].tolist(), one[1]) == (many[0][0].tolist(), many[1][0])


def test_a_function_is_scored_like_the_policy_inside_it():
    pilot, calls = packaged("3dof-v2"), []
    expected = lowgate.evaluate("3dof-v2", episodes=3)
    single = lowgate.evaluate("3dof-v2", lambda o: calls.append(1) or pilot([o])[0], episodes=3)
    batched = lowgate.function_pilot(pilot, "3dof-v2", batched=True)
    for found in (single, lowgate.evaluate("3dof-v2", batched, episodes=3)):
        assert found.outcomes == expected.outcomes
        assert found.flight_time_mean == pytest.approx(expected.flight_time_mean, rel=0.02)
    assert len(calls) == pytest.approx(3 * single.flight_time_mean / 0.2, abs=3)


@pytest.mark.parametrize(("action", "advice"), [([0.3, 0, 0], "continuous=True"), (1, "3 numbers")])
def test_a_function_with_the_wrong_actions_is_told_so(action, advice):
    with pytest.raises(InputError, match=advice):
        lowgate.evaluate("3dof-v3", lambda _: action, episodes=1)


def test_a_batch_that_is_split_over_cores_flies_like_a_whole_one(monkeypatch):
    def flown(parts):
        monkeypatch.setattr("lowgate.envs.batch.parts_for", lambda *_: parts)
        envs = gymnasium.make_vec("lowgate/Lander-v0", 12, scenario="3dof-v1")
        steps = [envs.reset(seed=3, options={"flight": 40})[0]]
        envs.action_space.seed(0)
        with pytest.raises(ValueError, match="action space"):
            envs.step([[0, 0, 0]] * 11 + [[0, 9, 0]])
        ended = 0
        for _ in range(300):
            observation, _, terminated, *_ = envs.step(envs.action_space.sample())
            steps.append(observation)
            ended += terminated.sum()
        assert ended > 12
        return steps

    np.testing.assert_allclose(flown(3), flown(1), rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [gymnasium.make, partial(gymnasium.make_vec, num_envs=4)])
def test_copied_environment_continues_the_same_flight(duplicate, make):
    env = duplicate(make("lowgate/Lander6Dof-v0", render_mode="rgb_array"))
    env.reset(seed=0)
    action = env.action_space.sample()
    env.step(action)
    twin = duplicate(env)
    np.testing.assert_array_equal(twin.render(), env.render())
    expected = [env.step(action)[0] for _ in range(3)]
    np.testing.assert_array_equal([twin.step(action)[0] for _ in range(3)], expected)
    np.testing.assert_array_equal(twin.reset()[0], env.reset()[0])


@pytest.mark.parametrize("make", [gymnasium.make, partial(gymnasium.make_vec, num_envs=4)])
def test_step_and_render_before_reset_raise_reset_needed(make):
    env = make("lowgate/Lander6Dof-v0", render_mode="rgb_array")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.render()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())
