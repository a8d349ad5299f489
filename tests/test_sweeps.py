import contextlib
import csv
import json
import secrets
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from helpers import TINY, run_command
from matplotlib.image import imread

import lowgate
from lowgate import InputError
from lowgate.cluster import run_with_versions
from lowgate.sweeps.plan import read_trials
from lowgate.versions import get_versions


def write_sweep(folder, **content):
    settings = {"scenario": "3dof-v3", "set": TINY, "episodes": 10}
    (folder / "study.yaml").write_text(json.dumps(settings | content))
    return folder / "study.yaml"


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_arms_cross_the_grid_and_the_seeds(tmp_path):
    arms = {"Plain": None, "Heavy": {"vehicle": {"dry_mass": 7100}, "strategies.fso": {}}}
    trials = read_trials(
        write_sweep(tmp_path, arms=arms, grid={"ppo.clip": [0.1, [0.3, 0.1]]}, seeds=[3, 4]),
        tmp_path,
    )
    assert len({trial.run_id for trial in trials}) == 8
    last = trials[-1].manifest
    assert trials[-1].setting == "Heavy, ppo.clip=[0.3, 0.1]"
    assert (last.scenario.vehicle.dry_mass, last.recipe.ppo.clip, last.seed) == (
        7100,
        (0.3, 0.1),
        4,
    )
    assert last.recipe.strategies.fso.period == 2


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ({"grid": {"ppo.clp": [1]}}, "did you mean 'clip'"),
        ({"grid": {"steps": 5}}, "grid.steps"),
        ({"grid": {f"k{n}": [1, 2] for n in range(40)}}, "limit"),
        ({"seed": [1]}, "did you mean 'seeds'"),
    ],
)
def test_a_bad_sweep_stops_before_any_trial(tmp_path, content, complaint):
    with pytest.raises(InputError, match=rf"study\.yaml.*{complaint}"):
        lowgate.sweep(write_sweep(tmp_path, **content), results_dir=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("sweeps/*.yaml")), ids=lambda p: p.stem
)
def test_shipped_sweeps_are_valid(path, tmp_path):
    assert len(read_trials(path, tmp_path)) > 1


@pytest.mark.slow
def test_a_sweep_survives_a_failed_trial_and_resumes(cli, tmp_path, finished_run):
    arms = {"=SUM(1) $x^$": None, "wild": {"ppo.learning_rate": 1e9}}
    status, output, _ = cli("sweep", write_sweep(tmp_path, arms=arms))
    folder = tmp_path / "results" / "sweep-study"
    good, bad = read_csv(folder / "trials.csv")
    assert (status, "failed" in output, "diverged" in bad["error"]) == (1, True, True)
    assert (good["arm"], good["decisions"]) == ("'=SUM(1) $x^$", "4096")
    policy = folder / good["run"] / "policy.safetensors"
    assert policy.read_bytes() == (finished_run / policy.name).read_bytes()

    written, ended = policy.stat().st_mtime_ns, []
    file = write_sweep(tmp_path, arms={"=SUM(1) $x^$": None}, seeds=[0, 1])
    result = lowgate.sweep(file, on_trial=lambda row, *_: ended.append(row["seed"]))
    assert (ended, result.failures, policy.stat().st_mtime_ns) == ([1], [], written)
    assert len(read_csv(folder / "curves.csv")) == 2 * 16
    assert imread(folder / "sweep.png").std() > 0.05


@pytest.fixture
def ray_head(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--head --block --node-ip-address 127.0.0.1 --port {port} --num-cpus 2 --num-gpus 1"
    quiet = "--include-dashboard false --disable-usage-stats --object-store-memory 100000000"
    command = [Path(sys.executable).with_name("ray"), "start", *options.split(), *quiet.split()]
    # Without this file, Ray asks cloud metadata servers where it runs, usage statistics or not.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps all of Ray on loopback
        patch.setenv("HOME", str(tmp_path))
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("PYTHONUNBUFFERED", "1")
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as head:
            try:
                assert any("Ray runtime started" in line for line in head.stdout)
                yield head, f"127.0.0.1:{port}"
            finally:
                for process in [*head.children(recursive=True), head]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()


def run_and_kill_a_worker(head, task, *arguments, cwd):
    killed, done = [], threading.Event()

    def kill_a_busy_worker():
        while not killed and not done.is_set():
            for process in head.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if not killed and task in " ".join(process.cmdline()):
                        process.kill()
                        killed.append(process)
            time.sleep(0.05)

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    result = run_command(*arguments, cwd=cwd, timeout=400)
    done.set()
    assert (result.returncode, len(killed)) == (0, 1), result.stderr
    return result.stdout


@pytest.mark.slow
def test_a_campaign_and_a_sweep_on_ray_outlive_a_killed_worker(ray_head, tmp_path, finished_run):
    head, on_ray = ray_head[0], ("--address", ray_head[1])
    flights = ("evaluate", "6dof", "--episodes", 5000, "--records", "there.csv", "--json")
    there = run_and_kill_a_worker(head, "fly_elsewhere", *flights, *on_ray, cwd=tmp_path)
    here = lowgate.evaluate("6dof", episodes=5000, records=tmp_path / "here.csv")
    assert there.strip() == json.dumps(here.to_data())
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()

    file = write_sweep(tmp_path, seeds=[0, 1])
    run_and_kill_a_worker(head, "run_trial_elsewhere", "sweep", file, *on_ray, cwd=tmp_path)
    first, second = read_csv(tmp_path / "results/sweep-study/trials.csv")
    policy = tmp_path / "results/sweep-study" / first["run"] / "policy.safetensors"
    assert policy.read_bytes() == (finished_run / policy.name).read_bytes()
    assert second["status"] == "finished"


def test_node_with_other_versions_is_refused():
    assert run_with_versions(get_versions(), abs, -1) == 1
    with pytest.raises(lowgate.InputError, match=r"a node has jax .* this machine 0\.1;"):
        run_with_versions(get_versions() | {"jax": "0.1"}, abs, -1)


@pytest.mark.slow
def test_cluster_with_other_ray_version_gives_status_2(ray_head, tmp_path):
    program = "import ray, lowgate.__main__ as main; ray.__version__ = '2.0.0'; main.run()"
    arguments = "verify", "3dof-v2", "--set", "requirements.success_rate=0.9"
    command = [sys.executable, "-c", program, *arguments, "--address", ray_head[1]]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
    assert "Ray: 2.0.0" in result.stderr


def test_any_run_can_be_plotted(finished_run, tmp_path):
    paths = lowgate.plot(finished_run, tmp_path)
    assert [path.name for path in paths] == ["learning.png", "trajectories.png", "fuel.png"]
    assert all(imread(path).std() > 0.05 for path in paths)
