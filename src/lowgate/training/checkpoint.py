"""Everything needed to go on as if training had never stopped."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lowgate.agents.learner import TrainedAgent
from lowgate.errors import InputError
from lowgate.files.overrides import first_difference
from lowgate.files.tables import write_table
from lowgate.files.tensors import TensorFile, read_tensors, write_tensors
from lowgate.training.history import History, Row
from lowgate.training.manifest import Manifest
from lowgate.training.run import Run
from lowgate.training.stage import LearnerState


@dataclass
class Position:
    """How far training has come. Random numbers follow from the seed and this alone."""

    stage: int = 0
    iteration: int = 0  # done in this stage
    step: int = 0  # decisions, over all stages
    episodes: int = 0
    seconds: float = 0
    history: History = field(default_factory=History)

    def close_row(self) -> Row:
        return self.history.close_row(
            step=self.step, seconds=self.seconds, stage=self.stage, episodes=self.episodes
        )


def save_policy(path: Path, manifest: Manifest, agent: TrainedAgent) -> None:
    manifest.policy_type(manifest.design, agent.actor, agent.normalizer).save(path)


def save_checkpoint(run: Run, manifest: Manifest, state: LearnerState, position: Position) -> None:
    """Write the checkpoint, the policy and the metrics, each atomically."""
    write_tensors(run.checkpoint_path, "checkpoint", asdict(position), state)
    save_policy(run.policy_path, manifest, state.agent)
    write_table(run.metrics_path, position.history.rows)


def read_checkpoint(run: Run) -> tuple[TensorFile, Position]:
    remedy = "restore it from a copy, or train the run again with --force"
    file = read_tensors(run.checkpoint_path, "checkpoint", remedy)
    header: dict[str, Any] = file.header | {"history": History(**file.header["history"])}
    return file, Position(**header)


def inherit_agent(source: Run, design: Any, template: TrainedAgent) -> TrainedAgent:
    """Another run's networks, provided that they were wired the same way."""
    theirs = source.policy().design
    # The braking law is planned for each scenario, and does not change the network's layout.
    ours, stored = (
        {"algorithm": each.algorithm, **each.settings.to_data(), "braking": None}
        for each in (design, theirs)
    )
    if type(theirs) is type(design) and (difference := first_difference(stored, ours)):
        key, before, given = difference
        raise InputError(
            f"--initialize-from {source.folder}: it was trained with {key} = {before}, and this "
            f"recipe has {given}; use its recipe, or --set '{key}={before}'"
        )
    shapes = {(type(each), each.action_space, each.observation_size) for each in (design, theirs)}
    if len(shapes) > 1:
        raise InputError(f"--initialize-from {source.folder}: it flies another kind of vehicle")
    return read_checkpoint(source)[0].restore({"agent": template})["agent"]
