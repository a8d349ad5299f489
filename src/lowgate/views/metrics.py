"""Logged metrics, as things to draw."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

# Each metric's heading and unit, the most telling first.
METRICS = {
    "Environment/Cumulative Reward": ("Reward", "per episode"),
    "Outcomes/touchdown": ("Clean landings in training", "share of episodes"),
    "Replay/Reward": ("Replayed reward", "per transition"),
    "Exploration/Parameter Sigma": ("Parameter noise", "σ"),
    "Policy/Entropy": ("Entropy", "nats"),
    "Environment/Episode Length": ("Episode length", "decisions"),
    "Flight/Fuel Used": ("Fuel used", "kg per episode"),
    "Policy/Extrinsic Value Estimate": ("The critic's estimate", "return"),
}


def series(rows: Iterable[Mapping[str, Any]], name: str) -> tuple[np.ndarray, np.ndarray]:
    """The steps at which a metric was logged, and its values."""
    steps, values = np.array([(r["step"], r[name]) for r in rows if name in r]).reshape(-1, 2).T
    return steps, values
