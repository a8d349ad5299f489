"""Multilayer perceptrons over [features, batch] arrays."""

import itertools
import operator
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import Field, model_validator

from lowgate.agents.distributions import FIRST_SPREAD, LEAST_SPREAD, MOST_SPREAD
from lowgate.arrays import namespace
from lowgate.compilation import bfloat16_product, transposed
from lowgate.devices import accelerators
from lowgate.files.settings import Count, Positive, Settings, one_of

MAX_LAYERS = 8
MAX_UNITS, MAX_MEMORY = 2048, 512
LAYER_NORM_EPSILON = 1e-5
LONGEST_RECALL = 20
WIDE = 100  # inputs and outputs, from which a layer's gradients are worth taking in bfloat16

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: namespace(x).where(x > 0, x, 0.0),
    "tanh": lambda x: namespace(x).tanh(x),
    "swish": lambda x: x * (0.5 + 0.5 * namespace(x).tanh(0.5 * x)),
}


class NetworkSettings(Settings):
    """The `network` section of a recipe, for the actor and the critic alike."""

    hidden: Annotated[
        tuple[Annotated[Count, Field(le=MAX_UNITS)], ...], Field(max_length=MAX_LAYERS)
    ] = (64, 64)
    activation: Annotated[str, one_of("activation", ACTIVATIONS.keys)] = "relu"
    layer_norm: bool = False  # before each activation, with no weights of its own
    memory: Annotated[Count | None, Field(le=MAX_MEMORY)] = None  # recurrent units, for PPO
    # The standard deviation of PPO's continuous actions.
    first_spread: Annotated[Positive, Field(lt=MOST_SPREAD)] = FIRST_SPREAD
    least_spread: Positive = LEAST_SPREAD
    critic: Annotated[str, one_of("critic", lambda: ("standard", "ml-agents"))] = "standard"

    @model_validator(mode="after")
    def _check_spreads(self) -> Self:
        if self.least_spread >= self.first_spread:
            raise ValueError(f"least_spread: must be less than first_spread, {self.first_spread:g}")
        return self


class Layer(NamedTuple):
    """One fully connected layer."""

    weight: Array  # [outputs, inputs]
    bias: Array  # [outputs, 1]


def layer_shapes(settings: NetworkSettings, inputs: int, outputs: int) -> list[Layer]:
    """A network's layers as shapes alone, to read stored weights into."""

    def shape(*size: int) -> Any:
        return jax.ShapeDtypeStruct(size, np.float32)

    widths = itertools.pairwise((inputs, *settings.hidden, outputs))
    return [Layer(shape(fan_out, fan_in), shape(fan_out, 1)) for fan_in, fan_out in widths]


def new_layers(
    settings: NetworkSettings, inputs: int, outputs: int, rng: np.random.Generator
) -> list[Layer]:
    """Orthogonal weights, with outputs near zero. Made on the host, so that nothing compiles."""
    gains = [2**0.5] * len(settings.hidden) + [0.01]
    layers = []
    for layer, gain in zip(layer_shapes(settings, inputs, outputs), gains, strict=True):
        left, _, right = np.linalg.svd(rng.normal(size=layer.weight.shape), full_matrices=False)
        weight, bias = np.float32(gain * left @ right), np.zeros(layer.bias.shape, np.float32)
        layers.append(Layer(*jax.device_put((weight, bias))))
    return layers


def actor_shapes(settings: NetworkSettings, inputs: int, outputs: int) -> list[Layer]:
    """With memory, the recurrent cell comes first, and the rest see its units after the inputs."""
    if not (units := settings.memory):
        return layer_shapes(settings, inputs, outputs)
    cell = layer_shapes(NetworkSettings(hidden=()), inputs + units, 2 * units)
    return cell + layer_shapes(settings, inputs + units, outputs)


def new_cell(inputs: int, units: int, rng: np.random.Generator) -> Layer:
    """Its units begin by remembering for 1 to `LONGEST_RECALL` decisions (Tallec and Ollivier)."""
    weight = rng.normal(size=(2 * units, inputs + units)) / np.sqrt(2 * (inputs + units))
    gates = -0.5 * np.log(np.geomspace(1, LONGEST_RECALL, units))
    bias = np.concatenate([gates, np.zeros(units)])[:, None]
    return Layer(*jax.device_put((np.float32(weight), np.float32(bias))))


def remember(cell: Layer, inputs: Array, memory: Array) -> Array:
    """The next memory [units, batch], of a cell with one gate (UGRNN; Collins et al., 2017)."""
    xp, units = namespace(inputs), cell.bias.shape[0] // 2
    multiply = _multiply if xp is jnp else operator.matmul
    both = xp.tanh(multiply(cell.weight, xp.concat([inputs, memory], axis=0)) + cell.bias)
    return memory + (0.5 + 0.5 * both[:units, :]) * (both[units:, :] - memory)


def act(
    actor: list[Layer],
    settings: NetworkSettings,
    inputs: Array,
    memory: Any = None,
    rounded: bool = False,
) -> tuple[Array, Any]:
    """An actor's outputs and its next memory, if it has one."""
    if settings.memory:
        memory, actor = remember(actor[0], inputs, memory), actor[1:]
        inputs = namespace(inputs).concat([inputs, memory], axis=0)
    return forward(actor, settings, inputs, rounded), memory


def forward(
    layers: list[Layer], settings: NetworkSettings, inputs: Array, rounded: bool = False
) -> Array:
    """A network's outputs [outputs, batch] for inputs [inputs, batch].

    `rounded` takes the products between hidden layers in bfloat16, on a CPU.
    """
    multiply = _multiply if namespace(inputs) is jnp else operator.matmul
    *hidden, last = layers
    for number, layer in enumerate(hidden):
        product = _multiply_rounded if rounded and number and not accelerators() else multiply
        sums = product(layer.weight, inputs) + layer.bias
        inputs = ACTIVATIONS[settings.activation](
            _standardize(sums) if settings.layer_norm else sums
        )
    return multiply(last.weight, inputs) + last.bias


def _standardize(units: Array) -> Array:
    xp = namespace(units)
    centred = units - xp.mean(units, axis=0, keepdims=True)
    variance = xp.mean(centred * centred, axis=0, keepdims=True)
    return centred * (1 / xp.sqrt(variance + LAYER_NORM_EPSILON))


@jax.custom_vjp
def _multiply(weight: Array, inputs: Array) -> Array:
    return weight @ inputs


def _multiply_backward(operands: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    weight, inputs = operands
    if min(weight.shape) >= WIDE and not accelerators():
        return (
            bfloat16_product(gradient, transposed(inputs)),
            bfloat16_product(transposed(weight), gradient),
        )
    # XLA would fold this transpose into the product, which then misses the fast CPU kernel.
    keep = jax.lax.optimization_barrier
    # That kernel first rearranges its right operand, so the smaller one goes there.
    for_weight = (
        gradient @ inputs.T if len(inputs) <= len(gradient) else keep(inputs @ gradient.T).T
    )
    return for_weight, keep(weight.T) @ gradient


_multiply.defvjp(lambda weight, inputs: (weight @ inputs, (weight, inputs)), _multiply_backward)


@jax.custom_vjp
def _multiply_rounded(weight: Array, inputs: Array) -> Array:
    return bfloat16_product(weight, inputs)


def _multiply_rounded_backward(
    operands: tuple[Array, Array], gradient: Array
) -> tuple[Array, Array]:
    for_weight, _ = _multiply_backward(operands, gradient)  # rounding would need a slow transpose
    return for_weight, bfloat16_product(transposed(operands[0]), gradient)


_multiply_rounded.defvjp(
    lambda weight, inputs: (bfloat16_product(weight, inputs), (weight, inputs)),
    _multiply_rounded_backward,
)
