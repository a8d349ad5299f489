"""A C file that meets the export contract, flown with all the flight software that it holds.

This runs the file's code, so only a user's own `--pilot FILE.c` may lead here.
"""

import logging
import re
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.errors import InputError
from lowgate.physics.hardware import HARDWARE_KINDS, Hardware, count_hardware
from lowgate.pilots.c_library import CLibrary
from lowgate.pilots.conventions import Conventions
from lowgate.pilots.file import FilePilot
from lowgate.pilots.pilot import MAX_MEMORY_SIZE, Signature, checked_period
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading, scale_estimate

MAX_COMMAND_SIZE = 64
MAX_HARDWARE_COUNT = 256  # of each kind


class CompiledPilot(FilePilot):
    """`path` and the header beside it. Its memory is the step's, the filter's, the allocation's."""

    def __init__(self, path: Path) -> None:
        self._path = path
        header_path = path.with_suffix(".h")
        header = header_path.read_text(errors="replace")
        if not (step := re.search(r"^int +(\w+)_step *\(", header, re.MULTILINE)):
            raise self._create_error("its header declares no `int lowgate_step(...)`")
        pattern = rf'^#define +{step[1].upper()}_(\w+) +"?([\w,-]+)'
        self._macros = {k.lower(): v for k, v in re.findall(pattern, header, re.MULTILINE)}
        period = checked_period(self._read_size("decision_period", 10**6))
        command_size = self._read_size("command_size", MAX_COMMAND_SIZE)
        step_size = self._read_size("memory_size", MAX_MEMORY_SIZE)
        self._conventions = Conventions.from_metadata(self._macros, str(header_path))
        self._names = self._conventions.command_names(
            re.findall(r"\w+", self._macros.get("command_names", ""))
        )

        logging.getLogger("lowgate").warning("%s: compiling this file, and running its code", path)
        # A renamed source includes its former header, and must match the one that was read.
        options = ["-include", str(header_path.resolve())] if "export_id" in self._macros else []
        self._library = CLibrary(path, step[1], options)
        # A part that the header announces must be there, or the simulator would stand in for it.
        announced = {"navigate": "sensors_size", "allocate": "allocation_size"}
        for name in ("step", *(n for n, macro in announced.items() if macro in self._macros)):
            if not self._library.get_function(name):
                raise self._create_error(f"it does not define {step[1]}_{name}, as its header says")
        self._takes_site = bool(self._library.get_function("divert"))
        self._sensors = filter_size = allocation_size = 0
        if self._library.get_function("navigate"):
            self._sensors = self._read_size("sensors_size", MAX_COMMAND_SIZE)
            filter_size = self._read_size("filter_size", MAX_MEMORY_SIZE)
        self._hardware_counts: dict[str, int] = {}
        if self._library.get_function("allocate"):
            allocation_size = self._read_size("allocation_size", MAX_MEMORY_SIZE)
            self._hardware_counts = self._read_hardware_counts()
        self._memory_splits = [step_size, step_size + filter_size]
        self._signature = Signature(period, command_size, step_size + filter_size + allocation_size)

        if (self_test := self._library.get_function("self_test")) and (failures := self_test()):
            raise InputError(
                f"{path}: fails {failures} checks of its own self-test, so it is not flown; "
                "export it again, and check CC and CFLAGS"
            )

    def _read_size(self, name: str, maximum: int, default: str = "") -> int:
        if not (value := self._macros.get(name, default)).isdecimal() or int(value) > maximum:
            raise self._create_error(
                f"its header must define LOWGATE_{name.upper()}, up to {maximum}"
            )
        return int(value)

    def _read_hardware_counts(self) -> dict[str, int]:
        counts = {k: self._read_size(f"{k}_count", MAX_HARDWARE_COUNT, "0") for k in HARDWARE_KINDS}
        if self._read_size("hardware_size", len(counts) * MAX_HARDWARE_COUNT) != sum(
            counts.values()
        ):
            raise self._create_error("in its header, LOWGATE_HARDWARE_SIZE is not the counts' sum")
        return counts

    def _create_error(self, problem: str) -> InputError:
        return InputError(f"{self._path}: not a pilot: {problem}; `lowgate export` writes one")

    @property
    def allocates(self) -> bool:
        return bool(self._hardware_counts)

    def validate_scenario(self, scenario: Scenario) -> None:
        super().validate_scenario(scenario)
        problems = []
        if scenario.navigation and not self.navigates:
            problems.append("holds no navigation filter, and this scenario has `navigation`")
        if scenario.lidar and not self._takes_site:
            problems.append("has no input for the site that this scenario's `lidar` chooses")
        for kind, expected in count_hardware(scenario.vehicle).items():
            if (count := self._hardware_counts.get(kind, expected)) != expected:
                problems.append(f"gives {count} {kind} settings, and this vehicle takes {expected}")
        if problems:
            raise InputError(
                f"{self._path}: {problems[0]}; export it for this scenario, with "
                "`lowgate export SCENARIO --pilot PILOT`"
            )

    def decide(self, reading: Reading, memory: Any, noise: Any) -> tuple[Any, Any]:
        """A state that the file refuses gets a command of NaN, which ends its flight."""
        conventions, call_rows = self._conventions, self._library.call_rows
        if self._takes_site:
            reading = reading.undo_divert()
        states, *sensors = conventions.write_reading(reading, self._sensors)
        step_memory, filter_memory, allocation = np.split(np.asarray(memory), self._memory_splits)
        step_memory, filter_memory = _to_table(step_memory), _to_table(filter_memory)
        failed = np.zeros(len(states), bool)
        if self.navigates:
            failed |= call_rows("navigate", states, *sensors, filter_memory, states)
            if reading.estimate_gains:
                estimate = scale_estimate(
                    conventions.read_state([*states.T]), reading.estimate_gains
                )
                states = _to_table(conventions.write_state(estimate))
        if self._takes_site:
            failed |= call_rows("divert", conventions.write_site(reading), states, states)
        commands = np.zeros((len(states), self._signature.command_size), np.float32)
        commands[failed | call_rows("step", states, step_memory, commands)] = np.nan
        command = np.array(conventions.read_command(self._names, [*commands.T]))
        return command, np.vstack([step_memory.T, filter_memory.T, allocation])

    def allocate(self, commands: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Run the file's allocation on `commands` [ticks, channels, batch], in lowgate's axes.

        Returns the settings [ticks × settings, batch], NaN where it fails, and the next memory.
        """
        conventions, counts = self._conventions, self._hardware_counts
        first_row = self._memory_splits[-1]
        allocation, rows = _to_table(memory[first_row:]), []
        for command in commands:
            # A setting that the file does not write stays NaN, and so is refused.
            table = np.full((len(allocation), sum(counts.values())), np.nan, np.float32)
            stated = _to_table(conventions.write_command(self._names, [*command]))
            table[self._library.call_rows("allocate", stated, allocation, table)] = np.nan
            throttles, gimbal, jets, pairs = Hardware.from_rows(counts, [*table.T])
            rows += [*throttles, *conventions.read_components(gimbal)]
            rows += [*jets, *conventions.read_components(pairs)]
        return np.array(rows), np.vstack([memory[:first_row], allocation.T])


def _to_table(rows: Any) -> np.ndarray:
    """Return a copy of `rows` [width, batch] as the table [batch, width] that C takes."""
    return np.array(np.transpose(rows), np.float32, order="C")
