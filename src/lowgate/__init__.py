"""Train a lunar lander to fly its powered descent, and measure how far it can be trusted."""

import importlib.util
from typing import TYPE_CHECKING, Any

import wrapt

from lowgate.errors import DivergenceError as DivergenceError
from lowgate.errors import InputError as InputError

if TYPE_CHECKING:
    from lowgate.api import *  # noqa: F403

# Gymnasium is slow to import too, so the environments are registered once a program has done so.
wrapt.register_post_import_hook("lowgate.envs.registration:register", "gymnasium")


def __getattr__(name: str) -> Any:
    """JAX takes a second to import, and `lowgate --help` should not wait for it."""
    if name == "__all__":
        return __dir__()
    # `from lowgate import MODULE` asks here first.
    if not name.startswith("_") and not importlib.util.find_spec(f"lowgate.{name}"):
        api = importlib.import_module("lowgate.api")
        if name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'lowgate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["DivergenceError", "InputError", *importlib.import_module("lowgate.api").__all__]
