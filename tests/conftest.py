import gc
import os
import shutil
import sys
import tempfile

import pytest

# Tests and the processes they start compile the same few programs over and over.
CACHE = tempfile.TemporaryDirectory()
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", CACHE.name)
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.2"
os.environ["JAX_PLATFORMS"] = "cpu"  # `benchmarks/run.py gpu` checks a GPU
os.environ["JAX_NUM_CPU_DEVICES"] = "2"
os.environ["SDL_VIDEODRIVER"] = "dummy"  # no test opens a window on the user's screen


def pytest_configure():
    """XLA reads its options once, before the first test that computes anything."""
    from lowgate.__main__ import COLLECT_AFTER
    from lowgate.compilation import prepare_jax

    gc.set_threshold(COLLECT_AFTER)
    prepare_jax()


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """A tiny trained run. Tests that change it use `run_copy`."""
    from helpers import TINY

    import lowgate

    results = tmp_path_factory.mktemp("results")
    return lowgate.train(
        "3dof-v3", results_dir=results, run_id="tiny", overrides=TINY, episodes=10
    ).folder


@pytest.fixture
def run_copy(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / finished_run.name)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run a command in this process, in an empty folder: (status, stdout, stderr)."""
    from lowgate.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lowgate", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run
