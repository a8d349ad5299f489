"""Each feature's wall time and peak memory, at its usual size and at ten times that.

A command is timed as a whole process with an empty compilation cache. A Python call is timed in a
process that has made one such call already, as in a notebook.
"""

import json
import statistics
import sys
import time
from pathlib import Path

from commands import measured, timed
from tables import row

MEMORY_GB = 2
SWEEP = "scenario: 3dof-v1\nrecipe: quick\nseeds: {}\nepisodes: 100\nset: {{steps: 2e5}}\n"


def calls(results, scale):
    """For each feature: its size, its command's arguments, and its function's."""
    run, out, flights = f"{results}/timed", Path(results), 10_000 * scale
    steps, starts, ticks = 2_500_000 * scale, 20 * scale, 250 * scale
    (sweep := out / f"sweep-{time.time_ns()}.yaml").write_text(SWEEP.format([*range(2 * scale)]))
    film = {"limits.ticks": ticks}

    def flown(name, scenario, episodes, output=None):
        written = ("-o", out / output) if output else ()
        options = {"episodes": episodes} | ({"output": out / output} if output else {})
        return f"{episodes:,}", (name, scenario, "--episodes", episodes, *written), options

    return {
        "train 6dof": (
            f"{steps:,}",
            (
                *("train", "6dof", "--recipe", "quick", "--set", f"steps={steps}", "--force"),
                *("--results-dir", results, "--run-id", "timed"),
            ),
            {"recipe": "quick", "overrides": {"steps": steps}, "force": True}
            | {"results_dir": results, "run_id": "timed"},
        ),
        "evaluate 6dof": flown("evaluate", "6dof", flights),
        "evaluate apollo": flown("evaluate", "apollo", flights),
        "evaluate gym:": flown("evaluate", "gym:LunarLanderContinuous-v3", 100 * scale),
        "analyze 6dof": flown("analyze", "6dof", flights),
        "report 6dof": flown("report", "6dof", flights, "report.html"),
        "bound 6dof": flown("bound", "6dof", starts),
        "replay apollo-high-gate": (
            f"{ticks // 50} s",
            ("replay", "apollo-high-gate", "--set", f"limits.ticks={ticks}", "-o", out / "a.mp4"),
            {"output": out / "a.mp4", "overrides": film},
        ),
        "sweep": (
            f"{2 * scale} trials",
            ("sweep", sweep, "--results-dir", results),
            {"results_dir": results},
        ),
        "export": (None, ("export", "apollo", "-o", out / "a.onnx"), {"output": out / "a.onnx"}),
        "plot": (None, ("plot", run), {}),
        "check": (None, ("check", "apollo"), {}),
    }


def call_in_python(results, feature):
    import lowgate

    seconds = []
    for scale in (1, 1, 10):
        size, (name, subject, *_), options = calls(results, scale)[feature]
        if size or scale == 1:
            began = time.perf_counter()
            getattr(lowgate, name)(subject, **options)
            seconds.append(time.perf_counter() - began)
    print(json.dumps(seconds[1:]))


def features(results):
    for feature, (sized, *_) in calls(results, 1).items():
        chosen = [calls(results, scale)[feature] for scale in ((1, 10) if sized else (1,))]
        _, seconds, memories = zip(*(timed(*arguments) for _, arguments, _ in chosen), strict=True)
        output, _, memory = measured([sys.executable, __file__, results, feature])
        cells = [
            f"`{feature}`",
            "; ".join(size or "" for size, *_ in chosen),
            "; ".join(f"{each:.1f}" for each in seconds),
            "; ".join(f"{each:.1f}" for each in json.loads(output.splitlines()[-1])),
            f"{max(*memories, memory):.2f}",
        ]
        yield row("features", *cells, met=max(*memories, memory) <= MEMORY_GB)


def start_up(results):
    """Each is the median of three, after one that fills the cache."""
    for command, most in (
        ("--help", 0.3),
        ("check apollo", 2),
        ("evaluate 6dof --episodes 1000", 3),
        ("evaluate apollo --episodes 1000", 3),
    ):
        seconds = statistics.median(
            [timed(*command.split(), cache=results)[1] for _ in range(4)][1:]
        )
        title = f"A second `lowgate {command}`"
        yield row("commands", title, f"{seconds:.1f} s", f"{most} s", met=seconds <= most)


if __name__ == "__main__":
    call_in_python(*sys.argv[1:])
