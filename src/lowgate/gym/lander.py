"""How an episode of Gymnasium's lunar lander ended, from its observations and last reward."""

import numpy as np

from lowgate.gym.episodes import Episode

OUTCOMES = ("landed_on_pad", "landed_off_pad", "slid_onto_pad", "crashed", "flew_off", "timeout")
PAD_HALF_WIDTH = 0.2  # the flags, in half-widths of the screen like the observed x
METRES_A_SECOND = 5  # for each unit of observed horizontal speed
AT_REST_REWARD = 100
SPEED_BANDS = (0, 1, 2, 3, None)  # m/s; the lander starts with up to about 4


def outcome_of(episode: Episode) -> str:
    """`landed_on_pad`: at rest, with the centre between the flags whenever a leg was down."""
    x, legs = episode.observations[:, 0], episode.observations[:, 6:8]
    if not episode.terminated:
        return "timeout"
    if episode.rewards[-1] != AT_REST_REWARD:
        return "flew_off" if abs(x[-1]) >= 1 else "crashed"
    if abs(x[-1]) > PAD_HALF_WIDTH:
        return "landed_off_pad"
    touched_elsewhere = (abs(x[legs.any(axis=1)]) > PAD_HALF_WIDTH).any()
    return "slid_onto_pad" if touched_elsewhere else "landed_on_pad"


def speed_band(episode: Episode) -> int:
    """The band of `SPEED_BANDS` that the initial horizontal speed lies in."""
    speed = abs(episode.observations[0, 2]) * METRES_A_SECOND
    return int(np.searchsorted(np.array(SPEED_BANDS[1:-1]), speed, side="right"))
