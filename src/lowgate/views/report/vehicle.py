"""The figures by which a reviewer first sizes up a lander."""

from collections.abc import Mapping

from lowgate.evaluation.scoring import rounded
from lowgate.physics.engines import STANDARD_GRAVITY
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.dispersions import draw_names
from lowgate.scenarios.schema import Scenario


def key_figures(scenario: Scenario) -> dict[str, str]:
    """Of the vehicle as it is flown, before each flight's draws."""
    vehicle, performance = scenario.vehicle, capabilities(scenario)
    thrust = f"up to {performance.thrust / 1000:.3g} kN"
    if performance.least_effort:
        thrust = f"{performance.least_effort * performance.thrust / 1000:.3g} to {thrust[6:]}"
    if performance.peak_effort > 1:
        thrust += f", or {performance.peak_effort * performance.thrust / 1000:.3g} kN"
    if performance.flow:
        impulse = performance.thrust / performance.flow / STANDARD_GRAVITY
        thrust += f", at a specific impulse of {rounded(impulse)} s"
    steering = {
        "side engines": vehicle.side_engines,
        f"{len(vehicle.jets.nozzles) if vehicle.jets else 0} jets": vehicle.jets,
        "ideal couples": vehicle.rcs and not vehicle.jets,
        "a gimbal": vehicle.engine.gimbal,
        f"{len(vehicle.mounts)} engines that throttle apart": vehicle.engine.steers,
    }
    position, velocity, start = performance.position, performance.velocity, scenario.start
    kinds = {
        "Gaussian": start.gaussian.any(),
        "from a file": start.file,
        "uniform": start.is_uniform,
    }
    drawn = sum(
        name.startswith(("factor.", "drawn.")) and name != "drawn.ground.seed"
        for name in draw_names(scenario)
    )
    navigator = scenario.navigator()
    aids = navigator and _listed(dict.fromkeys(navigator.uses, True))
    return {
        "Mass": f"{rounded(vehicle.dry_mass)} kg dry and {rounded(vehicle.fuel)} kg of propellant",
        "Thrust": thrust,
        "Steering": _listed(steering),
        "Gravity": f"{performance.gravity:g} m/s²"
        + (
            f", on a sphere of {scenario.body.radius / 1000:g} km in radius"
            if scenario.body
            else ""
        ),
        "Middle start": f"{rounded(position.horizontal_norm())} m out and {rounded(position.y)} m "
        f"up, at {rounded(velocity.norm())} m/s; starts are {_listed(kinds)}",
        "Unknown to the pilot": _listed(
            {
                f"{drawn} dispersed parameters": drawn,
                "sensor biases": scenario.sensors.bias,
                "sensor noise": scenario.sensors.noise or scenario.disturbances.sensor_noise,
                "faults": scenario.faults,
                "terrain": scenario.world().terrain,
                "an outside force": scenario.force,
                "your own models": scenario.models,
            }
        ),
        "Target": f"within {rounded(scenario.target.radius)} m",
    } | ({"Navigation": f"a Kalman filter on the accelerometer, aided by {aids}"} if aids else {})


def _listed(present: Mapping[str, object]) -> str:
    return ", ".join(name for name, is_there in present.items() if is_there) or "nothing"
