"""The C file and the header of a pilot."""

import re
import zlib
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import jax
import jinja2
import numpy as np

from lowgate.arrays import Array
from lowgate.interop.c.experience import (
    MEASURES,
    Experience,
    experience_of,
    first_readings,
    measures,
)
from lowgate.interop.c.recorder import Recorder
from lowgate.interop.c.statements import Function, Names, initializer
from lowgate.interop.exported import Exported
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import STATE_SIZE, State
from lowgate.physics.hardware import count_hardware, drive, kept_size

SIGNATURE = "Written by lowgate"  # in every file, by which a later export knows its own
DECISIONS, TICKS, CYCLES = 16, 32, 8  # of the self-test
TOLERANCE = 1e-4  # of the self-test, as a share of 1 + the expected value's size


class Sources(NamedTuple):
    """The content of an export's two files."""

    code: bytes
    header: bytes


def to_c(exported: Exported, header_name: str) -> Sources:
    """The pilot, its allocation, its guard and its self-test."""
    pilot, nominal, conventions, _ = exported
    sizes, tables, experience = pilot.signature, Names(), experience_of(pilot, nominal)
    edges, ranges = experience.ranges()
    prefix = conventions.prefix or "lowgate"
    functions = {
        "decide": _decide(exported, tables),
        "allocate": _allocate(exported, tables),
        "measure": _measure(exported, tables),
    }
    if exported.navigator:
        functions["navigate"] = _navigate(exported, tables)
    decisions = _decision_vectors(exported, experience)
    commands = decisions[:, STATE_SIZE + sizes.memory_size :][:, : sizes.command_size]
    content = {
        **functions,
        "code": "".join(each.body for each in functions.values()),
        "p": prefix,
        "P": prefix.upper(),
        "sizes": sizes,
        "kept_size": kept_size(nominal.vehicle),
        "hardware": _hardware_names(exported),
        "commands": dict(zip(exported.command_names, exported.command_ranges, strict=True)),
        "measures": list(MEASURES),
        "edges": edges,
        "ranges": ranges,
        "decisions": decisions,
        "tables": [table for each in functions.values() for table in each.tables],
        "navigator": exported.navigator,
        "beams": exported.beams,
        "cycles": _filter_vectors(exported),
        "ticks": _tick_vectors(exported, commands),
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lowgate.interop.c"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"initializer": initializer, "inert": _inert}
    environment.globals |= exported._asdict() | {
        "header_name": header_name,
        "signature": f"{SIGNATURE} {version('lowgate')}",
        "tick": TICK,
        "tolerance": TOLERANCE,
        "whole": not pilot.proportional,
    }

    def render_sources(export_id: int) -> Sources:
        templates = map(environment.get_template, ("pilot.c", "pilot.h"))
        texts = (template.render(content, export_id=export_id) for template in templates)
        return Sources(*(text.encode("ascii") for text in texts))

    return render_sources(zlib.crc32(b"".join(render_sources(0))))


def _inert(text: object) -> str:
    """Users' text, which must stay inside its comment."""
    return re.sub(r"[^A-Za-z0-9 .,:=()+-]", "_", str(text))[:200]


def _decide(exported: Exported, tables: Names) -> Function:
    xp = Recorder()
    state = xp.argument("state", STATE_SIZE)
    memory = xp.argument("memory", exported.pilot.signature.memory_size)
    command, after = exported.recording(xp.asarray).decide([*state], memory)
    return Function(xp.graph, {"command": command.nodes, "next_memory": after.nodes}, tables)


def _navigate(exported: Exported, tables: Names) -> Function:
    xp, navigator = Recorder(unrolled=True), exported.navigator
    assert navigator
    measured = xp.argument("measured", STATE_SIZE)
    sensors = xp.argument("sensors", len(navigator.channels))
    memory = xp.argument("filter", navigator.memory_size)
    state, after = exported.navigate([*measured], [*sensors], memory)
    return Function(xp.graph, {"state": xp.stack(state).nodes, "next_filter": after.nodes}, tables)


def _allocate(exported: Exported, tables: Names) -> Function:
    xp, vehicle = Recorder(), exported.nominal.vehicle
    command = xp.argument("command", len(vehicle.channels))
    kept = xp.argument("allocation", kept_size(vehicle))
    settings, after = (xp.stack(rows).nodes for rows in _drive(exported, [*command], [*kept]))
    return Function(xp.graph, {"hardware": settings, "next_allocation": after}, tables)


def _measure(exported: Exported, tables: Names) -> Function:
    xp = Recorder()
    state = exported.conventions.read_state([*xp.argument("state", STATE_SIZE)])
    return Function(xp.graph, {"measured": xp.stack(measures(state)).nodes}, tables)


def _drive(
    exported: Exported, command: Sequence[Array], kept: Sequence[Array]
) -> tuple[list[Array], list[Array]]:
    """The rows of `_hardware_names`, and what is kept, for a command in the caller's axes."""
    vehicle, conventions = exported.nominal.vehicle, exported.conventions
    own = conventions.read_command(vehicle.command_names, command)
    (throttles, gimbal, jets, pairs), after = drive(vehicle, own, kept)
    return [*throttles, *conventions.stated(gimbal), *jets, *conventions.stated(pairs)], after


def _hardware_names(exported: Exported) -> dict[str, tuple[int, str]]:
    """For each kind of hardware that the vehicle has: how many, and what its settings mean."""
    other = "Y" if exported.conventions.axes == "z-up" else "Z"
    meanings = {
        "throttle": "each engine's, as a share of its full thrust",
        "gimbal": f"rad about body X and {other}: the rotation vector that turns the thrust",
        "jet": "each valve, 0 or 1, in the order of the scenario's nozzles",
        "couple": "-1, 0 or 1, about body X, Y and Z",
        "side_engine": f"-1, 0 or 1, along X and {other}",
    }
    counts = count_hardware(exported.nominal.vehicle)
    return {kind.upper(): (count, meanings[kind]) for kind, count in counts.items() if count}


def _decision_vectors(exported: Exported, experience: Experience) -> np.ndarray:
    """Rows of state, memory, command and next memory, by JAX. Near a tie, rounding would decide."""
    rng = np.random.default_rng(0)
    candidates = rng.integers(experience.states.shape[1], size=16 * DECISIONS)
    states, memory = (each[:, candidates] for each in experience)
    rows = np.array(exported.conventions.write_state(State.from_rows([*states])))
    decide: Any = jax.jit(
        lambda state, kept: jax.numpy.concatenate(exported.decide([*state], kept))
    )
    expected, steady = np.asarray(decide(rows, memory)), np.ones(rows.shape[1], bool)
    for _ in range(8):
        shaken = (np.float32(each * rng.normal(1, 1e-6, each.shape)) for each in (rows, memory))
        steady &= (abs(decide(*shaken) - expected) < TOLERANCE / 4 * (1 + abs(expected))).all(0)
    chosen = np.argsort(~steady, kind="stable")[:DECISIONS]
    return np.vstack([rows, memory, expected]).T[chosen]


def _filter_vectors(exported: Exported) -> np.ndarray | None:
    """Rows of a measured state, the sensors and the estimate, for a filter's first cycles."""
    if not (navigator := exported.navigator):
        return None
    memory, rows = np.zeros((navigator.memory_size, 1), np.float32), []
    for reading in first_readings(exported.pilot, exported.nominal, CYCLES):
        state, sensors = exported.conventions.write_reading(reading, len(navigator.channels))
        estimate, memory = exported.navigate([*state.T], [*sensors.T], memory)
        rows.append(np.concatenate([state[0], sensors[0], *estimate]))
    return np.array(rows, np.float32)


def _tick_vectors(exported: Exported, commands: np.ndarray) -> np.ndarray:
    """Rows of command and hardware for a flight's first ticks."""
    kept, rows = [*np.zeros((kept_size(exported.nominal.vehicle), 1), np.float32)], []
    for command in commands.repeat(TICKS // DECISIONS, axis=0):
        settings, kept = _drive(exported, [*command[:, None]], kept)
        rows.append(np.concatenate([command, *settings]))
    return np.array(rows, np.float32)
