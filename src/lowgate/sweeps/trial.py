"""Running one trial, wherever that is."""

import json
import tempfile
from pathlib import Path

from lowgate.agents.distributions import Deterministic
from lowgate.training.launch import execute
from lowgate.training.manifest import read_manifest
from lowgate.training.run import LOCK, TRIAL, Run, write_json


def run_trial(folder: Path, manifest_json: str, episodes: int) -> None:
    """Train or resume, then score the deterministic and the sampled pilot."""
    run, manifest = Run(folder), read_manifest(json.loads(manifest_json), str(folder))
    deterministic = sampled = execute(run, manifest, episodes, resume=run.exists()).evaluation
    if not isinstance(manifest.design.action_space, Deterministic):
        sampled = manifest.score(run.policy(), episodes, sampled=True)
    write_json(
        folder / TRIAL, {"deterministic": deterministic.to_data(), "sampled": sampled.to_data()}
    )


def run_trial_elsewhere(manifest_json: str, episodes: int) -> dict[str, bytes]:
    """For a machine that shares no disk with the caller: returns the run's files by name."""
    with tempfile.TemporaryDirectory() as folder:
        run_trial(Path(folder), manifest_json, episodes)
        return {
            path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != LOCK
        }
