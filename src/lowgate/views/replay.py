"""One flight, or one Gymnasium episode, as a video."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from lowgate.errors import InputError
from lowgate.evaluation.telemetry import Telemetry
from lowgate.gym.episodes import LANES, MAX_STEPS
from lowgate.gym.instance import Instance
from lowgate.gym.pilots import GymPilot
from lowgate.gym.scenario import GymScenario
from lowgate.physics.actuators import TICK
from lowgate.seeds import Stream, gymnasium_seeds
from lowgate.views.render.renderer import SIZE, Renderer
from lowgate.views.video import write_video

SMALL = (640, 360)


def film_flight(flight: Telemetry, path: Path, small: bool = False) -> None:
    """At 25 frames a second; a small film, and any GIF, has 10 smaller ones."""
    size, ticks_per_frame = (SMALL, 5) if small or path.suffix.lower() == ".gif" else (SIZE, 2)
    frames = Renderer(flight.flown, size, flight.scan).film(flight, ticks_per_frame)
    write_video(path, frames, 1 / (TICK * ticks_per_frame))


def film_episode(
    scenario: GymScenario, pilot: GymPilot, seed: int, number: int, path: Path
) -> None:
    """The environment draws its own frames."""
    with scenario.make() as env:
        if "rgb_array" not in env.metadata.get("render_modes", []):
            raise InputError(f"{scenario.name}: has no `rgb_array` mode, so it cannot be replayed")
    (start,) = gymnasium_seeds((seed,), Stream.EVALUATION_STARTS, range(number, number + 1))
    with closing(Instance(scenario, start, render_mode="rgb_array")) as copy:

        def frames() -> Iterator[np.ndarray]:
            observation = copy.reset(start)
            for _ in range(MAX_STEPS):
                yield np.asarray(copy.env.render())
                lanes = np.tile(observation, (LANES, 1))  # as when scored
                observation, _, terminated, truncated = copy.step(pilot(lanes, np.array([0]))[0])
                if terminated or truncated:
                    break
            yield np.asarray(copy.env.render())

        write_video(path, frames(), min(copy.env.metadata.get("render_fps", 30), 50))
