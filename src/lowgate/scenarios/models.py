"""Force and sensor models that users write. A scenario only names them, so loading runs no code."""

import inspect
import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lowgate.arrays import Array
from lowgate.errors import InputError, unknown_name
from lowgate.physics.dynamics import Load, State
from lowgate.physics.rotations import Quaternion
from lowgate.physics.vectors import Vector
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import MAX_NOISE_ROWS, Noise, Reading
from lowgate.user_code import as_numbers, blamed_on, name_of, rows_like

ARGUMENTS = {
    "force": ("state", "seconds"),
    "sensor": ("reading", "truth", "noise"),
    "site": ("lidar",),
}
MAX_NOISE_CALLS = 64  # of one sensor model in one reading


class Model(NamedTuple):
    """A user's function, under the name by which scenarios know it."""

    name: str
    kind: str  # a key of `ARGUMENTS`
    function: Callable[..., Any]

    def __str__(self) -> str:
        return f"the {self.kind} model `{self.name}`"

    def load(self, flown: Scenario, state: State, seconds: Array) -> Load:
        """What a force model gives for this tick."""
        given = self._call(flown, state, seconds)
        paired = isinstance(given, tuple | list) and len(given) == 2
        if paired and not flown.vehicle.turns:
            raise InputError(f"{self}: gives a torque, and this vehicle never turns; leave it out")
        complaint = f"{self}: must return a force, or a force and a torque, as x, y and z"
        parts = given if paired else [given]
        return Load(*(Vector(*rows_like(state.fuel, part, 3, complaint)) for part in parts))

    def read(
        self, flown: Scenario, reading: Reading, truth: State, noise: Noise, source: int
    ) -> Reading:
        """What a sensor model makes of a reading. `source` sets its noise apart from others'."""
        calls = itertools.count()

        def gaussian(rows: int | None = None) -> Array:
            call = next(calls)
            if call >= MAX_NOISE_CALLS or (rows or 1) > MAX_NOISE_ROWS:
                limits = f"{MAX_NOISE_CALLS} calls of {MAX_NOISE_ROWS} rows"
                raise InputError(f"{self}: draws more noise than the limit of {limits}")
            drawn = noise.gaussian(source * MAX_NOISE_CALLS + call, rows or 1)
            return drawn if rows else drawn[0]

        given = self._call(flown, reading, truth, gaussian)
        if not isinstance(given, Mapping):
            raise InputError(f"{self}: must return a dictionary, such as {{'fuel': measured}}")
        estimate, channels = reading.estimate._asdict(), dict(reading.channels)
        for name, value in given.items():
            kind = type(estimate.get(name))
            if name in flown.unmeasured:
                raise InputError(f"{self}: gives a {name}; list that under navigation.uses")
            count = {Vector: 3, Quaternion: 4}.get(kind, 1)
            complaint = f"{self}: `{name}` must have {count} component{'s' * (count > 1)}"
            rows = rows_like(truth.fuel, value if count > 1 else [value], count, complaint)
            (estimate if name in estimate else channels)[name] = (
                kind(*rows) if count > 1 else rows[0]
            )
        return Reading(State(**estimate), reading.seconds, channels)

    def site(self, flown: Scenario, lidar: Any) -> tuple[float, float]:
        """The x and the z that a site model chooses on a map."""
        chosen = as_numbers(self._call(flown, lidar), str(self))
        if chosen.shape != (2,):
            raise InputError(f"{self}: must return the site's x and z")
        return float(chosen[0]), float(chosen[1])

    def _call(self, flown: Scenario, *arguments: Any) -> Any:
        values = self.keywords(flown)
        with blamed_on(str(self)):
            return self.function(*arguments, **values)

    def keywords(self, scenario: Scenario) -> dict[str, Array]:
        """The scenario's parameters for this model, spelt as the function spells them."""
        leading, place = ARGUMENTS[self.kind], f"models.{self.name}"
        parameters = list(inspect.signature(self.function).parameters.values())
        if len(parameters) < len(leading):
            raise InputError(f"{self}: its first arguments must be ({', '.join(leading)})")
        own = {each.name.lower(): each for each in parameters[len(leading) :]}
        given = (scenario.models or {})[self.name]
        for name in given.keys() - own.keys():
            raise InputError(f"{place}: {unknown_name('parameter', name, own)}")
        for name, parameter in own.items():
            if name not in given and parameter.default is parameter.empty:
                raise InputError(f"{place}.{name}: {self} needs this parameter; add it")
        return {own[name].name: value for name, value in given.items()}


_MODELS: dict[str, Model] = {}


def force_model[FunctionT: Callable[..., Any]](function: FunctionT) -> FunctionT:
    """Offer `function(state, seconds, **parameters)` as the scenario key `models.ITS_NAME`.

    At every tick it gets the true state of a batch of landers. It returns the force on each in N,
    or a pair of that and the torque in N·m, in the world frame and in `jax.numpy`.
    """
    return _offer(function, "force")


def sensor_model[FunctionT: Callable[..., Any]](function: FunctionT) -> FunctionT:
    """Offer `function(reading, truth, noise, **parameters)` as the scenario key `models.ITS_NAME`.

    It returns what it measures, by name. A field of the state replaces the estimate's, and any
    other name becomes a channel. `noise()` gives a standard Gaussian number for each lander, and
    `noise(3)` three.
    """
    return _offer(function, "sensor")


def site_model[FunctionT: Callable[..., Any]](function: FunctionT) -> FunctionT:
    """Offer `function(lidar, **parameters)` as the scenario key `models.ITS_NAME`.

    It takes the place of lowgate's choice of a landing site. It is given one flight's `LidarMap`,
    in NumPy's arrays, and returns the site's x and z in m.
    """
    return _offer(function, "site")


def _offer[FunctionT: Callable[..., Any]](function: FunctionT, kind: str) -> FunctionT:
    name = name_of(function).lower()
    _MODELS[name] = Model(name, kind, function)
    return function


def models_of(scenario: Scenario) -> tuple[Model, ...]:
    """The models that a scenario names, in its order. None may be missing."""
    for name in (scenario.models or {}).keys() - _MODELS.keys():
        raise InputError(
            f"models.{name}: this scenario needs your model `{name}`; define it under "
            "@lowgate.force_model, sensor_model or site_model in the program that calls lowgate, "
            "or run `lowgate --models FILE.py COMMAND`"
        )
    models = tuple(_MODELS[name] for name in scenario.models or {})
    for model in models:
        model.keywords(scenario)
    choosers = [model for model in models if model.kind == "site"]
    for model in choosers[bool(scenario.lidar) :]:
        raise InputError(f"models.{model.name}: needs a `lidar` to itself; add one, or remove this")
    return models


def force_model_names(scenario: Scenario) -> list[str]:
    """Those of the force models that a scenario names, in its order."""
    return [model.name for model in models_of(scenario) if model.kind == "force"]
