"""Runs of every format version must open, whole. Add to `stored`; never change what is there."""

import json
import shutil
from pathlib import Path

import gymnasium
import jax
import numpy as np
import onnxruntime
import pytest
import safetensors.numpy
from helpers import slow

import lowgate
from lowgate.files.tensors import read_tensors
from lowgate.sweeps.plan import read_trials
from lowgate.training.history import read_metrics
from lowgate.training.run import Run

STORED = Path(__file__).parent / "stored"
RUNS = sorted(path.parent for path in STORED.glob("*/*/run.json"))


def name_of(run):
    return f"{run.parent.name}-{run.name}"


GOLDEN = sorted(path.parent for path in STORED.rglob("commands.safetensors"))
# The quickest that cover `acceleration`, memory, navigation and the braking phase.
GOLDEN_IN_CI = (
    "6dof",
    "mars-faults",
    "apollo-nav-adaptive",
    "apollo-pdi",
    "apollo-pdi-guided",
    "gym-LunarLanderContinuous-v3",
    "throttled-ppo",
)


def run_onnx_sequence(path, sequences):
    """Return each output by name, for inputs [decisions, batch, size] and zero memory."""
    session = onnxruntime.InferenceSession(path)
    sizes = {tensor.name: tensor.shape[1] for tensor in session.get_inputs()}
    inputs = {name: sequences[name] for name in sizes if name != "memory"}
    decision_count, batch_size, _ = next(iter(inputs.values())).shape
    feed = {name: np.zeros((batch_size, size), np.float32) for name, size in sizes.items()}
    names = [tensor.name for tensor in session.get_outputs()]
    outputs = []
    for index in range(decision_count):
        feed |= {name: sequence[index] for name, sequence in inputs.items()}
        outputs.append(dict(zip(names, session.run(None, feed), strict=True)))
        if "memory" in feed:
            feed["memory"] = outputs[-1]["next_memory"]
    return {name: np.array([output[name] for output in outputs]) for name in names}


@pytest.mark.parametrize(
    "directory",
    [path if path.name in GOLDEN_IN_CI else slow(path) for path in GOLDEN],
    ids=name_of,
)
def test_released_policy_gives_golden_commands(directory, tmp_path):
    """The sequences are windows of real flights, with the commands of the release's export."""
    golden = safetensors.numpy.load_file(directory / "commands.safetensors")
    subject = directory if directory in RUNS else directory / "policy.safetensors"
    outputs = run_onnx_sequence(lowgate.export(subject, tmp_path / "pilot.onnx"), golden)
    if "estimate" in golden:
        # One bit of a beam's range moves a command by 1e-3, so the filter is compared apart,
        # within a tenth of its own σ; and the policy on the release's estimates.
        errors = abs(outputs["estimate"] - golden["estimate"])
        np.testing.assert_array_less(errors[..., :3], 0.1)
        np.testing.assert_array_less(errors[..., 3:], 1e-3)
        np.testing.assert_allclose(outputs["command"], golden["command"], atol=0.02)
        unfiltered = lowgate.export("apollo-high-gate", tmp_path / "policy.onnx", subject)
        outputs = run_onnx_sequence(unfiltered, {"state": golden["estimate"]})
    name = "command" if "command" in golden else "action"
    np.testing.assert_allclose(outputs[name], golden[name], atol=1e-4)


def test_format_2_covariance_migrates_to_its_triangular_factor():
    path = STORED / "format-2/apollo-nav-adaptive/checkpoint.safetensors"
    prefix = "environments.state.instruments.filter"
    covariance = safetensors.numpy.load_file(path)[f"{prefix}.covariance"].T
    covariance = (covariance + covariance.mT) / 2
    upper = read_tensors(path, "checkpoint", "").arrays[f"{prefix}.factor"].T
    assert not np.tril(upper, -1).any()
    stds = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    scales = stds[:, None] * stds[..., None]
    np.testing.assert_allclose(upper @ upper.mT / scales, covariance / scales, atol=1e-4)


@pytest.mark.parametrize("run", [run for run in RUNS if run not in GOLDEN], ids=name_of)
def test_a_stored_policy_gives_the_outputs_that_it_gave(run, tmp_path):
    known = json.loads((run / "known.json").read_text())
    session = onnxruntime.InferenceSession(lowgate.export(run, tmp_path / "pilot.onnx"))
    first, *memory = session.get_inputs()
    zeros = {each.name: np.zeros((len(known["inputs"]), each.shape[1]), "f4") for each in memory}
    output, *_ = session.run(None, {first.name: np.float32(known["inputs"]), **zeros})
    expected = np.array(known["outputs"])
    if vehicle := getattr(Run(run).manifest().scenario, "vehicle", None):
        expected[:, 0] = vehicle.main_engine.nearest_setting(expected[:, 0])  # as it was flown
    np.testing.assert_allclose(output, expected, atol=1e-5)


@pytest.mark.parametrize(
    "run", [slow(run) if run.name == "apollo-ppo" else run for run in RUNS], ids=name_of
)
def test_a_stored_run_resumes_from_where_it_stopped(run, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(run.parent)  # where any file that it was trained from is
    copy = Run(shutil.copytree(run, tmp_path / "run"))
    manifest, rows, before = copy.manifest(), read_metrics(copy), copy.policy()
    options = {"results_dir": tmp_path, "run_id": "run", "resume": True, "episodes": 1}
    lowgate.evaluate(copy.folder, episodes=1)
    assert "this run is unfinished" in caplog.text
    lowgate.train(manifest.scenario_name, manifest.recipe_name, **options)
    resumed = read_metrics(copy)
    assert resumed[: len(rows)] == rows
    assert rows[-1]["step"] < resumed[-1]["step"] == manifest.recipe.steps
    moved = jax.tree.map(lambda a, b: abs(a - b).max(), before.actor, copy.policy().actor)
    assert 0 < max(jax.tree.leaves(moved)) < 0.2


def test_format_1_keeps_its_kind_of_commands_and_its_training_disturbances():
    manifest = Run(STORED / "format-1/legs-robust").manifest()
    assert manifest.scenario.vehicle.proportional
    trained_on = manifest.environment(manifest.recipe.plan()[0]).scenario
    assert trained_on.disturbances.dry_mass == pytest.approx(0.12)


def test_a_finished_sweep_of_format_1_stays_finished(tmp_path):
    folder = shutil.copytree(STORED / "format-1/sweep", tmp_path / "sweep")
    stored, trained = sorted(path.name for path in folder.glob("sweep-study/*")), []
    result = lowgate.sweep(
        folder / "study.yaml", results_dir=folder, on_trial=lambda *row: trained.append(row)
    )
    assert (sorted(row["run"] for row in result.trials), trained) == (stored, [])
    (folder / "recipe.yaml").write_text("extends: quick\nppo: {clip: 0.1}")
    kept = [trial.run_id in stored for trial in read_trials(folder / "study.yaml", result.folder)]
    assert kept == [True, False]


def test_a_stored_run_is_an_environment_even_if_its_file_would_now_be_refused():
    env = gymnasium.make("lowgate/Lander-v0", scenario=STORED / "format-1/legs-robust")
    assert env.action_space == gymnasium.spaces.Box(-1, 1, (4,))
