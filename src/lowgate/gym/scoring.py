"""The score of a pilot on a Gymnasium environment."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from lowgate import progress
from lowgate.evaluation.scoring import Evaluation, checked_episodes, exact_interval
from lowgate.files.tables import write_columns
from lowgate.gym import lander
from lowgate.gym.episodes import fly_episodes
from lowgate.gym.pilots import GymPilot
from lowgate.gym.scenario import GymScenario
from lowgate.seeds import check_seed

COLUMNS = ("flight", "outcome", "return", "steps")


@dataclass(frozen=True)
class GymEvaluation(Evaluation):
    """The score on a Gymnasium environment."""

    return_mean: float
    return_std: float
    return_interval: tuple[float, float] | None  # of the mean; Student's, 95%
    success_means: str | None  # the test that `success_rate` counts; None if there is none
    by_initial_speed: list[dict[str, Any]] | None  # on the lunar lander
    returns: list[float] = field(repr=False)  # of each episode


def score_on_gym(
    scenario: GymScenario,
    pilot: GymPilot,
    episodes: int,
    seed: int,
    sampled: bool = False,
    records_file: Path | None = None,
) -> GymEvaluation:
    """Fly a seed's first episodes, and write a row for each if there is a file."""
    check_seed(seed)
    episodes = checked_episodes(episodes)
    is_lander = scenario.is_lander
    outcomes = dict.fromkeys(lander.OUTCOMES if is_lander else ("terminated", "truncated"), 0)
    rows, flags = [], []
    bands = np.zeros((len(lander.SPEED_BANDS) - 1, 2), int)  # successes and episodes
    for episode in fly_episodes(scenario, pilot, seed, range(episodes)):
        progress.count("episodes")
        outcome = "terminated" if episode.terminated else "truncated"
        if is_lander:
            outcome = lander.outcome_of(episode)
            bands[lander.speed_band(episode)] += (outcome == "landed_on_pad", 1)
        if "is_success" in episode.info:
            flags.append(bool(episode.info["is_success"]))
        outcomes[outcome] += 1
        rows.append((episode.number, outcome, float(episode.rewards.sum()), len(episode.rewards)))

    records = dict(zip(COLUMNS, map(np.array, zip(*sorted(rows), strict=True)), strict=True))
    if records_file:
        write_columns(records_file, records)
    returns = records["return"]
    # One test holds for all episodes. An environment may set its flag only when it is true.
    successes, means = 0, None
    if is_lander:
        successes, means = outcomes["landed_on_pad"], "landed_on_pad"
    elif flags:
        successes, means = sum(flags), "is_success"
    elif (threshold := scenario.spec.reward_threshold) is not None:
        successes, means = int((returns >= threshold).sum()), f"return >= {threshold:g}"
    mean, deviation = float(np.mean(returns)), float(np.std(returns))
    margin = float(stdtrit(episodes - 1, 0.975) * deviation / max(episodes - 1, 1) ** 0.5)
    return GymEvaluation(
        episodes=episodes,
        success_rate=successes / episodes if means else None,
        success_interval=exact_interval(successes, episodes) if means else None,
        outcomes=outcomes,
        fuel_used_mean=None,
        flight_time_mean=None,
        seed=seed,
        sampled=sampled,
        dry_landings=None,
        return_mean=mean,
        return_std=deviation,
        return_interval=(mean - margin, mean + margin) if episodes > 1 else None,
        success_means=means,
        by_initial_speed=_speed_table(bands) if is_lander else None,
        returns=returns.tolist(),
    )


def _speed_table(bands: np.ndarray) -> list[dict[str, Any]]:
    rows = zip(itertools.pairwise(lander.SPEED_BANDS), bands.tolist(), strict=True)
    return [
        {
            "speed": list(speeds),
            "episodes": episodes,
            "success_rate": successes / episodes,
            "success_interval": exact_interval(successes, episodes),
        }
        for speeds, (successes, episodes) in rows
        if episodes
    ]
