"""The exported C: its agreement with JAX, its size on a Cortex-M4, its speed, and Basilisk.

It needs gcc, clang and arm-none-eabi-gcc. `basilisk` needs `BASILISK_PYTHON` to name the Python of
an environment with `bsk==2.12.1` and scipy.
"""

import ctypes
import json
import os
import re
import subprocess
import time
from pathlib import Path

import jax
import numpy as np
import onnxruntime
from commands import FRESH_SEED, score, verdict
from tables import landings, row

import lowgate
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.lanes import observe
from lowgate.pilots.compiled import CompiledPilot
from lowgate.subjects import lander_pilot, scenario_of

PILOTS = [
    ("apollo", None),
    ("mars", None),
    ("6dof", None),
    ("3dof-v3", None),
    ("apollo", "zem-zev"),
]
STATES, TOLERANCE = 100_000, 1e-5
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-O2"]
CORTEX = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
TIMER = """
#include "HEADER"
void repeat(int count, const float *states, float *memory, float *command) {
    for (int n = 0; n < count; n++) lowgate_step(states + 14 * n, memory, command);
}
"""


def run(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def title(scenario, law):
    return f"`{scenario}`", f"`{law}`" if law else "Learnt"


def exported(results, scenario, law, suffix):
    path = Path(results, f"{scenario}-{law or 'learnt'}{suffix}")
    return path if path.exists() else lowgate.export(scenario, path, law)


def real_readings(scenario, pilot):
    """`STATES` readings from a campaign's flights, each with the pilot's memory."""
    campaign, parts = Campaign(scenario_of(scenario), pilot, FRESH_SEED, devices=()), []
    for segment in campaign.segments(campaign.starts(range(20_000))):
        lanes = segment.lanes
        found = jax.device_get((observe(campaign.loop, lanes.loop)[1], lanes.memory))
        flying = np.flatnonzero(lanes.loop.flight.flying)
        parts.append(jax.tree.map(lambda rows, flying=flying: rows[..., flying], found))
        if sum(len(reading.seconds) for reading, _ in parts) >= STATES:
            break
    return jax.tree.map(lambda *rows: np.hstack(rows)[..., :STATES], *parts)


def c_agreement(results):
    for scenario, law in PILOTS:
        pilot = lander_pilot(law or scenario, scenario)
        path = exported(results, scenario, law, ".c")
        reading, memory = real_readings(scenario, pilot)
        expected = jax.jit(type(pilot).decide)(pilot, reading, memory, None)[0]
        compiled = CompiledPilot(path)
        memory = np.pad(memory, ((0, compiled.signature.memory_size - len(memory)), (0, 0)))
        errors = abs(compiled.decide(reading, memory, None)[0] - expected).max(0)
        over = int((errors > TOLERANCE).sum())
        allowed = 0 if pilot.proportional else STATES // 10_000  # ties
        yield row(
            "c",
            *title(scenario, law),
            f"{errors.max():.1e}" if pilot.proportional else f"In {over} of the commands",
            *[...] * 4,
            keys=2,
            met=over <= allowed,
        )
        native, built = (
            score("evaluate", scenario, 5000, "--pilot", p) for p in (law or scenario, path)
        )
        low, high = native["success_interval"]
        fuel = f"{built['fuel_used_mean']:.2f} against {native['fuel_used_mean']:.2f} kg"
        text = f"  lands {landings(built)}% against {landings(native)}%, on {fuel}"
        yield verdict(text, low <= built["success_rate"] <= high)


def c_targets(results):
    for scenario, law in [*PILOTS, ("apollo-nav", None)]:  # which has a Kalman filter too
        path, program = exported(results, scenario, law, ".c"), Path(results, "self-test")
        checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        for compiler in ("gcc", "clang"):
            run(compiler, *STRICT, *checks, "-DLOWGATE_SELF_TEST_MAIN", path, "-lm", "-o", program)
            run(program)
        arm = ["arm-none-eabi-gcc", *STRICT, *CORTEX, "-DLOWGATE_SELF_TEST_MAIN"]
        run(*arm, "-fstack-usage", "-c", path, "-o", built := program.with_suffix(".o"))
        run(*arm, "--specs=nano.specs", "--specs=nosys.specs", built, "-lm", "-o", program)
        flash = sum(map(int, run("arm-none-eabi-size", program).split()[6:8]))
        # Every function at once is more than any chain of calls.
        stack = sum(map(int, re.findall(r"\t(\d+)\t", built.with_suffix(".su").read_text())))
        sizes, met = (f"{size / 1000:.1f}" for size in (flash, stack)), flash < 64e3 and stack < 4e3
        yield row("c", *title(scenario, law), ..., *sizes, ..., ..., keys=2, met=met)


def c_speed(results):
    """One decision at a time. onnxruntime's call from Python is measured, and taken off."""
    for scenario, law in PILOTS:
        pilot = lander_pilot(law or scenario, scenario)
        path = exported(results, scenario, law, ".c")
        reading, _ = real_readings(scenario, pilot)
        states = np.stack(reading.estimate.rows(), axis=1)[:: STATES // 5000].copy()
        timer, library = Path(results, "timer.c"), path.with_suffix(".so")
        timer.write_text(TIMER.replace("HEADER", path.with_suffix(".h").name))
        run("gcc", "-O2", "-shared", "-fPIC", timer, path, "-lm", "-o", library)
        arrays = [states, np.zeros(200, "f4"), np.zeros(9, "f4")]
        repeat, pointers = ctypes.CDLL(library).repeat, [each.ctypes for each in arrays]
        ours = least_seconds(lambda: repeat(len(states), *pointers)) / len(states)  # noqa: B023
        session = onnx_session(exported(results, scenario, law, ".onnx").read_bytes())
        theirs = onnx_seconds(session, states) - onnx_seconds(onnx_session(identity()), states)
        cells = *title(scenario, law), ..., ..., ..., f"{ours * 1e6:.2f}", f"{theirs * 1e6:.0f}"
        yield row("c", *cells, keys=2, met=ours < 5e-6 and ours <= theirs / 3)


def least_seconds(work):
    times = []
    for _ in range(5):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def onnx_session(content):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options)


def onnx_seconds(session, states):
    memory = {node.name: np.zeros((1, node.shape[1]), "f4") for node in session.get_inputs()[1:]}
    feeds = [{"state": state[None]} | memory for state in states[:500]]
    return least_seconds(lambda: [session.run(None, feed) for feed in feeds]) / len(feeds)


def identity():
    from onnx import parser

    header = '<ir_version: 8, opset_import: ["": 13]>'
    graph = "g (float[1, 14] state) => (float[1, 14] same) { same = Identity(state) }"
    return parser.parse_model(header + graph).SerializeToString()


def basilisk(results):
    path = lowgate.export("apollo", Path(results, "z-up.c"), axes="z-up", rates="body")
    run("cc", "-O2", "-shared", "-fPIC", path, "-lm", "-o", library := path.with_suffix(".so"))
    example = Path(__file__).parents[1] / "examples" / "basilisk_apollo.py"
    found = json.loads(run(os.environ["BASILISK_PYTHON"], example, library.resolve(), 300))
    own = score("evaluate", "apollo", 10_000)["fuel_used_mean"]
    close = abs(found["fuel_used_mean"] / own - 1) <= 0.02
    landed, fuel = found["outcomes"]["landed"], f"{found['fuel_used_mean']:.1f}"
    yield row("basilisk", "`apollo`", landed, fuel, f"{own:.1f}", met=landed >= 297 and close)
