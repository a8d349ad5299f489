"""Returns and wall time on Gymnasium's own environments, through the command line.

Times cover the whole process. Each pilot is then scored on 1000 episodes that no tuning has seen.
"""

import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import gymnasium
from commands import FRESH_SEED, SEEDS, get_peer_python, measured, score, train, verdict
from tables import each, percent, row

import lowgate
from lowgate.training.request import Request

LANDER, EPISODES = "gym:LunarLanderContinuous-v3", 1000
TARGET_RATIO, STEPS = 4, 500_000
SHORT_SAC = Path(__file__).parents[1] / "examples" / "short-sac.yaml"
# Every classic-control and Box2D ID with vector observations, and how many seeds the peer gets.
# CartPole needs none: it is held to the highest return there is.
SUITE = {
    **dict.fromkeys(("CartPole-v0", "CartPole-v1"), 0),
    **dict.fromkeys(("Acrobot-v1", "Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0"), 1),
    **dict.fromkeys(("LunarLander-v3", "LunarLanderContinuous-v3", "BipedalWalkerHardcore-v3"), 1),
    "BipedalWalker-v3": 3,
}
# SBX updates the same off-policy networks faster than Stable-Baselines3 does.
PEERS = [("stable_baselines3", "PPO"), ("sbx", "PPO"), ("sbx", "SAC"), ("sbx", "DDPG")]


def medians(results, scenario, recipe, seeds=None):
    """Of the mean return, the success rate and the training time."""
    runs = [train(results, scenario, recipe, seed) for seed in seeds or SEEDS[:3]]
    scores = [score("evaluate", run, EPISODES) for run, *_ in runs]
    returns, seconds = [found["return_mean"] for found in scores], [taken for _, taken, _ in runs]
    clean = [found["success_rate"] for found in scores if found["success_means"]]
    cells = each(returns), ", ".join(percent(share, 1) for share in clean), each(seconds, ".0f")
    row("gymnasium", f"`{scenario.removeprefix('gym:')}`", f"`{recipe}`", *cells, keys=2)
    return [statistics.median(column or [0]) for column in (returns, clean, seconds)]


def gym_default(results):
    mean, clean, seconds = medians(results, LANDER, "default")
    yield verdict("285 and 99% in 10 minutes", mean >= 285 and clean >= 0.99 and seconds <= 600)


def gym_ddpg(results):
    mean, _, seconds = medians(results, LANDER, "ddpg")
    yield verdict("260 in 5 minutes", mean >= 260 and seconds <= 300)


def gym_quick(results):
    yield verdict("solved", medians(results, LANDER, "quick")[0] >= 200)


def pendulum(results):
    """`RLTOOLS_PYTHON` names the Python of an environment with `rltools[mkl]` and Gymnasium."""
    yield verdict("-200", medians(results, "gym:Pendulum-v1", "sac", SEEDS[:1])[0] >= -200)
    script, ours, theirs = Path(__file__).with_name("rltools_sac.py"), [], []
    for seed in SEEDS:
        run, seconds, _ = train(results, "gym:Pendulum-v1", SHORT_SAC, seed)
        ours.append((json.loads(Path(run, "evaluation.json").read_bytes())["return_mean"], seconds))
        with tempfile.TemporaryDirectory() as empty:  # where it keeps what it has compiled
            command = ["env", f"TMPDIR={empty}", os.environ["RLTOOLS_PYTHON"], script, str(seed)]
            output, seconds, _ = measured(command)
        theirs.append((float(output.split()[-1]), seconds))
    times = [statistics.median(seconds for _, seconds in side) for side in (ours, theirs)]
    met = min(ours)[0] >= -200 and times[0] <= times[1] / 2
    for name, side, seconds in zip(("lowgate", "rltools"), (ours, theirs), times, strict=True):
        returns = each((found for found, _ in side), ".0f")
        yield row("pendulum", name, ..., returns, f"{seconds:.1f}", met=met or side is theirs)


def _returns(results, name, seed):
    """The default recipe's mean return after `STEPS` steps of the environment, in one process."""
    repeat = Request(f"gym:{name}").resolve().recipe.action_repeat
    options = {"seed": seed, "results_dir": results, "run_id": f"{name}-{seed}", "force": True}
    run = lowgate.train(f"gym:{name}", overrides={"steps": STEPS // repeat}, episodes=1, **options)
    return lowgate.evaluate(run.folder, episodes=100, seed=FRESH_SEED).return_mean


def _sb3_returns(results, name, seed):
    """It takes minutes, so the result stays in the folder for another call."""
    if not (kept := Path(results, f"sb3-{name}-{seed}.json")).exists():
        script = Path(__file__).with_name("sb3_default.py")
        kept.write_bytes(
            subprocess.check_output([get_peer_python("peers"), script, name, str(seed), str(STEPS)])
        )
    return json.loads(kept.read_text())[str(STEPS)]


def against_sb3(results):
    """Both defaults at equal steps. A tie is a difference within 2% of the return, or within 1."""
    os.environ["JAX_NUM_CPU_DEVICES"] = "1"
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for name, peer_seeds in SUITE.items():
            ours = list(pool.map(partial(_returns, results, name), SEEDS))
            theirs = [_sb3_returns(results, name, seed) for seed in range(peer_seeds)]
            mine = statistics.mean(ours)
            peer = statistics.mean(theirs) if theirs else gymnasium.spec(name).max_episode_steps
            met = mine >= peer - max(0.02 * abs(peer), 1)
            yield row("against-sb3", f"`{name}`", each(ours), each(theirs), met=met)
    del os.environ["JAX_NUM_CPU_DEVICES"]


def race(results):
    """A whole `quick` training, against peers that may stop at their first lucky check."""
    allowed = TARGET_RATIO * train(results, LANDER, "quick", SEEDS[-1])[1]
    for library, name in PEERS:
        command = [
            get_peer_python("sbx" if library == "sbx" else "peers"),
            Path(__file__).with_name("zoo.py"),
            library,
            name,
            "0",
            str(allowed),
        ]
        peer = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
        yield verdict(
            f"{library} {name}: {peer['return']:.0f} after {peer['seconds']:.0f} s, "
            f"{peer['steps']:,} steps",
            peer["seconds"] >= allowed,
        )
