"""The `faults` section of a scenario: what may break in flight, unknown to the pilot."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from lowgate.arrays import Array, namespace
from lowgate.files.settings import Fraction, Positive, TracedSettings, Whole, about, one_of
from lowgate.physics.failures import EVERY_UNIT, Failure
from lowgate.physics.vehicle import Vehicle
from lowgate.scenarios.start import Range

MAX_FAULTS, MAX_MODES = 16, 16
WILDEST_ATTITUDE = 15.0  # °; `rotations.rotate` sets the bound
SENSORS = ("position", "velocity", "attitude", "angular_velocity", "accelerometer", "beams")
_THRUSTER, _SENSOR = ("dies", "weakens", "sticks_open"), ("drops_out", "freezes", "goes_wild")
MODES = {"engine": _THRUSTER, "jet": _THRUSTER, "gimbal": ("jams",)} | dict.fromkeys(
    SENSORS, _SENSOR
)
_ALL_MODES = (*_THRUSTER, "jams", *_SENSOR)
_OWN_KEYS = {"to": "weakens", "size": "goes_wild", "share": "goes_wild"}


def _not_negative(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] < 0:
        raise ValueError(f"must not be negative, and reaches {ends[0]:g}")
    return ends


def _check_unit(value: Any) -> Any:
    if isinstance(value, str) and value.lower() in ("any", "all"):
        return value.lower()
    if type(value) is not int or value < 0:
        raise ValueError(f"expected a number that counts from 0, `any` or `all`, not {value!r:.40}")
    return value


Span = Annotated[Range, AfterValidator(_not_negative)]
Unit = Annotated[Whole | Literal["any", "all"], BeforeValidator(_check_unit)]


class FailureMode(TracedSettings):
    """One way to break. Write `none` for no fault."""

    part: Annotated[Annotated[str, one_of("part", MODES.keys)] | None, about(", ".join(MODES))] = (
        None
    )
    mode: Annotated[
        Annotated[str, one_of("mode", lambda: _ALL_MODES)] | None, about(", ".join(_ALL_MODES))
    ] = None
    unit: Annotated[
        Unit | None,
        about("Its number from 0, `any` or `all`; by default any engine or jet, all beams"),
    ] = None
    to: Annotated[Span | None, about("The share of its thrust and flow that is left")] = None
    size: Annotated[Positive | None, about("A wild reading is off by up to this")] = None
    share: Annotated[Fraction | None, about("Of the readings, that are wild; by default all")] = (
        None
    )
    odds: Annotated[Positive, about("Relative to the other modes")] = 1

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {} if data is None or str(data).lower() in ("none", "nothing") else data

    @model_validator(mode="after")
    def _check_mode(self) -> Self:
        if self.mode and not self.part:
            raise ValueError(f"part: say what {self.mode}: one of {', '.join(MODES)}")
        if self.part and self.mode not in MODES[self.part]:
            raise ValueError(f"mode: for `{self.part}`, give one of {', '.join(MODES[self.part])}")
        for key, mode in _OWN_KEYS.items():
            if getattr(self, key) is not None and self.mode != mode:
                raise ValueError(f"{key}: has no effect unless the mode is {mode}; remove it")
            if getattr(self, key) is None and self.mode == mode and key != "share":
                raise ValueError(f"{key}: the mode {mode} needs this key; add it")
        if self.to and self.to[1] > 1:
            raise ValueError("to: is the share of the thrust that is left; write 70% as 0.7")
        if self.part == "attitude" and (self.size or 0) > WILDEST_ATTITUDE:
            raise ValueError(f"size: is in degrees, and must be at most {WILDEST_ATTITUDE:g}")
        if self.unit is not None and self.part not in ("engine", "jet", "beams"):
            raise ValueError("unit: only engines, jets and beams are numbered; remove it")
        return self

    @property
    def chosen_unit(self) -> int | str:
        usual = "any" if self.part in ("engine", "jet") else "all"
        return usual if self.unit is None else self.unit

    @property
    def has_effect(self) -> bool:
        """False for `none`, for `to: 1` and for `share: 0`."""
        return bool(self.part) and self.to != (1, 1) and self.share != 0

    @property
    def label(self) -> str:
        """In records and reports."""
        if not (self.part and self.mode):
            return "none"
        part = self.part if self.unit in (None, "any") else f"{self.part} ({self.unit})"
        return f"{part}: {self.mode}".replace("_", " ")


class Strike(NamedTuple):
    """A mode as a batch of flights have drawn it."""

    mode: FailureMode
    failure: Failure


class Fault(TracedSettings):
    """Each flight draws one of its modes, and a time. A lone mode's keys may stand beside `at`."""

    at: Annotated[Span, about("s, of its onset: one number, or a range")] = (0, 0)
    lasts: Annotated[Span | None, about("s; by default, to the end")] = None
    one_of: Annotated[tuple[FailureMode, ...], Field(min_length=1, max_length=MAX_MODES)]
    drawn: SkipJsonSchema[Any] = Field(default=None, exclude=True)  # by `draw_names`, once flown

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not (own := data.keys() & FailureMode.model_fields):
            return data
        modes = data.get("one_of") or [{}]
        if not (isinstance(modes, list) and len(modes) == 1 and isinstance(modes[0], dict)):
            raise ValueError(f"{min(own)}: belongs to one of the modes; move it under one_of")
        mode = modes[0] | {key: data[key] for key in own}
        return {key: value for key, value in data.items() if key not in own} | {"one_of": [mode]}

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        whole = handler.resolve_ref_schema(found := handler(schema))
        modes = whole["properties"]["one_of"]
        whole["properties"] |= handler.resolve_ref_schema(modes["items"])["properties"]
        modes["items"] = {"anyOf": [modes["items"], {"enum": ["none", None]}]}
        return found

    @model_validator(mode="after")
    def _check_some(self) -> Self:
        if not any(mode.part for mode in self.one_of):
            raise ValueError("nothing breaks; give it a part and a mode, or remove it")
        return self

    @property
    def draw_names(self) -> list[str]:
        modes = self.one_of
        needed = {
            "mode": len(modes) > 1,
            "unit": any(mode.part and mode.chosen_unit == "any" for mode in modes),
            "at": True,
            "lasts": self.lasts,
            "to": any(mode.to for mode in modes),
        }
        return [name for name, is_needed in needed.items() if is_needed]

    def draws_at(self, uniform: Sequence[Array], units: dict[str, int]) -> list[Array]:
        """From uniform numbers. `units` gives the count of each part."""
        given = dict(zip(self.draw_names, uniform, strict=True))
        xp, zeros = namespace(given["at"]), 0 * given["at"]
        found, odds = {"mode": zeros, "unit": zeros, "to": zeros + 1}, [m.odds for m in self.one_of]
        for number in range(1, len(odds)):
            found["mode"] = found["mode"] + (given["mode"] * sum(odds) >= sum(odds[:number]))
        for number, mode in enumerate(self.one_of):
            own = {"to": _within(mode.to, given["to"])} if mode.to else {}
            if mode.part and mode.chosen_unit == "any":
                count = units[mode.part]
                own["unit"] = xp.minimum(xp.floor(given["unit"] * count), count - 1)
            found |= {key: xp.where(found["mode"] == number, own[key], found[key]) for key in own}
        found["at"] = _within(self.at, given["at"])
        if self.lasts:
            found["lasts"] = _within(self.lasts, given["lasts"])
        return [found[name] for name in given]

    def strikes(self, vehicle: Vehicle) -> Iterator[Strike]:
        """There are none before it has been drawn."""
        drawn = dict(zip(self.draw_names, self.drawn or (), strict=False))
        for number, mode in enumerate(self.one_of) if drawn else ():
            if mode.part:
                onset, unit = drawn["at"], mode.chosen_unit
                if "mode" in drawn:
                    onset = namespace(onset).where(drawn["mode"] == number, onset, math.inf)
                end = onset + drawn.get("lasts", math.inf)
                unit = drawn["unit"] if unit == "any" else EVERY_UNIT if unit == "all" else unit
                full = vehicle.engine.settings[1] if mode.part == "engine" else 1.0
                effect = drawn["to"] if mode.to else 0.0, full * (mode.mode == "sticks_open")
                yield Strike(mode, Failure(mode.part, onset, end, unit, *effect))


def _within(ends: tuple[Array, Array], uniform: Array) -> Array:
    return ends[0] + (ends[1] - ends[0]) * uniform
