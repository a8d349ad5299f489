"""Values that change as training goes on."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, PlainSerializer

from lowgate.files.settings import Fraction, NonNegative, Number, Positive

# One number, or a list of numbers spread evenly from the start of a stage to its end.
_SCHEDULE = (
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    PlainSerializer(lambda values: values[0] if len(values) == 1 else list(values), Any),
)
Schedule = Annotated[tuple[Number, ...], *_SCHEDULE]
NonNegativeSchedule = Annotated[tuple[NonNegative, ...], *_SCHEDULE]
PositiveSchedule = Annotated[tuple[Positive, ...], *_SCHEDULE]
FractionSchedule = Annotated[tuple[Fraction, ...], *_SCHEDULE]


def value_at(schedule: tuple[float, ...], progress: float) -> np.float32:
    """The schedule's value at a progress from 0 to 1, by linear interpolation."""
    return np.float32(np.interp(progress * (len(schedule) - 1), range(len(schedule)), schedule))
