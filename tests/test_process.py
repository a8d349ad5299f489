"""lowgate as a process: it loses no file, never hangs, and leaves its caller's JAX alone."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import TINY, command_line, run_command

import lowgate
from lowgate import InputError
from lowgate.cli import bars
from lowgate.devices import in_threads, stop_if_cancelled
from lowgate.scenarios.loading import CATALOG


def python(code, **environment):
    own = {key: value for key, value in os.environ.items() if "CACHE" not in key}
    options = {"env": own | environment, "text": True, "timeout": 200}
    return subprocess.check_output([sys.executable, "-c", code], **options)


def test_no_output_replaces_a_runs_own_file_or_an_input(cli, run_copy, tmp_path):
    (tmp_path / "link.csv").symlink_to(run_copy / "metrics.csv")
    (tmp_path / "mine.json").write_bytes((CATALOG / "3dof-v3.yaml").read_bytes())
    (tmp_path / "mine.csv").write_bytes((CATALOG / "3dof-v3.yaml").read_bytes())
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for command in (
        ["evaluate", run_copy, "--records", run_copy / "metrics.csv"],
        ["replay", "3dof-v3", "-o", "link.csv"],
        ["schema", "-o", run_copy / "run.json"],
        ["schema", "-o", "mine.json"],
        ["evaluate", "mine.csv", "--pilot", "3dof-v3", "--records", "./mine.csv"],
        ["train", run_copy / "scenario.yaml", "--results-dir", ".", "--run-id", "tiny", "--force"],
    ):
        status, _, message = cli(*command)
        assert (status, "choose another" in message) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert cli("evaluate", run_copy, "--episodes", 1, "--records", run_copy / "mine.csv")[0] == 0


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link.json").symlink_to(tmp_path / "real.json")
    lowgate.schema(tmp_path / "link.json")
    assert (tmp_path / "link.json").is_symlink()
    assert "properties" in json.loads((tmp_path / "real.json").read_text())


def test_a_run_resumes_without_its_files(tmp_path):
    scenario, recipe = tmp_path / "mine.yaml", tmp_path / "mine-recipe.yaml"
    scenario.write_text("extends: 3dof-v3")
    recipe.write_text("extends: default")
    options = {"results_dir": tmp_path, "overrides": TINY, "episodes": 1}
    first = lowgate.train(scenario, recipe, **options)
    scenario.write_text("extends: 3dof-v3\ngravity: 1.5")
    with pytest.raises(InputError, match="gravity"):
        lowgate.train(scenario, recipe, resume=True, **options)
    scenario.unlink()
    recipe.unlink()
    assert lowgate.train(scenario, recipe, resume=True, **options) == first


def test_a_name_that_is_also_a_run_is_ambiguous(cli, run_copy, tmp_path):
    run_copy.rename(tmp_path / "3dof-v3")
    status, _, message = cli("evaluate", "3dof-v3")
    assert (status, "./3dof-v3" in message) == (2, True)
    assert cli("evaluate", "./3dof-v3", "--episodes", 1)[0] == 0


def test_ctrl_c_ends_a_call_that_python_cannot_interrupt(tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import pathlib, time\n"
        "from lowgate.files.atomic import replacing\n"
        "with replacing(pathlib.Path('out.csv')) as partial:\n"
        "    partial.touch()\n"
        "    while True:\n"
        "        try: print('ready', flush=True); time.sleep(999)\n"
        "        except KeyboardInterrupt: pass\n"
    )
    command = command_line("--models", "stuck.py", "check", "6dof")
    # A shell has its background jobs ignore Ctrl-C, and children inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, before)
    with process:
        try:
            assert process.stderr.readline() == "ready\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert [path.name for path in tmp_path.iterdir()] == ["stuck.py"]


def test_an_interruption_cancels_the_other_threads():
    def work(number):
        if not number:
            raise KeyboardInterrupt
        for _ in range(6000):
            stop_if_cancelled()
            time.sleep(0.01)
        finished.append(number)

    finished = []
    with pytest.raises(KeyboardInterrupt):
        in_threads(work, range(3), 2)
    assert finished == []


def test_the_async_vector_environment_equals_the_sync_one():
    code = """
import gymnasium, lowgate, numpy as np, warnings
warnings.simplefilter("ignore")
def flown(mode):
    envs = gymnasium.make_vec("lowgate/Lander3DofV2-v0", 2, vectorization_mode=mode)
    envs.reset(seed=1)
    observations = envs.step(np.ones((2, 3), int))[0]
    envs.close()
    return observations
first, second = map(flown, ("sync", "async"))
print((first == second).all())
"""
    assert python(code, JAX_ENABLE_COMPILATION_CACHE="false") == "True\n"


def test_the_callers_jax_settings_and_programs_stay_its_own(tmp_path):
    code = f"""
import pathlib, jax, lowgate
lowgate.evaluate("3dof-v1", episodes=1)
jax.jit(lambda x: x + 1).lower(1.0).compile()
names = [path.name for path in pathlib.Path({str(tmp_path)!r}).rglob("jit_*")]
print(any("_fly" in name for name in names), any("lambda" in name for name in names))
print(*(jax.config.values["jax_" + name] for name in (
    "cpu_enable_async_dispatch", "persistent_cache_min_compile_time_secs", "compilation_cache_dir"
)))
"""
    chosen = {
        "JAX_CPU_ENABLE_ASYNC_DISPATCH": "true",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    output = python(code, XDG_CACHE_HOME=str(tmp_path), HOME=str(tmp_path), **chosen)
    assert output.split() == ["True", "False", "True", "0.0", "None"]


def test_an_ascii_terminal_gets_no_traceback():
    result = run_command("check", "6dof", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, "Control authority" in result.stdout) == (0, True)


def test_a_terminal_shows_the_flights_so_far(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    shown, deadline = "", time.monotonic() + 30
    with bars.working():
        lowgate.evaluate("3dof-v1", episodes=1234)
        while "1,234 flights" not in shown and time.monotonic() < deadline:
            time.sleep(0.05)
            shown += capsys.readouterr().err
    assert "1,234 flights" in shown


@pytest.mark.parametrize("display", [bars.working, bars.training_bar])
def test_a_log_gets_a_sign_of_life_before_any_result(display, monkeypatch, capsys):
    monkeypatch.setattr(bars, "FIRST_WAIT", 0.01)
    shown, deadline = "", time.monotonic() + 30
    with display():
        while not shown and time.monotonic() < deadline:
            shown = capsys.readouterr().err
    assert shown.startswith("Working; ")
