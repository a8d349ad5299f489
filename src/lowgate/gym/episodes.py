"""Flying numbered episodes on Gymnasium itself."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from lowgate.gym.pilots import GymPilot
from lowgate.gym.pools import GymnasiumPool
from lowgate.gym.scenario import GymScenario
from lowgate.seeds import Stream, gymnasium_seeds

LANES = 32
MAX_STEPS = 100_000  # cuts an episode short where the environment has no time limit


class Episode(NamedTuple):
    """One finished episode."""

    number: int
    observations: np.ndarray  # [steps + 1, features]
    rewards: np.ndarray
    terminated: bool
    info: dict[str, Any]  # of the last step


def fly_episodes(
    scenario: GymScenario, pilot: GymPilot, seed: int, numbers: range
) -> Iterator[Episode]:
    """Each episode as it ends. Its start and its luck follow from `seed` and its number."""

    def seeds(part: range) -> list[int]:
        return gymnasium_seeds((seed,), Stream.EVALUATION_STARTS, part)

    started = min(LANES, len(numbers))
    with closing(GymnasiumPool(scenario, seeds(numbers[:started]))) as pool:
        flying, held = np.arange(started), list(numbers[:started])
        firsts = np.array([pool.reset(lane) for lane in flying], np.float32)
        logs = [[(seen, 0.0)] for seen in firsts]
        latest = np.resize(firsts, (LANES, firsts.shape[1]))
        while flying.size:
            steps = pool.step(flying, pilot(latest, flying))
            latest[flying] = steps.observation
            for lane, seen, reward, terminated, truncated in zip(flying, *steps, strict=True):
                logs[lane].append((seen, reward))
                if not (terminated or truncated or len(logs[lane]) > MAX_STEPS):
                    continue
                observations, rewards = map(np.array, zip(*logs[lane], strict=True))
                yield Episode(
                    held[lane], observations, rewards[1:], bool(terminated), pool.copies[lane].info
                )
                if started < len(numbers):
                    latest[lane] = pool.reset(lane, *seeds(numbers[started : started + 1]))
                    logs[lane], held[lane] = [(latest[lane].copy(), 0.0)], numbers[started]
                    started += 1
                else:
                    flying = flying[flying != lane]
