"""Reward terms that users write. A recipe only names them, so loading one runs no code."""

from collections.abc import Callable, Mapping
from typing import Any

from jax import Array

from lowgate.errors import InputError
from lowgate.task.rewards.settings import Rewards
from lowgate.task.rewards.term import Step, Term
from lowgate.user_code import blamed_on, name_of, rows_like

_FUNCTIONS: dict[str, Callable[[Step], Any]] = {}


class Custom(Term):
    function: Callable[[Step], Any]

    def __call__(self, step: Step) -> Array:
        culprit = f"the reward term `{name_of(self.function)}`"
        with blamed_on(culprit):
            given = self.function(step)
        return rows_like(step.after.state.fuel, [given], 1, f"{culprit}: must return rewards")[0]


def reward_term[FunctionT: Callable[[Step], Any]](function: FunctionT) -> FunctionT:
    """Offer a function as the recipe key `extra_rewards.NAME`, where NAME is its own.

    It gets a `Step` for a batch of landers and returns a reward for each, in `jax.numpy`.
    """
    name = function.__name__.lower()
    if name in Rewards.model_fields:
        raise InputError(f"reward_term: lowgate has a term `{name}` already; rename the function")
    _FUNCTIONS[name] = function
    return function


def custom_terms(weights: Mapping[str, Any]) -> tuple[tuple[str, Term], ...]:
    for name in weights.keys() - _FUNCTIONS.keys():
        raise InputError(
            f"extra_rewards.{name:.80}: no such term; define a function of that name under "
            "@lowgate.reward_term, and call lowgate.train from the same program"
        )
    return tuple(
        (name, Custom(function=_FUNCTIONS[name], weight=weight)) for name, weight in weights.items()
    )
