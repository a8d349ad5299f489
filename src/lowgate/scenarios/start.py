"""The `start` section of a scenario: ranges, Gaussians, or the rows of a file."""

import math
from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lowgate.files.settings import AS_TEXT, Number, TracedSettings, about, one_of
from lowgate.navigation.settings import AxisSigmas

GROUPS = ("position", "velocity", "attitude_deg", "angular_velocity_deg")
START_KEYS = tuple(f"{name}.{axis}" for name in GROUPS for axis in "xyz")
START_VALUES = len(START_KEYS)
USUAL_SIGMAS = 3  # where a figure needs the ends of a Gaussian start, as a camera does
ROUNDING = 2e-3  # of a correlation, by which a covariance that was printed may be wrong
# Our x, y and z from those of a right-handed frame whose Z is up.
FROM_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], float)


def _as_pair(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return (value, value)
    if len(value) != 2:
        raise ValueError("expected one number, or a range as [low, high]")
    return value


def _either_way(value: Any) -> Any:
    return (-value, value) if type(value) in (int, float) else _as_pair(value)


def _check_cut(ends: tuple[float, float]) -> tuple[float, float]:
    if not ends[0] <= 0 <= ends[1] or ends[0] == ends[1]:
        raise ValueError("counts standard deviations from the mean; write 3, or [-2, 3]")
    return ends


_ONE_OR_TWO = float | tuple[float, float]
Range = Annotated[
    tuple[Number, Number],
    BeforeValidator(_as_pair, json_schema_input_type=_ONE_OR_TWO),
    AfterValidator(lambda pair: tuple(sorted(pair))),
]
Truncation = Annotated[
    tuple[Number, Number],
    BeforeValidator(_either_way, json_schema_input_type=_ONE_OR_TWO),
    AfterValidator(lambda pair: _check_cut((min(pair), max(pair)))),
]
Axes = Annotated[str, one_of("axes", lambda: ("y-up", "z-up"))]
Rates = Annotated[str, one_of("frame", lambda: ("world", "body"))]


class Ranges(TracedSettings):
    """A range for each axis."""

    x: Range = (0, 0)
    y: Range = (0, 0)
    z: Range = (0, 0)

    @property
    def axes(self) -> tuple[Range, Range, Range]:
        return self.x, self.y, self.z


class Sigmas(TracedSettings):
    """The standard deviations of independent Gaussian start values."""

    position: Annotated[AxisSigmas, about("m: one number, or [x, y, z]")] = Field(
        default_factory=AxisSigmas
    )
    velocity: Annotated[AxisSigmas, about("m/s: one number, or [x, y, z]")] = Field(
        default_factory=AxisSigmas
    )
    attitude_deg: Annotated[AxisSigmas, about("°: one number, or [x, y, z]")] = Field(
        default_factory=AxisSigmas
    )
    angular_velocity_deg: Annotated[AxisSigmas, about("°/s: one number, or [x, y, z]")] = Field(
        default_factory=AxisSigmas
    )


class Covariance(TracedSettings):
    """Of the first 3, 6, 9 or 12 start values, in their own units squared."""

    matrix: Annotated[
        tuple[tuple[Number, ...], ...], Field(max_length=START_VALUES), about("A list of rows")
    ]
    axes: Annotated[Axes, about("In which the matrix is written")] = "y-up"

    short_forms = ({"type": "array"},)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {"matrix": data} if isinstance(data, list | tuple) else data

    @model_validator(mode="after")
    def _check_matrix(self) -> Self:
        size = len(self.matrix)
        if size not in (3, 6, 9, 12) or any(len(row) != size for row in self.matrix):
            raise ValueError(
                "give a square matrix of 3, 6, 9 or 12 rows, for x, y and z of "
                f"{', '.join(GROUPS)} in that order"
            )
        if self.axes == "z-up" and size > 6:
            raise ValueError(
                "axes: z-up takes a matrix of position and velocity alone, since Euler angles do "
                "not carry over; give the rest under start.sigma"
            )
        _square_root(np.array(self.matrix))
        return self


def _square_root(matrix: np.ndarray) -> np.ndarray:
    """A factor F with F·Fᵀ = matrix. It exists for a singular matrix too, unlike Cholesky's."""
    for row in np.flatnonzero(np.diag(matrix) < 0):
        raise ValueError(f"the variance in row {row + 1} is negative; give σ², not a range")
    sigmas = np.sqrt(np.diag(matrix))
    correlation = matrix / np.maximum(np.outer(sigmas, sigmas), 1e-30)
    for row, column in np.argwhere(abs(correlation - correlation.T) > ROUNDING) + 1:
        raise ValueError(
            f"row {row}, column {column} differs from row {column}, column {row}; give the whole "
            "symmetric matrix"
        )
    values, vectors = np.linalg.eigh((correlation + correlation.T) / 2)
    if values[0] < -ROUNDING:
        raise ValueError(
            "is not positive semi-definite, so no starts have it; check its signs and units, and "
            "that the diagonal holds σ²"
        )
    return sigmas[:, None] * ((vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T)


class StartFile(TracedSettings):
    """A CSV file with a start in each row."""

    path: Annotated[str, Field(min_length=1), about("From the scenario file's folder")]
    axes: Annotated[Axes, about("In which its columns are written")] = "y-up"
    rates: Annotated[Rates, about("The frame of its angular velocities")] = "world"
    sha256: Annotated[str | None, about("Of its content; lowgate fills it in")] = None

    short_forms = (AS_TEXT,)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {"path": data} if isinstance(data, str) else data


class Start(TracedSettings):
    """Each value is uniform in its range, unless it is Gaussian about it, or comes from a file."""

    position: Annotated[Ranges, about("m, of the centre of mass; Y is up")]
    velocity: Ranges = Field(default_factory=Ranges, description="m/s")
    attitude_deg: Ranges = Field(default_factory=Ranges, description="Euler angles, R = Ry·Rx·Rz")
    angular_velocity_deg: Ranges = Field(default_factory=Ranges, description="°/s, world frame")
    sigma: Annotated[Sigmas | None, about("These values are Gaussian about their means")] = None
    covariance: Annotated[Covariance | None, about("The same, with correlations")] = None
    truncate: Annotated[Truncation | None, about("Those Gaussians end at this many σ")] = None
    file: Annotated[StartFile | None, about("A CSV file of starts")] = None

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """Of each of `START_KEYS`: a Gaussian's mean twice, and a file's least and most."""
        return [ends for name in GROUPS for ends in getattr(self, name).axes]

    @property
    def middle(self) -> np.ndarray:
        return np.mean(self.ranges, axis=1)

    @property
    def extent(self) -> np.ndarray:
        """The ranges [12, 2], with those of Gaussian values out to `USUAL_SIGMAS`."""
        cut = np.clip(self.truncate or (-math.inf, math.inf), -USUAL_SIGMAS, USUAL_SIGMAS)
        return np.array(self.ranges) + np.outer(np.linalg.norm(self.factor, axis=1), cut)

    @property
    def factor(self) -> np.ndarray:
        """[12, 12], from independent standard Gaussians to each value's offset from its mean."""
        return _factor(self.sigma, self.covariance)

    @property
    def gaussian(self) -> np.ndarray:
        """Which of `START_KEYS` are."""
        return np.count_nonzero(self.factor, axis=1) > 0

    @property
    def is_uniform(self) -> bool:
        return not (self.sigma or self.covariance or self.file)

    @model_validator(mode="after")
    def _check_gaussians(self) -> Self:
        for key in np.array(START_KEYS)[
            _factor(self.sigma, None).any(1) & _factor(None, self.covariance).any(1)
        ]:
            raise ValueError(f"sigma.{key}: the covariance has this value too; keep one")
        for key, (low, high), gaussian in zip(START_KEYS, self.ranges, self.gaussian, strict=True):
            if gaussian and low != high:
                raise ValueError(
                    f"{key}: is Gaussian, so it takes one number, its mean; for a range, remove "
                    "start.sigma or start.covariance"
                )
        if self.truncate and not self.gaussian.any():
            raise ValueError("truncate: has no effect without a sigma or a covariance; remove it")
        return self


@lru_cache(64)
def _factor(sigma: Sigmas | None, covariance: Covariance | None) -> np.ndarray:
    factor = np.diag([value for _, axes in sigma or Sigmas() for _, value in axes]).astype(float)
    if covariance:
        size = len(covariance.matrix)
        turn = np.kron(np.eye(size // 3), FROM_Z_UP if covariance.axes == "z-up" else np.eye(3))
        factor[:size, :size] += _square_root(turn @ np.array(covariance.matrix) @ turn.T)
    return factor
