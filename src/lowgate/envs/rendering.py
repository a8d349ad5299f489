"""Gymnasium's render modes."""

from functools import lru_cache
from typing import Any

import numpy as np

from lowgate.envs.batch import Batch
from lowgate.errors import InputError, unknown_name
from lowgate.physics.actuators import TICK
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.outcomes import Outcome
from lowgate.task.environment import LanderEnvironment


def render_metadata(task: LanderEnvironment) -> dict[str, Any]:
    return {
        "render_fps": 1 / (TICK * task.design.settings.decision_period * task.design.controls.hold)
    }


class View:
    """Draws one lander of a batch, into a window of its own if the mode is `human`."""

    def __init__(self, task: LanderEnvironment, mode: str, modes: list[str]) -> None:
        if mode not in modes:
            raise InputError(unknown_name("render_mode", mode, modes))
        # Here, so that an environment that draws nothing does not load pygame.
        from lowgate.views.render.renderer import SIZE, Renderer
        from lowgate.views.render.window import Window

        self._task, self._renderer_for = task, lru_cache(1)(Renderer)
        rate = render_metadata(task)["render_fps"]
        self._window = Window(SIZE, rate) if mode == "human" else None
        self._arguments = task, mode, modes

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has its own renderer and window."""
        return type(self), self._arguments

    def render(self, batch: Batch, lane: int = 0) -> np.ndarray | None:
        episodes = batch.episodes.loop
        flight, ticks = episodes.flight, int(episodes.flight.ticks[lane])
        action: Any = np.asarray(batch.action)
        rows, _ = self._task.design.controls.command(action, flight.state, batch.episodes.controls)
        command = np.array(rows)[:, lane]
        caption = "" if flight.flying[lane] else Outcome(int(flight.outcome[lane])).label
        state = np.array(flight.state.rows())[:, lane]
        draws = () if episodes.draws is None else episodes.draws[:, lane].tolist()
        renderer = self._renderer_for(disperse(self._task.scenario, draws))
        renderer.draw(state, command * (ticks > 0 and not caption), ticks, caption)
        if not self._window:
            return renderer.pixels()
        self._window.show(renderer.surface)
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
