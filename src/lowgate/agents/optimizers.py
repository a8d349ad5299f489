"""Optimisers, as directions of descent. The learner applies the learning rate."""

from collections.abc import Callable
from typing import Any

import jax
import optax

from lowgate.agents.networks import Layer

# An orthogonal 64 × 64 matrix has entries near 1/8. This makes its steps as long as Adam's.
MUON_GAIN = 3.0


def _adam() -> optax.GradientTransformation:
    # On one long vector, Adam is a few kernels instead of a few for each layer.
    return optax.flatten(optax.scale_by_adam(eps=1e-6))


def _muon() -> optax.GradientTransformation:
    """Orthogonalised momentum for the hidden layers' weights, and Adam for the rest."""

    def labels(layers: list[Layer]) -> Any:
        *hidden, last = jax.tree.map(lambda _: "adam", layers)
        return [*(layer._replace(weight="muon") for layer in hidden), last]

    def axes(weights: Any) -> Any:
        return jax.tree.map(lambda _: optax.contrib.MuonDimensionNumbers(1, 0), weights)

    muon = optax.contrib.scale_by_muon(beta=0.9, weight_dimension_numbers=axes)
    parts = {
        "muon": optax.chain(muon, optax.scale(MUON_GAIN)),
        "adam": optax.scale_by_adam(eps=1e-6),
    }
    return optax.partition(parts, labels)


OPTIMIZERS: dict[str, Callable[[], optax.GradientTransformation]] = {"adam": _adam, "muon": _muon}
