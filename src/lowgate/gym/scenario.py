"""`gym:ID` as a scenario."""

import importlib
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import gymnasium
from gymnasium.envs.registration import get_env_id
from pydantic import Field

from lowgate.errors import InputError
from lowgate.files.settings import Settings
from lowgate.user_code import blame

PREFIX = "gym:"
LANDER_ENTRY_POINT = "gymnasium.envs.box2d.lunar_lander:LunarLander"


class GymScenario(Settings):
    """A registered environment, with the arguments that it is made with."""

    # Gymnasium would import whatever stands before a colon, and a stored run must not run code.
    id: Annotated[str, Field(pattern=r"^[\w./-]+$")]
    options: dict[str, Any] = Field(default_factory=dict)  # for `gymnasium.make`

    @property
    def name(self) -> str:
        return PREFIX + self.id

    @property
    def spec(self) -> gymnasium.envs.registration.EnvSpec:
        try:
            return gymnasium.spec(self.id)
        except gymnasium.error.Error as error:
            raise InputError(
                f"{self.name}: {error} If a package of yours registers it, write gym:PACKAGE:ID"
            ) from None

    @property
    def is_lander(self) -> bool:
        return self.spec.entry_point == LANDER_ENTRY_POINT

    def make(self, **extra: Any) -> gymnasium.Env:
        spec = self.spec
        try:
            env = gymnasium.make(spec, **self.options | extra)
            _ = env.observation_space, env.action_space
            return env
        except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
            if "box2d" in str(spec.entry_point):
                remedy = "run `uv pip install '.[box2d]'` in lowgate's checkout"
                raise InputError(f"{self.name} needs Box2D; {remedy}") from None
            raise InputError(f"{self.name} needs a package that is missing: {error}") from None
        except (TypeError, ValueError, AssertionError) as error:
            cause = str(error).partition(" was raised from")[0]
            raise InputError(f"{self.name}: cannot be made; check its options: {cause}") from None
        except Exception as error:
            raise blame(f"{self.name}: cannot be made", error) from error


def names_gym(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(PREFIX)


def load_gym_scenario(source: str | Path) -> GymScenario:
    """From `gym:ID`, or `gym:MODULE:ID`, which first imports the module that registers it."""
    module, _, typed = str(source)[len(PREFIX) :].rpartition(":")
    if module:
        _import(module, source)
    if not re.fullmatch(r"[\w./-]+", typed):
        raise InputError(f"{source}: write gym:ID, as in gym:LunarLanderContinuous-v3")
    latest_ids = {
        get_env_id(spec.namespace, spec.name, None): spec.id
        for spec in sorted(gymnasium.registry.values(), key=lambda spec: spec.version or 0)
    }
    # As for `gymnasium.make`, an ID without a version is the latest version.
    ids = {name: name for name in gymnasium.registry} | latest_ids
    matches = [ids[name] for name in ids if name.lower() == typed.lower()]
    found = GymScenario(id=matches[0] if len(matches) == 1 else ids.get(typed, typed))
    return GymScenario(id=found.spec.id)


def _import(module: str, source: str | Path) -> None:
    """An installed module comes before one in the current folder."""
    sys.path.append(str(Path.cwd()))
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        remedy = "install it, or run lowgate in the folder that holds it"
        raise InputError(f"{source}: {error}; {remedy}") from None
    except Exception as error:
        raise blame(f"{source}: importing it failed", error) from error
