"""Run folders: repeatability, resuming, and everything that may go wrong around them."""

import errno
import json
import os
import signal
import subprocess
import time

import pytest
from helpers import TINY, command_line, set_flags
from tensorboard.compat.proto.event_pb2 import Event

import lowgate
from lowgate import InputError
from lowgate.scenarios.loading import load_scenario
from lowgate.training import loop
from lowgate.training.history import read_metrics
from lowgate.training.run import Run
from lowgate.versions import get_versions

STAGED = TINY | {"stages": [{"share": 3}, {"ppo": {"envs": 8}, "rewards": {"landing": 1}}]}


def train(folder, overrides=TINY, **options):
    where = {"results_dir": folder.parent, "run_id": folder.name}
    return lowgate.train("3dof-v3", overrides=overrides, episodes=10, **where, **options)


def policy_bytes(folder):
    return Run(folder).policy_path.read_bytes()


def timeless_metrics(folder):
    return [row | {"seconds": 0} for row in read_metrics(Run(folder))]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if "lock" not in path.name}


def interrupt_at(step):
    return lambda progress: progress.step == step and signal.raise_signal(signal.SIGINT)


def test_the_seed_decides_the_policy(finished_run, tmp_path):
    assert policy_bytes(train(tmp_path / "same").folder) == policy_bytes(finished_run)
    assert policy_bytes(train(tmp_path / "other", seed=1).folder) != policy_bytes(finished_run)


def test_a_runs_own_files_repeat_it(finished_run, tmp_path):
    files = (finished_run / "scenario.yaml", finished_run / "recipe.yaml")
    again = lowgate.train(*files, results_dir=tmp_path, episodes=10)
    assert policy_bytes(again.folder) == policy_bytes(finished_run)


def test_resuming_within_and_between_stages_changes_nothing(tmp_path):
    whole, broken = train(tmp_path / "whole", STAGED).folder, tmp_path / "broken"
    for step in (1024, 3072, 3456):
        with pytest.raises(KeyboardInterrupt):
            train(broken, STAGED, resume=broken.exists(), on_progress=interrupt_at(step))
        assert timeless_metrics(broken)[-1]["step"] == step
    train(broken, {}, resume=True)
    assert policy_bytes(broken) == policy_bytes(whole)
    assert timeless_metrics(broken) == timeless_metrics(whole)
    assert [row["stage"] for row in timeless_metrics(whole)] == [0] * 12 + [1] * 8


@pytest.mark.slow
def test_a_killed_trainer_frees_its_run_and_resumes(tmp_path):
    longer = TINY | {"steps": 400_000}
    killed = tmp_path / "killed"
    arguments = ["train", "3dof-v3", "--results-dir", tmp_path, "--run-id", "killed"]
    with subprocess.Popen(command_line(*arguments, *set_flags(longer))) as trainer:
        while trainer.poll() is None and not list(killed.glob("snapshot-*")):
            time.sleep(0.01)
        trainer.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(InputError, match="another process"):
                train(killed, longer, force=True)
        finally:
            trainer.kill()
    assert lowgate.evaluate(killed, episodes=10).episodes == 10
    train(killed, longer, resume=True)
    assert policy_bytes(killed) == policy_bytes(train(tmp_path / "whole", longer).folder)


@pytest.mark.parametrize("writes_left", [1, 3, 4, 12, 13])
def test_a_full_disk_loses_nothing(writes_left, finished_run, tmp_path, monkeypatch):
    allowance, sync = iter(range(writes_left)), os.fsync

    def sync_until_full(descriptor):
        if next(allowance, None) is None:
            os.ftruncate(descriptor, 5)
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync_until_full)
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        with pytest.raises(OSError, match="No space"):
            train(tmp_path / "run")
    assert policy_bytes(train(tmp_path / "run", resume=True).folder) == policy_bytes(finished_run)
    assert contents(tmp_path / "run").keys() >= {"recipe.yaml", "scenario.yaml"}
    assert not list((tmp_path / "run").glob("*.partial"))


def test_divergence_keeps_the_last_good_policy(tmp_path):
    with pytest.raises(lowgate.DivergenceError, match="learning_rate"):
        train(tmp_path / "run", TINY | {"ppo.learning_rate": [1e-3, 1e-3, 1e9, 1e9]})
    assert 1024 <= timeless_metrics(tmp_path / "run")[-1]["step"] < 4096
    assert abs(Run(tmp_path / "run").policy().actor[0].weight).max() < 10


def test_a_run_is_replaced_only_by_force_and_keeps_foreign_files(run_copy):
    (run_copy / "notes.txt").write_text("mine")
    before = contents(run_copy)
    with pytest.raises(InputError, match="--force"):
        train(run_copy)
    with pytest.raises(InputError, match="steps"):
        train(run_copy, {"steps": -1}, force=True)
    with pytest.raises(InputError, match="--initialize-from"):
        train(run_copy, initialize_from=run_copy, force=True)
    assert contents(run_copy) == before
    train(run_copy, force=True, seed=1)
    assert policy_bytes(run_copy) != before["policy.safetensors"]
    assert (run_copy / "notes.txt").read_text() == "mine"


def test_force_leaves_a_folder_that_is_no_run_alone(tmp_path):
    (tmp_path / "run.json").write_text("{}")
    (tmp_path / "metrics.csv").write_text("mine")
    with pytest.raises(InputError, match="not a lowgate run"):
        train(tmp_path, force=True)
    assert contents(tmp_path) == {"run.json": b"{}", "metrics.csv": b"mine"}


@pytest.mark.parametrize(
    ("change", "key"), [({"seed": 4}, "seed"), ({"overrides": {"steps": 9999}}, "steps")]
)
def test_resume_refuses_other_settings(run_copy, change, key):
    with pytest.raises(InputError, match=f"{key} = "):
        train(run_copy, resume=True, **change)


def resume_run(run_directory, scenario="3dof-v3", **options):
    location = {"results_dir": run_directory.parent, "run_id": run_directory.name}
    lowgate.train(scenario, resume=True, episodes=10, **location, **options)
    return Run(run_directory).manifest()


@pytest.mark.parametrize("format_version", [None, 2])
def test_resume_stores_edited_requirements(run_copy, tmp_path, caplog, format_version):
    data = json.loads((run_copy / "run.json").read_text()) | {"scenario_name": "lander.yaml"}
    data["format_version"] = format_version or data["format_version"]
    (run_copy / "run.json").write_text(json.dumps(data))
    source = tmp_path / "lander.yaml"
    source.write_text("extends: 3dof-v3\nrequirements: {success_rate: 0.9}")
    manifest = resume_run(run_copy, source)
    assert manifest.scenario.requirements.success_rate == 0.9
    assert manifest.format_version == data["format_version"]
    assert load_scenario(run_copy / "scenario.yaml") == manifest.scenario
    assert [record.message.partition(": ")[2][:29] for record in caplog.records] == [
        "the requirements have changed"
    ]
    source.write_text("extends: 3dof-v3")
    assert resume_run(run_copy, source).scenario.requirements is None


def test_resume_keeps_requirements_from_an_earlier_set(run_copy):
    resume_run(run_copy, overrides={"requirements.success_rate": 0.8})
    assert resume_run(run_copy).scenario.requirements.success_rate == 0.8


def test_resume_names_the_settings_that_it_does_not_apply(run_copy, caplog):
    recipe = run_copy / "recipe.yaml"
    recipe.write_text(recipe.read_text().replace("steps: 4096", "steps: 8192"))
    resume_run(run_copy, overrides={"recipes": None}, behavior="Lander")
    for expected in ("steps = 8192", "recipes = None", "--behavior"):
        assert expected in caplog.text


@pytest.mark.parametrize(
    ("versions", "expected_warning"),
    [(None, "may not repeat"), (get_versions() | {"jax": "0.1.0"}, "jax 0.1.0")],
    ids=["absent", "other"],
)
def test_resume_warns_about_versions_and_keeps_them(run_copy, caplog, versions, expected_warning):
    assert (resume_run(run_copy).versions, caplog.text) == (get_versions(), "")
    data = json.loads((run_copy / "run.json").read_text())
    del data["versions"]
    (run_copy / "run.json").write_text(
        json.dumps(data | ({"versions": versions} if versions else {}))
    )
    assert resume_run(run_copy).versions == versions
    assert expected_warning in caplog.text


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-9] + b"\7" * 9, None]
)
def test_a_damaged_checkpoint_is_named_and_the_policy_kept(run_copy, finished_run, damage):
    path = Run(run_copy).checkpoint_path
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(InputError, match=r"checkpoint\.safetensors"):
        train(run_copy, resume=True)
    assert policy_bytes(run_copy) == policy_bytes(finished_run)


def test_a_later_format_asks_for_an_upgrade(run_copy):
    manifest = json.loads((run_copy / "run.json").read_text())
    (run_copy / "run.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(InputError, match="upgrade"):
        lowgate.evaluate(run_copy)


def test_initialize_from_carries_the_networks_over(finished_run, tmp_path):
    frozen = TINY | {"ppo.learning_rate": 0}
    child = Run(train(tmp_path / "child", frozen, initialize_from=finished_run, seed=7).folder)
    assert (child.policy().actor[0].weight == Run(finished_run).policy().actor[0].weight).all()
    for key, value in {"decision_period": 3, "observations.stack": 2}.items():
        with pytest.raises(InputError, match=key):
            train(tmp_path / "miswired", TINY | {key: value}, initialize_from=finished_run)
    assert not (tmp_path / "miswired").exists()


def test_tensorboard_holds_what_the_table_holds(finished_run):
    (path,) = finished_run.glob("events.out.tfevents.*")
    data, logged = path.read_bytes(), {}
    while data:  # each record: length (8 bytes), checksum (4), event, checksum (4)
        end = 12 + int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12:end]), data[end + 4 :]
        logged |= {(event.step, value.tag): value.simple_value for value in event.summary.value}
    rows = read_metrics(Run(finished_run))
    assert logged == pytest.approx(
        {(r["step"], tag): r[tag] for r in rows for tag in r if "/" in tag}
    )
    assert {"Environment/Cumulative Reward", "Rewards/thrift"} <= {tag for _, tag in logged}


def test_the_command_trains_a_pilot_that_lands(cli):
    status, output, progress = cli("train", "3dof-v2", "--recipe", "quick", "--episodes", 500)
    assert (status, "of training flights land" in progress) == (0, True)
    assert "of 500 flights" in output
    assert lowgate.evaluate("results/3dof-v2-quick", episodes=500, seed=1).success_rate > 0.95
