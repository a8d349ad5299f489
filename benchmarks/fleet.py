"""Landers drawn at random, to try the `default` recipe on vehicles that nobody designed for it.

A lander's number chooses its layout of actuators. Each has an envelope, starts at least 500 m out,
and has a thrust of at most three times its weight.
"""

import json
import math
from pathlib import Path

import numpy as np

import lowgate

GRAVITIES = (1.31, 1.62, 1.62, 3.71, 9.81)  # Europa, the Moon, Mars and Earth
LAYOUTS = (
    "engine and jets",
    "throttled apart",
    "gimbal alone",
    "lifting jets",
    "on/off engine and couples",
    "engine and lifting jets",
    "gimbal and yaw jets",
    "canted, throttled apart",
)
WITHOUT_YAW = ("throttled apart", "gimbal alone")
RESERVE = 0.02  # of the roomy tank


def layout_of(number):
    return LAYOUTS[number % len(LAYOUTS)]


def write_lander(number, folder):
    """With a roomy tank, of 2.5 times the fuel of its bound or 60% of its mass."""
    rng, path = np.random.default_rng(number), Path(folder, f"lander-{number}.yaml")
    gravity, mass = float(rng.choice(GRAVITIES)), _spread(rng, 20, 15_000)
    thrust, layout = rng.uniform(1.5, 3) * mass * gravity, layout_of(number)
    scenario = {"gravity": gravity, "vehicle": _vehicle(rng, layout, mass, thrust)}
    scenario |= _task(rng, gravity, thrust / mass, layout not in WITHOUT_YAW)
    scenario |= _errors(rng, scenario["vehicle"])
    scenario["vehicle"] |= {"fuel": 0.6 * mass, "dry_mass": 0.4 * mass}
    path.write_text(json.dumps(scenario, indent=1))
    # The bound depends on the whole mass alone.
    fuel = min(2.5 * lowgate.bound(path, episodes=8).fuel_used_mean, 0.6 * mass)
    scenario["touchdown"]["fuel_reserve"] = RESERVE * fuel
    path.write_text(json.dumps(scenario, indent=1))
    set_tank(path, fuel)
    return path


def set_tank(path, usable):
    """Trade dry mass against propellant, so that the lander flies as before until it runs dry."""
    scenario = json.loads(path.read_text())
    vehicle, fuel = scenario["vehicle"], usable + scenario["touchdown"]["fuel_reserve"]
    vehicle |= {"dry_mass": vehicle["dry_mass"] + vehicle["fuel"] - fuel, "fuel": fuel}
    path.write_text(json.dumps(scenario, indent=1))


def _spread(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _ring(count, radius, height, phase=0.0):
    bearings = np.linspace(0, math.tau, count, endpoint=False) + phase
    return [[radius * math.cos(each), height, radius * math.sin(each)] for each in bearings]


def _vehicle(rng, layout, mass, thrust):
    side = (mass / 150) ** (1 / 3)
    height, radii = side * _spread(rng, 0.6, 2), side * rng.uniform(0.42, 0.52, 3)
    vehicle = {"hull": [side, height, side], "radii_of_gyration": list(radii)}
    if rng.random() < 0.85:
        vehicle["legs"] = {"footpads": _ring(rng.integers(3, 5), side, -height / 2 - 0.4 * side)}
    # Enough to turn at 3 to 60°/s², and to answer a crooked engine several times over.
    torque = math.radians(_spread(rng, 3, 60)) * mass * radii.max() ** 2
    if layout != "lifting jets":
        torque = max(torque, 0.015 * thrust * height)
    return vehicle | _actuators(rng, layout, side, height, thrust, torque)


def _actuators(rng, layout, side, height, thrust, torque):
    least = rng.uniform(0.1, 0.22)
    engine = {
        "thrust": thrust,
        "specific_impulse": rng.uniform(210, 330),
        "throttle": [least, 1],
        "can_stop": bool(rng.random() < 0.4),
        "lag": _spread(rng, 0.03, 0.2),
    }
    gimbal = {"limit_deg": rng.uniform(4, 10), "rate_deg": _spread(rng, 10, 60)}
    match layout:
        case "engine and jets":
            slow = (
                {"gimbal": gimbal | {"rate_deg": _spread(rng, 1, 20)}} if rng.random() < 0.4 else {}
            )
            return {"main_engine": engine | slow, "rcs": _jets(side, torque)}
        case "throttled apart" | "canted, throttled apart":
            count = int(rng.choice([3, 4, 6])) if layout in WITHOUT_YAW else 4
            cant = 0 if layout in WITHOUT_YAW else rng.uniform(0.08, 0.2)
            mounts = [
                {
                    "position": [x, y, z],
                    "direction": [-z * cant * (-1) ** n, 0.5 * side, x * cant * (-1) ** n],
                }
                for n, (x, y, z) in enumerate(_ring(count, 0.5 * side, -height / 2, rng.random()))
            ]
            return {
                "main_engine": engine | {"thrust": thrust / count, "mounts": mounts, "steers": True}
            }
        case "gimbal alone":
            return {"main_engine": engine | {"gimbal": gimbal}}
        case "gimbal and yaw jets":
            return {"main_engine": engine | {"gimbal": gimbal}, "rcs": _jets(side, torque, axes=1)}
        case "lifting jets":
            return {"rcs": _lifting_jets(side, height, thrust, torque)}
        case "engine and lifting jets":
            share = rng.uniform(0.2, 0.4)
            main = engine | {"thrust": (1 - share) * thrust}
            return {"main_engine": main, "rcs": _lifting_jets(side, height, share * thrust, torque)}
    fixed = {"throttle": None, "can_stop": True}
    return {"main_engine": engine | fixed, "rcs": {"torque": torque}}


def _couples(arm, axes):
    """Four jets for each axis, beginning with those that yaw."""
    couples = [((arm, 0, 0), (0, 0, 1)), ((arm, 0, 0), (0, 1, 0)), ((0, 0, arm), (0, 1, 0))]
    return [
        {"position": [end * x for x in place], "direction": [sense * x for x in direction]}
        for place, direction in couples[:axes]
        for end in (1, -1)
        for sense in (1, -1)
    ]


def _jets(side, torque, axes=3):
    nozzles = _couples(0.6 * side, axes)
    return {"jets": {"thrust": torque / (1.2 * side), "specific_impulse": 220, "nozzles": nozzles}}


def _lifting_jets(side, height, thrust, torque):
    """Four that lift, near enough to the axis that one pulse turns it little, and four that yaw."""
    each = thrust / 4
    arm = min(2 * torque / each, 0.5 * side)
    nozzles = [{"position": place} for place in _ring(4, arm, -height / 2)]
    nozzles += [jet | {"scale": torque / (1.2 * side * each)} for jet in _couples(0.6 * side, 1)]
    return {"jets": {"thrust": each, "specific_impulse": 230, "nozzles": nozzles, "lift": True}}


def _task(rng, gravity, push, yaws):
    """The approach takes a part of the braking that the engine could give."""
    distance = _spread(rng, 560, 3000)
    height, spare = distance * _spread(rng, 0.25, 2), push - gravity
    speed = math.sqrt(2 * rng.uniform(0.02, 0.25) * min(spare, gravity) * distance)
    sink = math.sqrt(2 * rng.uniform(0.02, 0.25) * spare * height)
    lean, turning = rng.uniform(0, 25), 3 if yaws else 0.5

    def about(middle, reach):
        return [middle - reach, middle + reach]

    envelope = {
        "tilt_deg": [
            [rng.uniform(10, 25), rng.uniform(12, 20)],
            [0.7 * height, rng.uniform(38, 60)],
        ],
        "spin_deg": rng.uniform(10, 30),
        "glide_slope_deg": rng.uniform(4, 9),
    }
    return {
        "start": {
            "position": {
                "x": about(-distance, 0.1 * distance),
                "y": about(height, 0.1 * height),
                "z": about(0, 0.05 * distance),
            },
            "velocity": {
                "x": about(speed, 0.1 * speed),
                "y": about(-sink, 0.1 * sink),
                "z": about(0, 0.05 * speed),
            },
            "attitude_deg": {"x": about(0, 5), "y": about(0, 10), "z": about(lean, 5)},
            "angular_velocity_deg": dict.fromkeys("xyz", about(0, turning)),
        },
        "target": {"radius": _spread(rng, 5, 25)},
        "touchdown": {
            "horizontal_speed": rng.uniform(0.7, 1.5),
            "vertical_speed": rng.uniform(1.5, 3),
            "tilt_deg": rng.uniform(6, 12),
            "spin_deg": rng.uniform(5, 12),
        },
        "limits": {"ticks": 15_000},
        "envelope": envelope | ({"heading_deg": rng.uniform(25, 60)} if yaws else {}),
    }


def _errors(rng, vehicle):
    scale = rng.uniform(0.2, 1)  # of Apollo's
    sizes = {
        "position": 0.3 * scale,
        "position_share": 0.01 * scale,
        "velocity": 0.1 * scale,
        "attitude_deg": 0.3 * scale,
    }
    dispersions = [
        {"key": "ground.slope_deg", "range": [0, 5]},
        {"key": "ground.bearing_deg", "range": [0, 360]},
    ]
    if engine := vehicle.get("main_engine"):
        engine["misalignment_deg"] = 0
        dispersions += [
            {"key": "vehicle.main_engine.misalignment_deg", "range": [0, 0.5 * scale]},
            {"key": "vehicle.main_engine.misalignment_bearing_deg", "range": [0, 360]},
        ]
    return {
        "ground": {"slope_deg": 0},
        "sensors": {"noise": sizes, "bias": sizes},
        "disturbances": {"dry_mass": 0.02, "thrust": 0.03, "command_delay": 0.1 * scale},
        "dispersions": dispersions,
    }
