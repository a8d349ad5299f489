"""The `lidar` section of a scenario: a map of the site, from which a safe spot is chosen."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from lowgate.arrays import Array, namespace
from lowgate.files.settings import AS_TRUE, NonNegative, Positive, TracedSettings, about

MAX_CELLS = 2000  # along a side
SITE_DRAWS = ("site.x", "site.y", "site.z")
REHEARSED_SLOPE = 0.1


class Lidar(TracedSettings):
    """One map of a square about the target. From then on, the pilot is aimed at the chosen site."""

    height: Annotated[Positive, about("m over the target, at which the map arrives")] = 120
    size: Annotated[Positive, about("m, of the square's side")] = 100
    cell: Annotated[Positive, about("m")] = 0.25
    noise: Annotated[NonNegative, about("m, σ of each cell's height")] = 0.05
    reach: Annotated[Positive, about("m from the target, within which a site is chosen")] = 40
    accuracy: Annotated[
        Positive,
        about(
            "m, the miss that training aims under, and the choice of a site allows for. It is "
            "no landing rule: to judge it, put a requirement on the record `site_distance`"
        ),
    ] = 5
    # In training, the origin is the site, and the pilot is first aimed at a random point beside it.
    rehearsal: SkipJsonSchema[Any] = Field(default=False, exclude=True)

    short_forms = (AS_TRUE,)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {} if data is True else data

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if not 8 <= self.size / self.cell <= MAX_CELLS:
            raise ValueError(f"size over cell must be from 8 to {MAX_CELLS}; change either")
        if self.reach > self.size / 2:
            raise ValueError(f"reach: lies off the map; keep it within {self.size / 2:g}")
        return self

    def random_site(self, uniform: Array) -> list[Array]:
        """Anywhere within reach, for three uniform numbers. A survey finds the real one."""
        xp, (x, y, z) = namespace(uniform), 2 * uniform - 1
        x, z = x * xp.sqrt(1 - z * z / 2), z * xp.sqrt(1 - x * x / 2)
        return [self.reach * x, self.reach * REHEARSED_SLOPE * y, self.reach * z]
