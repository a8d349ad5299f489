"""Any Python function from observation to action, as a pilot."""

from collections.abc import Callable
from typing import Any, ClassVar

import jax
import numpy as np

from lowgate.agents.distributions import MultiDiscrete
from lowgate.errors import InputError
from lowgate.pilots.pilot import Pilot, Signature
from lowgate.scenarios.sensors import Reading
from lowgate.task.design import PolicyDesign
from lowgate.user_code import as_numbers, name_of


class FunctionPilot(Pilot):
    """The function sees and acts as it would in the Gymnasium environment of the same design."""

    thread_safe: ClassVar[bool] = False

    def __init__(self, function: Callable[[Any], Any], design: PolicyDesign, batched: bool) -> None:
        self._function, self._design, self._batched = function, design, batched

    @property
    def signature(self) -> Signature:
        return Signature.of(self._design)

    def decide(self, reading: Reading, memory: Any, noise: Any) -> tuple[Any, Any]:
        return self._design.decide(jax.device_get(reading), memory, self._choose)

    def _choose(self, observation: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        rows = np.ascontiguousarray(observation.T, np.float32)
        given = self._function(rows) if self._batched else [self._function(row) for row in rows]
        actions = as_numbers(given, f"the pilot `{name_of(self._function)}`")
        space = self._design.action_space
        if actions.shape != (len(rows), space.dimensions) or np.isnan(actions).any():
            raise InputError(
                f"the pilot must return its action alone, {space.dimensions} numbers for each "
                "observation, "
                f"not {given[0] if np.ndim(given) else given!s:.100}"
            )
        if isinstance(space, MultiDiscrete) and (
            ((actions % 1 != 0) | (actions < 0) | (actions >= space.sizes)).any()
        ):
            raise InputError(
                f"the pilot's actions must be whole numbers below {list(space.sizes)}; for real "
                "numbers, pass lowgate.function_pilot(function, scenario, continuous=True)"
            )
        return actions.T.astype(np.float32), memory
