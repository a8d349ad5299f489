"""The autopilot's gains, and the scales of the nominal vehicle that they multiply."""

from typing import Any, NamedTuple, Self

from lowgate.arrays import Array, namespace
from lowgate.errors import InputError
from lowgate.files.settings import Positive, TracedSettings
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

QUICKEST_RESPONSE = 1.0  # s; side engines act at once, so this only keeps their loops calm
OBSERVING = {"thrust_observer": 0.5, "force_observer": 0.3, "trim": 0.5}
OBSERVERS = ("thrust_observer", "force_observer")


class Scales(NamedTuple):
    """What the nominal vehicle can do with the fuel that it has left."""

    push: Array  # m/s², of all that lifts it
    lateral: Any  # m/s²: of a side engine, or of hovering at 45°
    turn: Any  # rad/s², about each body axis
    response: Any  # s, about the time that it takes to change the lateral acceleration

    @classmethod
    def of(cls, nominal: Scenario, fuel: Array) -> Self:
        performance, xp = capabilities(nominal), namespace(fuel)
        fuel = xp.maximum(fuel, 0.0)
        push = performance.acceleration(fuel)
        quickest = QUICKEST_RESPONSE + 2 * performance.dead_time
        if not nominal.vehicle.turns:
            return cls(push, performance.side_acceleration(fuel), None, quickest)
        turn = performance.angular_acceleration(fuel).map(lambda rate: xp.maximum(rate, 1e-6))
        response = xp.maximum(1 / xp.sqrt(xp.minimum(turn.x, turn.z)), quickest)
        return cls(push, xp.maximum(0.1 * push, performance.gravity), turn, response)


class AutopilotGains(TracedSettings):
    """Each is a multiple of the unit in its comment."""

    adaptation: Positive = 1  # of the speed at which the thrust is learnt
    # The disturbance observer, in rad/s. Each part is off without its gain.
    thrust_observer: Positive | None = None  # the least speed of learning each engine's thrust
    force_observer: Positive | None = None  # of learning a force across the thrust
    # The rest count only for a lander that turns.
    tilt: Positive = 1.5  # the tangent of the greatest
    least_lift: Positive = 0.6  # of gravity; pointing assumes this much, even while coasting
    lift_weight: Positive = 3  # of vertical against horizontal error, in choosing the throttle
    slew: Positive = 0.7  # of the angular acceleration, planned for stopping a turn
    pointing: Positive = 1.6  # per response
    rate_loop: Positive = 1.5  # commands, its time constant without delays
    trim: Positive = 0.25  # per time constant of the rate loop, of learning a steady torque
    tilt_share: Positive = 0.85  # of the envelope's tilt
    spin_share: Positive = 0.7  # of the limit on the turn rate
    arrival_share: Positive = 0.45  # of the touchdown limits on tilt and turn rate
    foresight: Positive = 1  # lags of the attitude, by which it keeps a limit early

    @classmethod
    def neutral(cls, nominal: Scenario) -> Self:
        """With the disturbance observer on where an actuator may fail."""
        return cls(**OBSERVING) if nominal.has_actuator_faults else cls()

    def validate_effects(self, nominal: Scenario, source: str) -> None:
        """Refuse a recipe's gain that has no effect on `nominal`.

        Neutral values pass: built-in recipes and a run's recipe.yaml state them for any vehicle.
        """
        neutral_gains = AutopilotGains(), AutopilotGains(**OBSERVING)
        for name, reason in find_ineffective_autopilot_gains(nominal).items():
            if getattr(self, name) not in [getattr(gains, name) for gains in neutral_gains]:
                raise InputError(f"{source}: autopilot.{name}: {reason}; remove it")


ATTITUDE_GAINS = tuple(
    name for name in AutopilotGains.model_fields if name not in ("adaptation", *OBSERVERS)
)


def find_ineffective_autopilot_gains(nominal: Scenario) -> dict[str, str]:
    """Return the reason for each gain that the autopilot does not read on `nominal`."""
    if not nominal.vehicle.turns:
        return dict.fromkeys(ATTITUDE_GAINS, "has no effect, since this vehicle never turns")
    reasons = {}
    if not (nominal.envelope and nominal.envelope.tilt_deg):
        reasons["tilt_share"] = "has no effect without envelope.tilt_deg"
        if not nominal.touchdown:
            reasons["foresight"] = "has no effect without envelope.tilt_deg or touchdown limits"
    if not nominal.touchdown:
        reasons["arrival_share"] = "has no effect without touchdown limits"
    return reasons
