"""Training and scoring on Gymnasium's environments."""

import json
import sys

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces
from gymnasium.envs.box2d.lunar_lander import heuristic

import lowgate
from lowgate import InputError
from lowgate.gym import lander
from lowgate.gym.environment import GymEnvironment
from lowgate.gym.episodes import Episode
from lowgate.gym.pools import EnvPool, GymnasiumPool
from lowgate.gym.scenario import GymScenario, load_gym_scenario
from lowgate.seeds import Stream, gymnasium_seeds
from lowgate.training.checkpoint import read_checkpoint
from lowgate.training.history import read_metrics
from lowgate.training.request import Request
from lowgate.training.run import Run

LANDER = "gym:LunarLanderContinuous-v3"
TINY_PPO = {"steps": 8192, "ppo.envs": 8, "ppo.rollout_steps": 64, "ppo.minibatch": 128}
TINY_PPO |= {"ppo.optimizer": "adam", "ppo.learning_rate": [1e-2, 0], "network.hidden": [16]}


class Target(gymnasium.Env):
    """Pays for an action near `aim`, and refuses one outside its space."""

    def __init__(self, actions, aim=0, observations=None):
        self.action_space, self.aim = actions, np.array(aim)
        self.observation_space = observations or spaces.Box(0, 9, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return np.float32([0]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.time += 1
        return np.float32([self.time]), -float(abs(action - self.aim).sum()), False, False, {}


TARGETS = {
    "Box": (spaces.Box(np.float32([[10, -1]]), np.float32([[20, 0]])), [[18, 0]]),
    "Discrete": (spaces.Discrete(3, start=-5), -4),
    "MultiDiscrete": (spaces.MultiDiscrete([2, 4], start=[1, -1]), [1, 2]),
    "MultiBinary": (spaces.MultiBinary(2), [1, 0]),
    "Unbounded": (spaces.Box(-np.inf, np.inf, (1,)),),
    "Image": (spaces.Discrete(2), 0, spaces.Box(0, 1, (4, 4))),
}
for name, arguments in TARGETS.items():
    keywords = dict(zip(("actions", "aim", "observations"), arguments, strict=False))
    gymnasium.register(f"test/{name}-v0", Target, max_episode_steps=5, kwargs=keywords)


@pytest.mark.parametrize("name", ["Box", "Discrete", "MultiDiscrete"])
def test_ppo_learns_each_kind_of_action_and_exports_it(name, tmp_path):
    result = lowgate.train(f"gym:test/{name}-v0", results_dir=tmp_path, overrides=TINY_PPO)
    assert result.evaluation.return_mean > (-2 if name == "Box" else -0.5)
    assert (result.evaluation.success_rate, result.evaluation.outcomes["truncated"]) == (None, 100)
    file = lowgate.export(result.folder, tmp_path / "policy.onnx")
    session = onnxruntime.InferenceSession(file)
    (action,) = session.run(["action"], {"observation": np.ones((3, 1), np.float32)})
    assert TARGETS[name][0].contains(action[2])
    exported = lowgate.evaluate(result.folder, file, episodes=100)
    assert exported.return_mean == pytest.approx(result.evaluation.return_mean, abs=1e-3)


def test_a_repeated_action_stops_at_the_time_limit_which_is_no_termination():
    design = Request("gym:test/MultiBinary-v0").resolve().design
    environment = GymEnvironment(design, action_repeat=3, envpool=True)
    with environment.opened(1, 0):
        steps = [environment.step(None, np.float32([[0], [0]]), None, None)[1] for _ in range(5)]
    assert [step.observation.item() for step in steps] == [0, 3, 5, 0, 3]
    assert [step.reward.item() for step in steps] == [0, -3, -2, 0, -3]
    assert [step.truncated.item() for step in steps] == [False, False, True, False, False]
    assert not any(step.terminated.item() for step in steps)
    assert sum(step.report for step in steps).ravel().tolist() == [1, -5, 2]


@pytest.mark.parametrize("kind", [EnvPool, GymnasiumPool])
def test_both_pools_reset_on_the_next_step_and_tell_time_outs_from_endings(kind):
    copies, pendulum = np.array([3, 1]), kind(GymScenario(id="Pendulum-v1"), [0, 2, 4, 6])
    steps = [pendulum.step(copies, np.zeros((2, 1), np.float32)) for _ in range(202)]
    assert [n for n, step in enumerate(steps) if step.truncated.all()] == [200]
    assert [n for n, step in enumerate(steps) if not step.reward.any()] == [0, 201]
    assert not any(step.terminated.any() for step in steps)

    cart = kind(GymScenario(id="CartPole-v1"), [0, 2, 4, 6])
    steps = [cart.step(copies, np.array([1, 0])) for _ in range(12)]
    assert steps[5].observation[0, 1] > 0.5 > -0.5 > steps[5].observation[1, 1]
    assert sum(step.terminated for step in steps).tolist() == [1, 1]


def test_envpool_stands_in_only_for_gymnasiums_own_defaults():
    assert EnvPool.offers(GymScenario(id="LunarLanderContinuous-v3"))
    assert not EnvPool.offers(GymScenario(id="LunarLander-v3", options={"enable_wind": True}))
    assert not EnvPool.offers(GymScenario(id="test/Box-v0"))


def test_training_and_evaluation_never_share_a_seed():
    trained, scored = (
        set(gymnasium_seeds((0,), stream, range(5000)))
        for stream in (Stream.TRAINING, Stream.EVALUATION_STARTS)
    )
    assert ({seed % 2 for seed in trained}, {seed % 2 for seed in scored}) == ({0}, {1})
    assert len(scored) == 5000


def test_resuming_restores_the_replay_buffer(tmp_path):
    def train(**options):
        overrides = {"steps": 2400, "network.hidden": [8], "off_policy.minibatch": 8}
        options |= {"results_dir": tmp_path, "run_id": "run", "overrides": overrides}
        return lowgate.train("gym:Pendulum-v1", "ddpg-both", episodes=1, **options)

    def interrupt(progress):
        if progress.step == 1600:
            raise KeyboardInterrupt

    run = Run(tmp_path / "run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lowgate.training.loop.CHECKPOINT_SECONDS", 0)
        with pytest.raises(KeyboardInterrupt):
            train(on_progress=interrupt)
    before = read_checkpoint(run)[0].arrays
    train(resume=True)
    after = read_checkpoint(run)[0].arrays
    assert (before["replay.written"], after["replay.written"]) == (800, 2400)
    np.testing.assert_array_equal(
        after["replay.observation"][:800], before["replay.observation"][:800]
    )
    assert after["replay.outcome"][799:802, 0, 1].tolist() == [1, 0, 1]  # the episode was cut there
    assert read_metrics(run)[-1]["Exploration/Parameter Sigma"] != pytest.approx(0.1)
    assert [path.name for path in lowgate.plot(run.folder)] == ["learning.png"]


@pytest.mark.parametrize(
    ("path", "last_reward", "expected"),
    [
        ([(0.5, 0), (0.1, 1), (0.15, 1)], 100, "landed_on_pad"),
        ([(0, 0), (0.3, 1), (0.1, 1)], 100, "slid_onto_pad"),
        ([(0, 0), (0.1, 1), (-0.3, 1)], 100, "landed_off_pad"),
        ([(0, 0), (0.1, 1)], -100, "crashed"),
        ([(0, 0), (-1.01, 0)], -100, "flew_off"),
        ([(0, 0), (0, 0)], 0.1, "timeout"),
    ],
)
def test_lander_outcomes(path, last_reward, expected):
    observations = np.zeros((len(path), 8))
    observations[:, [0, 7]] = path
    episode = Episode(0, observations, np.array([last_reward]), expected != "timeout", {})
    assert lander.outcome_of(episode) == expected


def test_lander_constants_agree_with_gymnasium():
    env = gymnasium.make("LunarLanderContinuous-v3").unwrapped
    observation, _ = env.reset(seed=1)
    assert observation[2] * lander.METRES_A_SECOND == pytest.approx(env.lander.linearVelocity.x)
    assert (env.helipad_x2 - 10) / 10 == pytest.approx(lander.PAD_HALF_WIDTH)


def test_a_function_scores_what_a_plain_loop_does():
    env, returns = gymnasium.make("LunarLanderContinuous-v3"), []
    for seed in gymnasium_seeds((7,), Stream.EVALUATION_STARTS, range(40)):
        (observation, _), ended, total = env.reset(seed=seed), False, 0
        while not ended:
            observation, reward, *flags, _ = env.step(np.float32(heuristic(env, observation)))
            ended, total = any(flags), total + reward
        returns.append(total)
    found = lowgate.evaluate(LANDER, lambda seen: heuristic(env, seen), episodes=40, seed=7)
    assert (found.return_mean, found.return_std) == pytest.approx(
        (np.mean(returns), np.std(returns))
    )
    assert sum(band["episodes"] for band in found.by_initial_speed) == 40


def test_the_packaged_policy_lands_and_wind_reaches_the_environment(cli):
    calm, windy = (
        json.loads(cli("evaluate", LANDER.lower(), "--episodes", 30, "--json", *more)[1])
        for more in ([], ["--set", "options.enable_wind=true"])
    )
    assert (calm["success_rate"], calm["outcomes"]["landed_on_pad"]) == (1, 30)
    assert calm["return_mean"] > 275
    assert windy["return_mean"] < calm["return_mean"]
    assert "landed_on_pad" in cli("evaluate", LANDER, "--episodes", 2)[1]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["train", "gym:CartPol-v1"], "CartPole"),
        (["train", "gym:CartPole-v1", "--recipe", "sac"], "--recipe ppo"),
        (["train", "gym:test/Unbounded-v0"], "finite bounds"),
        (["train", "gym:test/Image-v0"], "FlattenObservation"),
        (["train", "gym:no_such_module:Thing-v0"], "install"),
        (["train", LANDER, "--set", "options.breeze=1"], "breeze"),
        (["train", LANDER, "--recipe", "sac", "--set", "ppo.envs=4"], "both"),
        (["train", LANDER, "--recipe", "sac", "--set", "off_policy.minibatch=1e9"], "GiB"),
        (["evaluate", "gym:CartPole-v1"], "--pilot"),
        (["evaluate", "gym:Pendulum-v1", "--pilot", LANDER], "another pilot"),
        (["evaluate", "6dof", "--pilot", LANDER], "lander's pilot"),
        (["evaluate", LANDER, "--pilot", "6dof"], "choose a pilot"),
    ],
)
def test_bad_input_says_what_to_do(arguments, advice, cli, tmp_path):
    status, _, message = cli(*arguments)
    assert (status, advice in message) == (2, True), message
    assert not list(tmp_path.iterdir())


def test_a_missing_box2d_names_the_extra(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    with pytest.raises(InputError, match=r"\[box2d\]"):
        lowgate.evaluate(LANDER)


def test_no_file_can_name_a_module_to_import(tmp_path):
    with pytest.raises(InputError, match="id"):
        GymScenario.from_data({"id": "this:Thing-v0"}, "run.json")
    (tmp_path / "sweep.yaml").write_text("scenario: gym:this:Thing-v0")
    with pytest.raises(InputError, match="may not import"):
        lowgate.sweep(tmp_path / "sweep.yaml")
    assert "this" not in sys.modules


@pytest.mark.parametrize("name", ["CartPole", "cartpole", "CartPole-v1"])
def test_id_without_version_is_the_latest(name):
    assert load_gym_scenario(f"gym:{name}").id == "CartPole-v1"
