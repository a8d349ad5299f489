"""A trained network as a pilot."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

import jax

from lowgate.arrays import Array
from lowgate.control.braking import Braking
from lowgate.files.overrides import replaced
from lowgate.pilots.network import TrainedNetwork
from lowgate.pilots.pilot import Pilot, Signature
from lowgate.scenarios.sensors import Reading
from lowgate.task.design import PolicyDesign

PACKAGED = Path(__file__).parent / "packaged"


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Policy(TrainedNetwork[PolicyDesign], Pilot):
    """The whole pilot, from physical state to actuator command."""

    compiles: ClassVar[bool] = True
    trusted: ClassVar[bool] = True
    samples: ClassVar[bool] = True
    design_type = PolicyDesign

    @property
    def signature(self) -> Signature:
        return Signature.of(self.design)

    @property
    def command_names(self) -> tuple[str, ...]:
        return self.design.nominal.vehicle.command_names

    @property
    def proportional(self) -> bool:
        vehicle = self.design.nominal.vehicle
        throttles = vehicle.engine.throttle is not None
        return vehicle.proportional and (self.design.settings.actions != "discrete" or throttles)

    @property
    def braking(self) -> Braking | None:
        return self.design.braking

    def save(self, path: Path) -> None:
        """A pilot knows the starts by their ranges, and no terrain, so its file names no other."""
        design = replaced(self.design, "nominal.start.file", None)
        if design.nominal.ground:
            design = replaced(design, "nominal.ground.elevation", None)
        TrainedNetwork.save(replace(self, design=design), path)

    def decide(self, reading: Reading, memory: Array, noise: Array | None) -> tuple[Array, Array]:
        return self.design.decide(reading, memory, partial(self.choose_with, noise=noise))
