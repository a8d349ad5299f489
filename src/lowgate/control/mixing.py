"""From efforts, which are alike for every layout of actuators, to a vehicle's own commands.

The efforts are the thrust, as a share of all that lifts the lander, and then the steering from -1
to 1: about body X, Y and Z, or with side engines along X and Z.
"""

from collections.abc import Sequence
from functools import reduce

from lowgate.arrays import Array, namespace
from lowgate.control.disturbance import balanced_shares
from lowgate.physics.vehicle import Command
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

# The share of a pulse that must be owed. At one half, each pulse would provoke its opposite.
PULSE_DEBT = 0.7


def effort_count(nominal: Scenario) -> int:
    return 4 if nominal.vehicle.turns else 3


def mix(
    nominal: Scenario, efforts: Sequence[Array], losses: Sequence[Array] = ()
) -> tuple[list[Array], Array]:
    """A command's rows for a proportional vehicle, and the share of the thrust that they give.

    The main engines lift what they can, and the jets the rest. `losses` are those observed
    of engines that throttle apart.
    """
    (thrust, *steering), vehicle = efforts, nominal.vehicle
    xp, engine, share = namespace(thrust), vehicle.engine, capabilities(nominal).engine_share
    throttles, lift, given = [], [], 0 * thrust
    if vehicle.main_engine:
        most = engine.settings[1]
        throttle = engine.nearest_setting(thrust * (most / share))
        throttles, given = [throttle], throttle * (share / most)
        if engine.steers:
            throttles = _throttled_apart(nominal, throttle, steering, losses)
    if vehicle.jets_lift:
        lift = [xp.clip((thrust - given) / (1 - share), 0.0, 1.0)]
        given = given + lift[0] * (1 - share)
    steered = vehicle.has_valves or engine.gimbal
    return Command(throttles, lift, steering if steered else []).rows(), given


def _throttled_apart(
    nominal: Scenario, throttle: Array, torques: Sequence[Array], losses: Sequence[Array]
) -> list[Array]:
    """Near either end of the throttle, the thrust gives way to the torque."""
    xp, (least, most) = namespace(throttle), nominal.vehicle.engine.settings
    inputs = (throttle, *torques)
    offsets = [
        sum(
            (weight * each for weight, each in zip(row, inputs, strict=True) if weight),
            0 * throttle,
        )
        for row in capabilities(nominal).differential.offsets
    ]
    shares = balanced_shares(nominal, losses) if losses else [1.0] * len(offsets)
    engines = [*zip(offsets, shares, [1 - loss for loss in losses] or shares, strict=True)]
    lows, highs = (
        [(end * left - o) / share for o, share, left in engines] for end in (least, most)
    )
    middle = reduce(xp.minimum, highs, reduce(xp.maximum, lows, throttle))
    rows = [xp.clip((middle * share + o) / left, least, most) for o, share, left in engines]
    if nominal.vehicle.engine.can_stop and nominal.vehicle.rcs:  # else they must burn to steer
        return [xp.where(throttle > 0, row, 0.0) for row in rows]
    return rows


def modulate(
    nominal: Scenario, efforts: Sequence[Array], owed: Sequence[Array], losses: Sequence[Array] = ()
) -> tuple[list[Array], list[Array]]:
    """A command's rows whose running sum follows the efforts' (sigma-delta), and what is owed."""
    xp, vehicle = namespace(efforts[0]), nominal.vehicle
    owed = [debt + effort for debt, effort in zip(owed, efforts, strict=True)]
    if not vehicle.proportional:
        rows = [xp.sign(debt) * xp.astype(xp.abs(debt) > PULSE_DEBT, xp.float32) for debt in owed]
        return rows, [debt - row for debt, row in zip(owed, rows, strict=True)]
    # It pulses its own jets, so only a throttle under the least is left to make up.
    rows, given = mix(nominal, owed, losses)
    return rows, [owed[0] - given, *(0 * debt for debt in owed[1:])]
