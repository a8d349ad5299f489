"""A CSV file of hand-over states, turned into lowgate's axes."""

import hashlib
import logging
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowgate.errors import InputError, unknown_name
from lowgate.files.number_table import NumberTable
from lowgate.scenarios.start import FROM_Z_UP, GROUPS, START_KEYS, StartFile

MAX_ROWS = 4_000_000
MAX_BYTES = 2 * 2**30
QUATERNION = tuple(f"attitude.{axis}" for axis in "wxyz")
UNIT_ERROR = 0.01  # of a quaternion's length
VEHICLE_KEYS = ("vehicle.fuel", "vehicle.dry_mass")  # the parameters that a column can set, in kg


class StartTable(NamedTuple):
    """The starts of a file. Ordinary ones lie in the middle, and outliers toward both ends."""

    keys: tuple[int, ...]  # the places in `START_KEYS` of those that the file gives
    values: np.ndarray  # [keys, rows]
    ranges: np.ndarray  # [keys, 2]
    vehicle_columns: dict[str, np.ndarray]  # by `VEHICLE_KEYS`, in the row order of `values`


def content_digest(path: Path) -> str:
    try:
        if not path.is_file():
            raise InputError(f"start.file: there is no file {path}; check its name and folder")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_BYTES >> 30} GiB; keep fewer rows")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror})") from None


_READ: dict[StartFile, StartTable] = {}  # the last, under its content: a run's copy shares it


def read_starts(file: StartFile) -> StartTable:
    """It refuses a file that has changed since its scenario was loaded."""
    content = file.model_copy(update={"path": ""})
    if (table := _READ.get(content)) is None:
        if content_digest(path := Path(file.path)) != file.sha256:
            raise InputError(f"{path}: has changed since it was read; restore it from a copy")
        table = _parse(path, file)
        _READ.clear()
        _READ[content] = table
    return table


def _normalize_heading(heading: str) -> str:
    """Map `Start.Position.X` and `position_x` to the same name."""
    return re.sub(r"[^a-z0-9]", "", heading.lower()).removeprefix("start")


_STATE_HEADINGS = {_normalize_heading(key): key for key in (*START_KEYS, *QUATERNION)}
_VEHICLE_HEADINGS = {
    _normalize_heading(prefix + key.removeprefix("vehicle.") + unit): key
    for key in VEHICLE_KEYS
    for prefix in ("", "vehicle.", "drawn.vehicle.")  # the last is that of `--records`
    for unit in ("", "kg")
}


def _parse(path: Path, file: StartFile) -> StartTable:
    table = NumberTable.open(
        path,
        lambda heading: _normalize_heading(heading) in _STATE_HEADINGS,
        "start.position.x, start.position.y...",
    )
    indices = _find_columns(table)
    columns, lines = table.read(list(indices.values()), MAX_ROWS)
    given = dict(zip(indices, columns, strict=True))
    masses = {key: given[key].astype(np.float32) for key in VEHICLE_KEYS if key in given}
    for key, column in masses.items():
        is_fuel = key == "vehicle.fuel"
        for index in np.flatnonzero(column < 0 if is_fuel else column <= 0)[:1]:
            raise InputError(
                f"{path}, row {lines[index]}, column {table.headings[indices[key]]}: is "
                f"{column[index]:g}; give a mass in kg of {'at least' if is_fuel else 'over'} 0"
            )
    vectors = {
        name: np.array([given[f"{name}.{axis}"] for axis in "xyz"])
        for name in GROUPS
        if f"{name}.x" in given
    }
    quaternion = np.array([given[key] for key in QUATERNION if key in given])
    if len(quaternion):
        for line in lines[abs(np.linalg.norm(quaternion, axis=0) - 1) > UNIT_ERROR][:1]:
            raise InputError(f"{path}, row {line}: attitude.w to .z is no unit quaternion; mend it")
    vectors = _in_own_frames(path, file, vectors, quaternion)
    for line in lines[vectors["position"][1] <= 0][:1]:
        up, other = ("y", "z") if file.axes == "y-up" else ("z", "y")
        raise InputError(
            f"{path}, row {line}, column position.{up}: starts at or under the ground; if "
            f"{other.upper()} is up in it, write `file: {{path: {path.name}, axes: {other}-up}}`"
        )
    keys = tuple(row for row, key in enumerate(START_KEYS) if key.partition(".")[0] in vectors)
    values = np.vstack([vectors[name] for name in GROUPS if name in vectors], dtype=np.float32)
    ranges = np.array([values.min(1), values.max(1)], float).T
    order = _order_by_distance([*values, *masses.values()])
    _warn_of_unread_columns(table, indices)
    return StartTable(keys, values[:, order], ranges, {key: masses[key][order] for key in masses})


def _find_columns(table: NumberTable) -> dict[str, int]:
    """Return each key's column index. A misspelt heading, or one with another unit, is refused."""
    indices: dict[str, int] = {}
    for index, heading in enumerate(table.headings):
        name = _normalize_heading(heading)
        if key := _STATE_HEADINGS.get(name) or _VEHICLE_HEADINGS.get(name):
            if indices.setdefault(key, index) != index:
                raise InputError(f"{table.path}: has the column {key} twice; keep one")
        # The y of "velocity" is no axis: `--records` has a scalar `angular_velocity_deg`.
        elif heading.lower().startswith("start.") or re.match(
            r"(pos|vel|att|ang).*[xyz]", name.replace("velocity", "vel")
        ):
            names = [*(f"start.{key}" for key in START_KEYS), "fuel", "dry_mass"]
            raise InputError(f"{table.path}: {unknown_name('column', heading, names)}")
    groups = [START_KEYS[first : first + 3] for first in range(0, len(START_KEYS), 3)]
    for group in (*groups, QUATERNION):
        missing = [key for key in group if key not in indices]
        if missing and (len(missing) < len(group) or group is groups[0]):
            raise InputError(f"{table.path}: lacks the column start.{missing[0]}; add it")
    if QUATERNION[0] in indices and "attitude_deg.x" in indices:
        raise InputError(f"{table.path}: has both Euler angles and a quaternion; keep one")
    return indices


def _warn_of_unread_columns(table: NumberTable, indices: dict[str, int]) -> None:
    """Name each unread column. Over three with one dotted prefix are abbreviated as `prefix.*`."""
    if not (unread := table.list_unread_columns(list(indices.values()))):
        return
    prefixes = [heading.partition(".")[0] for heading in unread]
    counts = Counter(prefixes)
    names = dict.fromkeys(
        f"{prefix:.60}.*" if counts[prefix] > 3 and prefix != heading else heading[:60]
        for prefix, heading in zip(prefixes, unread, strict=True)
    )
    message = f"{table.path}: these columns are not read: {', '.join(names)}"
    groups = {key.partition(".")[0].removesuffix("_deg") for key in indices}
    if absent := [f"start.{name}" for name in GROUPS if name.removesuffix("_deg") not in groups]:
        message += f"; the scenario's ranges give {', '.join(absent)}"
    logging.getLogger("lowgate").warning("%s", message)


def _in_own_frames(
    path: Path, file: StartFile, vectors: dict[str, np.ndarray], quaternion: np.ndarray
) -> dict[str, np.ndarray]:
    """With Y up, lowgate's Euler angles, and rates in the world frame."""
    z_up, angles = file.axes == "z-up", vectors.get("attitude_deg")
    turn = FROM_Z_UP if z_up else np.eye(3)
    turned = {name: turn @ rows for name, rows in vectors.items()}
    in_body = file.rates == "body"
    if in_body and (
        "angular_velocity_deg" not in vectors or (angles is None and not len(quaternion))
    ):
        raise InputError(
            f"{path}: `rates: body` needs columns of both attitude and angular velocity; add them"
        )
    if not len(quaternion) and (angles is None or not (z_up or in_body)):
        return turned

    from scipy.spatial.transform import Rotation  # here, since it is slow to import

    if angles is None:
        stated = Rotation.from_quat(quaternion.T, scalar_first=True)
    elif z_up:  # yaw, pitch and roll
        stated = Rotation.from_euler("ZYX", angles[[2, 1, 0]].T, degrees=True)
    else:
        stated = Rotation.from_euler("YXZ", angles[[1, 0, 2]].T, degrees=True)
    frame = Rotation.from_matrix(turn)
    attitude = frame * stated * frame.inv()
    turned["attitude_deg"] = attitude.as_euler("YXZ", degrees=True).T[[1, 0, 2]].round(9)
    if in_body:
        turned["angular_velocity_deg"] = attitude.apply(turned["angular_velocity_deg"].T).T
    return turned


def _order_by_distance(columns: list[np.ndarray]) -> np.ndarray:
    """Return a row order with outliers at both ends, which edge-biased sampling then favours."""
    distance = np.zeros(len(columns[0]))
    for row in columns:
        distance += (row - row.mean(dtype=float)) ** 2 / (row.var(dtype=float) or 1)
    ranked = np.argsort(distance, kind="stable")
    return np.concatenate([ranked[::2][::-1], ranked[1::2]])
