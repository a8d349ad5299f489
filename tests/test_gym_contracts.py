"""Users' own Gymnasium environments, with the quirks that those have."""

import json
import random

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box
from helpers import run_command

import lowgate
from lowgate.gym.pools import EnvPool
from lowgate.gym.scenario import GymScenario
from lowgate.sweeps.plan import read_trials
from lowgate.training.run import Run

SMALL = {"steps": 512, "ppo.envs": 4, "ppo.rollout_steps": 32, "ppo.minibatch": 64}
SMALL |= {"ppo.epochs": 1, "ppo.optimizer": "adam", "network.hidden": [8]}


class Quirky(gymnasium.Env):
    """Episodes of one step, whose result a quirk may rewrite."""

    observation_space = Box(-np.inf, np.inf, (1,), np.float64)
    action_space = Box(-0.1, 0.1, (1,), np.float64)  # float32 rounds these outward

    def __init__(self, quirk="none", Offset=0.0, more=None):  # noqa: N803
        self.quirk, self.offset = quirk, Offset + (more or {}).get("Offset", 0)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.random()
        if self.quirk == "global":
            self.x = np.random.random() + random.random()
        seen = np.array([self.offset + 100 * self.x])
        return seen if self.quirk == "old_reset" else (seen, {})

    def step(self, action):
        assert self.action_space.contains(action)
        seen, reward = np.array([self.offset]), self.offset + self.x
        return {
            "none": (seen, reward, True, False, {}),
            "global": (seen, np.array([reward]), np.True_, False, {}),
            "flag": (seen, 1, True, False, {"is_success": True} if self.x > 0.75 else {}),
            "nan": (seen, np.nan, True, False, {}),
            "infinite": (seen + np.inf, 0, True, False, {}),
            "wide": (np.zeros(2), 0, True, False, {}),
            "old_step": (seen, 0, True, {}),
            "no_reward": (seen, None, True, False, {}),
        }[self.quirk]


gymnasium.register("test/Quirky-v0", Quirky, reward_threshold=0.5)
gymnasium.register("test/Limited-v0", Quirky, max_episode_steps=9)
QUIRKY = "gym:test/Quirky-v0"


def train(folder, **options):
    overrides = SMALL | {f"options.{key}": value for key, value in options.items()}
    return Run(lowgate.train(QUIRKY, results_dir=folder, overrides=overrides, episodes=2).folder)


def test_no_placeholder_enters_the_normaliser(tmp_path):
    normalizer = train(tmp_path, Offset=1e6).policy().normalizer
    found = normalizer.mean.item() - 1e6, normalizer.variance.item() ** 0.5
    assert found == pytest.approx((50, 100 / 12**0.5), rel=0.15)


@pytest.mark.parametrize(
    "change", ["Options.Offset=7", "options.more={Offset: 7}", "options={Offset: 7}"]
)
def test_options_keep_their_letter_case(change, cli, tmp_path):
    (tmp_path / "sweep.yaml").write_text(
        f"scenario: {QUIRKY}\nset: {{{change.replace('=', ': ')}}}"
    )
    (trial,) = read_trials(tmp_path / "sweep.yaml", tmp_path)
    assert trial.manifest.scenario.make().unwrapped.offset == 7
    flags = [part for key, value in SMALL.items() for part in ("--set", f"{key}={value}")]
    assert "Return 7." in cli("train", QUIRKY, "--set", change, *flags)[1]


def test_a_flag_that_is_set_only_on_success_counts_alone():
    score = lowgate.evaluate(QUIRKY, lambda _: [0], overrides={"options.quirk": "flag"})
    assert (score.success_means, score.success_rate) == (
        "is_success",
        pytest.approx(0.25, abs=0.05),
    )


def test_an_exported_action_stays_within_float64_bounds(tmp_path):
    run = train(tmp_path)
    actions = run.policy().design.spaces.to_actions(np.float32([[-9, 9]]))
    assert 0.0999 < abs(actions.astype(float)).min() <= abs(actions.astype(float)).max() <= 0.1
    assert onnxruntime.InferenceSession(lowgate.export(run.folder, tmp_path / "a.onnx"))


def test_global_generators_follow_the_seed_and_are_put_back(tmp_path):
    states = np.random.get_state()[1].tolist(), random.getstate()
    first = train(tmp_path / "a", quirk="global").policy_path.read_bytes()
    assert (np.random.get_state()[1].tolist(), random.getstate()) == states
    np.random.random(), random.random()
    assert train(tmp_path / "b", quirk="global").policy_path.read_bytes() == first


@pytest.mark.parametrize(
    ("name", "quirk", "complaint"),
    [
        ("Quirky", "nan", "a reward of nan"),
        ("Quirky", "infinite", "an observation must be finite"),
        ("Quirky", "wide", "of shape (1,)"),
        ("Quirky", "old_step", "step must return"),
        ("Limited", "old_step", "step must return"),
        ("Quirky", "no_reward", "one number as the reward"),
        ("Quirky", "old_reset", "reset must return"),
        ("Quirky", "unheard_of", "KeyError at test_gym_contracts.py"),
    ],
)
def test_a_broken_contract_gets_one_line(name, quirk, complaint, cli):
    flags = [part for key, value in SMALL.items() for part in ("--set", f"{key}={value}")]
    status, _, message = cli(
        "train", f"gym:test/{name}-v0", "--set", f"options.quirk={quirk}", *flags
    )
    assert (status, message.count("\n"), complaint in message) == (2, 1, True), message


def test_envpool_keeps_the_registered_time_limit_and_no_other_change(monkeypatch):
    spec, scenario = gymnasium.spec("MountainCar-v0"), GymScenario(id="MountainCar-v0")
    monkeypatch.setattr(spec, "max_episode_steps", 300)
    pool = EnvPool(scenario, [0])
    cut = [pool.step(np.array([0]), np.array([1])).truncated[0] for _ in range(301)]
    assert (EnvPool.offers(scenario), np.flatnonzero(cut).tolist()) == (True, [300])
    monkeypatch.setattr(spec, "kwargs", {"goal_velocity": 1})
    assert not EnvPool.offers(scenario)


@pytest.mark.slow
def test_a_loud_environment_in_the_current_folder_leaves_the_json_alone(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os, gymnasium\n"
        "from gymnasium.envs.classic_control import CartPoleEnv\n"
        "def make():\n"
        "    os.write(1, b'from C'), print('from Python')\n"
        "    return CartPoleEnv()\n"
        "gymnasium.register('Noisy-v0', make)\n"
    )
    run = lowgate.train("gym:CartPole-v1", results_dir=tmp_path, overrides=SMALL, episodes=1)
    arguments = "evaluate", "gym:noisy:Noisy-v0", "--pilot", run.folder, "--episodes", 1, "--json"
    result = run_command(*arguments, cwd=tmp_path)
    assert json.loads(result.stdout)["episodes"] == 1
    assert "from C" in result.stderr
