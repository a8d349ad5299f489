"""A trained actor, with its design and its file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import jax
from jax import Array

from lowgate.agents.design import Design
from lowgate.agents.networks import Layer, act, actor_shapes
from lowgate.agents.normalizer import Normalizer, normalize
from lowgate.files.tensors import TensorFile, read_tensors, write_tensors


def read_policy_file(path: Path) -> TensorFile:
    return read_tensors(path, "policy", "training with --resume writes it again")


@dataclass(frozen=True)
class TrainedNetwork[DesignT: Design]:
    """The weights of an actor, and all that is needed to use them."""

    design_type: ClassVar[Any]

    design: DesignT = field(metadata={"static": True})
    actor: list[Layer]
    normalizer: Normalizer | None

    def choose(self, observation: Array, noise: Array | None) -> Array:
        """The action of a network without memory."""
        return self.choose_with(observation, None, noise)[0]

    def choose_with(
        self, observation: Array, memory: Any, noise: Array | None
    ) -> tuple[Array, Any]:
        """The action for a raw observation [features, batch], and the network's next memory.

        Given uniform noise, the action is sampled.
        """
        seen, space = normalize(self.normalizer, observation), self.design.action_space
        # A GPU would round products to 10 bits, and so fly another pilot than the exported one.
        with jax.default_matmul_precision("highest"):
            outputs, memory = act(self.actor, self.design.network, seen, memory)
        return space.mode(outputs) if noise is None else space.sample(outputs, noise), memory

    def save(self, path: Path) -> None:
        write_tensors(path, "policy", self.design.to_data(), self)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.from_file(read_policy_file(path))

    @classmethod
    def from_file(cls, file: TensorFile) -> Self:
        design = cls.design_type.from_data(file.header, str(file.path))
        inputs = design.observation_size
        actor = actor_shapes(design.network, inputs, design.action_space.outputs)
        normalizer = Normalizer.identity(inputs) if design.normalizes else None
        return file.restore(cls(design, actor, normalizer))
