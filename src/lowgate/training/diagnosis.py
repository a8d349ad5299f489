"""Why a training ended poorly, from its own metrics and closing score, and what to try next."""

from collections.abc import Sequence

import numpy as np

from lowgate.evaluation.scoring import Evaluation
from lowgate.gym.scoring import GymEvaluation
from lowgate.optimal.finding import BRAKING, MIN_THROTTLE, Finding
from lowgate.scenarios.outcomes import ON_THE_GEAR
from lowgate.training.history import REWARD, Row

POOR = 0.95  # a landing rate under this gets a diagnosis
_GROUND = "it meets ground that its legs cannot stand on; add a lidar, or widen vehicle.legs"
_FAILURES = {
    "timeout": "it hovers until time runs out; raise rewards.landing, or limits.ticks if the "
    "descent needs longer",
    "out_of_fuel": "it runs dry; compare the tank with `lowgate bound`, then raise vehicle.fuel "
    "or use --recipe frugal",
    "target_hit": "it reaches the target, but outside the touchdown limits; `lowgate analyze` "
    "names the limit. For the turn rate raise rewards.spinning, and else lower "
    "strategies.touchdown_scale",
    "ground_crash": "it hits the ground off the target; `lowgate analyze` shows from which starts. "
    "If --pilot zem-zev does so too, suspect the vehicle, and else raise steps",
    "spin_exceeded": "it spins out; make rewards.spin_exceeded more negative, or lower "
    "decision_period",
    "envelope_exceeded": "it leaves the envelope; `lowgate analyze` names the limit. For the "
    "reserve raise vehicle.fuel, and else raise rewards.margins",
    "out_of_bounds": "it leaves the flight box; make rewards.out_of_bounds more negative",
    "tipped_over": _GROUND,
    "bottomed_out": "its legs run out of stroke; lower touchdown.vertical_speed, or stiffen "
    "vehicle.legs.gear.crush",
    "rock_strike": _GROUND,
    "too_steep": _GROUND,
}
_CRASHES = ("ground_crash", "target_hit", "envelope_exceeded", "out_of_bounds")
# For each topic of a marginal finding, the failures that it explains. Causes precede their effects.
_EXPLAINED_FAILURES = {
    "thrust": (*_CRASHES, "out_of_fuel"),
    "control authority": (*_CRASHES, "out_of_fuel", "spin_exceeded", "timeout"),
    MIN_THROTTLE: ("timeout", "out_of_fuel", "envelope_exceeded", "out_of_bounds"),
    "delta-v": ("out_of_fuel", "envelope_exceeded"),
    "stance": ("tipped_over", "too_steep"),
}


def diagnose(rows: list[Row], closing: Evaluation, findings: Sequence[Finding] = ()) -> str | None:
    """Return one sentence, or None if the training went well.

    `findings` are those of `check`. A cause among them takes precedence over one in the training.
    """
    if isinstance(closing, GymEvaluation):
        return _on_gym(rows, closing)
    landed = closing.success_rate or 0
    if landed >= POOR:
        return None
    before, clean = _late(rows, "Outcomes/touchdown")
    failure = max(_FAILURES, key=closing.outcomes.__getitem__)
    by_topic = {finding.topic: finding for finding in findings}
    fails_before_gate = BRAKING in by_topic and clean > (landed + 1) / 2
    topics = [BRAKING] * fails_before_gate
    topics += [topic for topic, failures in _EXPLAINED_FAILURES.items() if failure in failures]
    marginal = [
        by_topic[topic] for topic in topics if topic in by_topic and by_topic[topic].marginal
    ]
    if hopeless := [str(finding) for finding in findings if finding.hopeless]:
        cause = ". Also ".join(hopeless)
    elif sum("Outcomes/touchdown" in row for row in rows) < 5:
        cause = "hardly any training flight had time to end; raise steps"
    elif marginal:
        cause = str(marginal[0])
    elif _late(rows, "Outcomes/dirty_touchdown")[1] > max(clean, 0.25):
        cause = (
            "its training flights land only on overdrawn fuel or after a rescue; raise steps or "
            "vehicle.fuel, or use --recipe frugal"
        )
    elif _late(rows, "Outcomes/timeout")[1] > 0.95:
        cause = _FAILURES["timeout"]
    elif failure in ("tipped_over", *ON_THE_GEAR):
        cause = _FAILURES[failure]
    elif fails_before_gate:
        cause = (
            f"{clean:.0%} of its training flights land from high gate, so the braking before it "
            "goes wrong, though `lowgate check` finds that a point mass reaches the gate; suspect "
            "a fault, the sensors or the attitude control, which `lowgate replay` shows"
        )
    elif clean > landed + 0.2:
        cause = (
            f"it depends on its random actions, with which {clean:.0%} of training flights land; "
            "end ppo.entropy_weight further below zero"
        )
    elif max(_curve(rows, "Outcomes/touchdown")) > clean + 0.3:
        cause = "it landed more earlier on, and then decayed; lower the learning_rate"
    elif clean > before + 0.05 or (clean < 0.05 and _still_rising(rows)):
        cause = "it was still improving at the end; raise steps"
    else:
        cause = _FAILURES[failure]
    return f"This pilot is poor, and most failures are {failure}. The likeliest cause: {cause}."


def _on_gym(rows: list[Row], closing: GymEvaluation) -> str | None:
    """A return alone cannot be called poor, so this needs the environment's test of success."""
    if closing.success_rate is None or closing.success_rate >= 0.5:
        return None
    returns = _curve(rows, REWARD)
    if returns[-1] <= returns[0]:
        cause = "its return never rose, so it may never have seen the goal; raise action_repeat"
    elif _still_rising(rows):
        cause = "it was still improving at the end; raise steps"
    else:
        cause = "its return has levelled off; raise steps, or try another --recipe"
    return f"This policy is poor. The likeliest cause: {cause}."


def _curve(rows: list[Row], name: str) -> list[float]:
    """A metric's mean over each tenth of the rows that have it."""
    values = [row[name] for row in rows if name in row] or [0.0]
    return [float(part.mean()) for part in np.array_split(values, min(10, len(values)))]


def _late(rows: list[Row], name: str) -> tuple[float, float]:
    """Its mean about three quarters into the training, and at the end."""
    curve = _curve(rows, name)
    return curve[len(curve) * 7 // 10], curve[-1]


def _still_rising(rows: list[Row]) -> bool:
    before, last = _late(rows, REWARD)
    return last - before > 0.1 * float(np.ptp(_curve(rows, REWARD)))
