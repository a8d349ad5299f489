"""Bringing what an earlier release stored up to the present format.

Each step works on plain data and arrays, and so does not change when lowgate's classes do.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.errors import InputError

FORMAT_VERSION = 3

Data = dict[str, Any]
Arrays = dict[str, np.ndarray]


def check_format_version(version: object, path: Path) -> None:
    if not isinstance(version, int) or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {version}, and this lowgate reads versions up to "
            f"{FORMAT_VERSION}; upgrade lowgate"
        )


def upgrade(kind: str, version: int, data: Data, arrays: Arrays) -> None:
    """Change the content of a `manifest`, a `policy` or a `checkpoint` in place."""
    for step in range(version, FORMAT_VERSION):
        if migrate := _STEPS[step].get(kind):
            migrate(data, arrays)


def _manifest_1(data: Data, _: Arrays) -> None:
    scenario, recipe = data["scenario"], data["recipe"]
    if "id" in scenario:
        return
    _scenario_1(scenario)
    # A recipe's disturbances took the place of the scenario's. Now they add to them.
    own = scenario.get("disturbances", {})
    for section in (recipe, *recipe.get("stages", ())):
        added = (section.get("strategies") or {}).get("disturbances") or {}
        for name, amount in added.items():
            if amount is not None:
                added[name] = round(max(amount - (own.get(name) or 0), 0), 12)


def _policy_1(data: Data, _: Arrays) -> None:
    data["settings"] = data.pop("wiring")
    if "nominal" in data:
        _scenario_1(data["nominal"])


def _scenario_1(scenario: Data) -> None:
    """Any option of the vehicle made its commands proportional. Now only some of them do."""
    vehicle = scenario["vehicle"]
    engine, rcs = vehicle["main_engine"], vehicle.get("rcs") or {}
    modulators = *map(engine.get, ("throttle", "gimbal")), *map(rcs.get, ("jets", "shortest_pulse"))
    options = [vehicle.get(key) or None for key in ("legs", "centre_of_mass", "inertia", "tanks")]
    options += map(engine.get, ("lag", "ignition_delay", "misalignment_deg"))
    options += [engine.get("mounts") or None, None if engine.get("can_stop", True) else True]
    if not any(modulators) and any(option is not None for option in options):
        vehicle["commands"] = "proportional"


def _checkpoint_1(_: Data, arrays: Arrays) -> None:
    """Flights have gained a seed for their sensors' noise, and sums of rounding errors."""
    flights = "environments.state.flight"
    if (fuel := arrays.get(f"{flights}.state.fuel")) is None:
        return
    seeds = np.random.default_rng(0).random((2, len(fuel)), np.float32)
    arrays["environments.state.noise_seed"] = seeds
    for name in (
        "fuel",
        *(f"{part}.{axis}" for part in ("position", "velocity") for axis in "xyz"),
    ):
        arrays[f"{flights}.residual.{name}"] = np.zeros_like(fuel)


def _checkpoint_2(_: Data, arrays: Arrays) -> None:
    """The navigation filter keeps an upper triangular factor, [column, row, batch], of P."""
    prefix = "environments.state.instruments.filter"
    if (covariance := arrays.pop(f"{prefix}.covariance", None)) is None:
        return
    # A stored P can be asymmetric, indefinite or not finite, which Cholesky's method would refuse.
    matrices = np.nan_to_num(np.moveaxis(covariance, -1, 0), posinf=0, neginf=0).astype(float)
    eigenvalues, eigenvectors = np.linalg.eigh((matrices + matrices.mT) / 2)
    roots = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))[:, None]
    upper = np.linalg.qr(roots[:, ::-1].mT, mode="r").mT[:, ::-1, ::-1]
    arrays[f"{prefix}.factor"] = np.ascontiguousarray(upper.T, np.float32)


# From each version to the next.
_STEPS: dict[int, dict[str, Callable[[Data, Arrays], None]]] = {
    1: {"manifest": _manifest_1, "policy": _policy_1, "checkpoint": _checkpoint_1},
    2: {"checkpoint": _checkpoint_2},
}
