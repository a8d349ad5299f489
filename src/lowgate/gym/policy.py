"""A network trained on a Gymnasium environment."""

from dataclasses import dataclass

import jax

from lowgate.gym.design import GymDesign
from lowgate.pilots.network import TrainedNetwork


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class GymPolicy(TrainedNetwork[GymDesign]):
    design_type = GymDesign
