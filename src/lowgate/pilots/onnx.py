"""Any ONNX file that meets the export contract, as a pilot."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.errors import InputError
from lowgate.physics.dynamics import STATE_SIZE
from lowgate.pilots.conventions import Conventions
from lowgate.pilots.file import FilePilot
from lowgate.pilots.onnx_model import OnnxModel
from lowgate.pilots.pilot import MAX_MEMORY_SIZE, Signature
from lowgate.pilots.table import UPRIGHT
from lowgate.scenarios.changes import extent
from lowgate.scenarios.schema import MAX_DECISION_PERIOD, Scenario
from lowgate.scenarios.sensors import Reading


class OnnxPilot(FilePilot):
    """A file that maps `state` to `command`, run by onnxruntime."""

    def __init__(self, path: Path) -> None:
        self._path, self._model = path, OnnxModel(path)
        # Only lowgate's own files are sure to use its names.
        own = self._model.metadata if self._model.producer == "lowgate" else {}
        self._conventions = Conventions.from_metadata(own, str(path))
        self._names = self._conventions.command_names(re.findall(r"\w+", own.get("command", "")))
        shapes, named = self._model.inputs, self._conventions.named
        if shapes.pop(named("state"), [])[1:] != [STATE_SIZE]:
            raise self._model.breach(f"it needs an input `state` of shape [batch, {STATE_SIZE}]")
        self._memory_size = (shapes.pop(named("memory"), None) or [0])[-1]
        self._sensors = (shapes.pop(named("sensors"), None) or [0])[-1]
        self._takes_site = shapes.pop(named("site"), None) is not None
        if shapes or not {self._memory_size, self._sensors} <= {*range(MAX_MEMORY_SIZE + 1)}:
            raise self._model.breach(
                "its only other inputs may be `memory`, `sensors` and `site`, of fixed sizes"
            )
        period = self._model.metadata.get("decision_period", "")
        if not period.isdecimal() or not 1 <= int(period) <= MAX_DECISION_PERIOD:
            raise self._model.breach(
                f"it needs metadata `decision_period`, 1 to {MAX_DECISION_PERIOD}"
            )
        memory, sensors = (np.zeros((1, n), np.float32) for n in (self._memory_size, self._sensors))
        command, _ = self._run(memory, np.zeros((1, 3), np.float32), UPRIGHT, sensors)
        self._signature = Signature(int(period), command.shape[1], self._memory_size)

    def validate_scenario(self, scenario: Scenario) -> None:
        super().validate_scenario(scenario)
        if self.navigates and scenario.lidar and not self._takes_site:
            raise InputError(
                f"{self._path}: holds a filter, and has no input `site` for this scenario's lidar; "
                "export it for this scenario"
            )
        if self.navigates and extent(scenario, "disturbances.sensor_noise")[1]:
            raise InputError(
                f"{self._path}: holds its own filter, so disturbances.sensor_noise cannot be added "
                "to its estimate; for that, and for `analyze`, name its run or its C file"
            )

    def decide(self, reading: Reading, memory: Any, noise: Any) -> tuple[Any, Any]:
        if self._takes_site:
            reading = reading.undo_divert()
        tables = self._conventions.write_reading(reading, self._sensors)
        site = self._conventions.write_site(reading)
        command, memory = self._run(np.asarray(memory).T, site, *tables)
        return np.array(self._conventions.read_command(self._names, [*command.T])), memory.T

    def _run(
        self, memory: np.ndarray, site: np.ndarray, state: np.ndarray, sensors: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        named = self._conventions.named
        feed = {named("state"): state} | ({named("sensors"): sensors} if self._sensors else {})
        if self._takes_site:
            feed[named("site")] = site
        if self._memory_size:
            feed[named("memory")] = memory
            command, next_memory = self._model.run([named("command"), named("next_memory")], feed)
        else:
            (command,), next_memory = self._model.run([named("command")], feed), memory
        if command.shape[:-1] != (len(state),) or next_memory.shape != memory.shape:
            raise self._model.breach(
                "`command` must be [batch, n], and `next_memory` like `memory`"
            )
        return command.astype(np.float32), next_memory.astype(np.float32)
