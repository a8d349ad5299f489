"""The Python interface. Each function does what the command of the same name does."""

from lowgate.api.exports import export
from lowgate.api.files import plot
from lowgate.api.flights import fly, replay
from lowgate.api.gains import tune
from lowgate.api.reports import report
from lowgate.api.requirements import evaluate_rare, verify
from lowgate.api.scenarios import check, new, schema
from lowgate.api.scores import analyze, bound, evaluate
from lowgate.compilation import prepare_jax
from lowgate.evaluation.analysis import Analysis
from lowgate.evaluation.rare.flights import RareEstimate
from lowgate.evaluation.scoring import Evaluation
from lowgate.evaluation.verification import Verdict
from lowgate.guidance.user_laws import ControlLaw, GuidanceLaw
from lowgate.gym.scoring import GymEvaluation
from lowgate.hazards.chooser import LidarMap
from lowgate.optimal.bound import Bound
from lowgate.optimal.finding import Finding
from lowgate.physics.rotations import body_axes
from lowgate.physics.vectors import Vector
from lowgate.pilots.table import StatePilot
from lowgate.scenarios.models import force_model, sensor_model, site_model
from lowgate.scenarios.sensors import Reading
from lowgate.subjects import function_pilot
from lowgate.sweeps.launch import SweepResult, sweep
from lowgate.task.rewards.custom import reward_term
from lowgate.task.rewards.term import Step
from lowgate.training.launch import TrainingResult, train
from lowgate.training.loop import Progress
from lowgate.tuning import TuningResult

__all__ = [
    "Analysis",
    "Bound",
    "ControlLaw",
    "Evaluation",
    "Finding",
    "GuidanceLaw",
    "GymEvaluation",
    "LidarMap",
    "Progress",
    "RareEstimate",
    "Reading",
    "StatePilot",
    "Step",
    "SweepResult",
    "TrainingResult",
    "TuningResult",
    "Vector",
    "Verdict",
    "analyze",
    "body_axes",
    "bound",
    "check",
    "evaluate",
    "evaluate_rare",
    "export",
    "fly",
    "force_model",
    "function_pilot",
    "new",
    "plot",
    "replay",
    "report",
    "reward_term",
    "schema",
    "sensor_model",
    "site_model",
    "sweep",
    "train",
    "tune",
    "verify",
]

prepare_jax()
