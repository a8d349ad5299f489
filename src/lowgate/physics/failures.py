"""Actuators that fail in flight."""

from collections.abc import Sequence
from typing import NamedTuple

from lowgate.arrays import Array, namespace

EVERY_UNIT = -1


class Failure(NamedTuple):
    """For a while, a part gets `gain` times the setting that it is told, plus `forced`."""

    part: str  # engine, jet or gimbal; a jammed gimbal stays where it is
    onset: Array  # s; infinite for a flight that is spared
    end: Array
    unit: Array  # the number of the engine or the jet, or `EVERY_UNIT`
    gain: Array
    forced: Array

    def is_active(self, seconds: Array) -> Array:
        return (seconds >= self.onset) & (seconds < self.end)


def with_failures(
    failures: Sequence[Failure], part: str, settings: Sequence[Array], seconds: Array
) -> list[Array]:
    """What each unit of a part really does, for the settings that they are told."""
    settings = list(settings)
    for each in (each for each in failures if each.part == part):
        xp, active = namespace(seconds), each.is_active(seconds)
        for number, setting in enumerate(settings):
            struck = active & ((each.unit == number) | (each.unit == EVERY_UNIT))
            settings[number] = xp.where(struck, setting * each.gain + each.forced, setting)
    return settings
