"""An ML-Agents trainer file as changes to a recipe and a scenario."""

import logging
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowgate.control.mixing import effort_count
from lowgate.errors import InputError, unknown_name
from lowgate.files.overrides import dotted_values, merge
from lowgate.interop.mlagents.schema import (
    PPOBehavior,
    PPOHyperparameters,
    SACBehavior,
    SACHyperparameters,
    TrainerFile,
)
from lowgate.scenarios.schema import Scenario

# Where ML-Agents' linear schedules end.
FINAL_LEARNING_RATE, FINAL_EPSILON, FINAL_BETA = 1e-10, 0.1, 1e-5
SAC_ENVS = 16

Behavior = PPOBehavior | SACBehavior


class Translation(NamedTuple):
    recipe: dict[str, Any]
    scenario_overrides: dict[str, Any]
    seed: int | None


def is_trainer_file(data: dict[str, Any]) -> bool:
    return bool(data.keys() & {"behaviors", "default_settings"}) or _is_flat(data)


def translate(
    data: dict[str, Any],
    path: Path,
    behavior_name: str | None,
    base_recipe: dict[str, Any],
    scenario: Scenario,
) -> Translation:
    """The file gives the learner; `base_recipe` gives what Unity would, such as rewards."""
    if _is_flat(data):
        raise InputError(
            f"{path}: this is ML-Agents' old flat format, without `behaviors`; "
            "convert it with `python -m mlagents.trainers.upgrade_config`"
        )
    file = TrainerFile.from_data(data, str(path))
    behavior = _choose_behavior(file, path, behavior_name)
    parameters = (file.environment_parameters or {}).items()
    overrides = {key: _parameter(key, value, scenario.to_data(), path) for key, value in parameters}
    if ignored := [*behavior.ignored_keys(), *file.ignored_keys()]:
        message = "%s: ignored, since they concern only Unity or its trainer's files: %s"
        logging.getLogger("lowgate").warning(message, path, ", ".join(ignored))
    seed = file.env_settings.seed
    recipe = _recipe(behavior, base_recipe, effort_count(scenario))
    return Translation(recipe, overrides, seed if seed >= 0 else None)


def _is_flat(data: dict[str, Any]) -> bool:
    old_keys = {"trainer", "batch_size", "buffer_size", "hidden_units", "max_steps"}
    sections = (
        data[key] for key in data.keys() - {"behaviors", "default_settings", "ppo", "off_policy"}
    )
    return any(isinstance(section, dict) and section.keys() & old_keys for section in sections)


def _choose_behavior(file: TrainerFile, path: Path, wanted: str | None) -> Behavior:
    behaviors = file.behaviors or {"default_settings": None}
    misplaced = behaviors.keys() & PPOBehavior.model_fields.keys()
    if misplaced or not (file.behaviors or file.default_settings):
        raise InputError(
            f"{path}: behaviors: has no behaviour's name under it; add a line such as `Lander:`, "
            "and indent the settings below that"
        )
    names = [name for name in behaviors if wanted is None or name.lower() == wanted.lower()]
    if not names:
        raise InputError(f"{path}: {unknown_name('behaviour', wanted, behaviors)}")
    if len(names) > 1:
        raise InputError(f"{path}: has behaviours {', '.join(names)}; choose one with --behavior")
    sections = [file.default_settings or {}, behaviors[names[0]] or {}]
    merged = merge(*map(_spell_lambd, sections))
    is_sac = isinstance(merged, dict) and str(merged.get("trainer_type")).lower() == "sac"
    return (SACBehavior if is_sac else PPOBehavior).from_data(merged, f"{path}: {names[0]}")


def _spell_lambd(section: Any) -> Any:
    """The thesis writes `lambda`. It must override an inherited `lambd`, so it is renamed first."""
    values = section.get("hyperparameters") if isinstance(section, dict) else None
    if not isinstance(values, dict) or "lambd" in values:
        return section
    renamed = {"lambd" if key == "lambda" else key: value for key, value in values.items()}
    return section | {"hyperparameters": renamed}


def _between(first: float, final: float, decay: str, span: Any) -> list[float]:
    """A schedule over a span of the whole training, which runs from 0 to 1."""
    return np.interp(span, [0, 1], [first, final]).tolist() if decay == "linear" else [first]


def _ppo(values: PPOHyperparameters, horizon: int, branches: int, span: Any) -> dict[str, Any]:
    envs, decay = math.ceil(values.buffer_size / horizon), values.learning_rate_schedule
    beta = _between(values.beta, FINAL_BETA, values.beta_schedule or decay, span)
    return {
        "envs": envs,
        "rollout_steps": math.ceil(values.buffer_size / envs),
        "minibatch": values.batch_size,
        "epochs": values.num_epoch,
        "gae_lambda": values.lambd,
        "learning_rate": _between(values.learning_rate, FINAL_LEARNING_RATE, decay, span),
        "clip": _between(values.epsilon, FINAL_EPSILON, values.epsilon_schedule or decay, span),
        "clip_branches": True,
        # ML-Agents averages its policy loss over the action branches, but sums their entropies.
        "entropy_weight": [value * branches for value in beta],
    }


def _sac(values: SACHyperparameters, span: Any) -> dict[str, Any]:
    rate = _between(values.learning_rate, FINAL_LEARNING_RATE, values.learning_rate_schedule, span)
    rollout_steps = math.ceil(values.steps_per_update)
    return {
        "algorithm": "sac",
        "envs": SAC_ENVS,
        "rollout_steps": rollout_steps,
        "updates": round(SAC_ENVS * rollout_steps / values.steps_per_update),
        "minibatch": values.batch_size,
        "replay_size": values.buffer_size,
        "random_steps": values.buffer_init_steps,
        "tau": values.tau,
        "temperature": values.init_entcoef,
        "learning_rate": rate,
        "critic_learning_rate": rate,
    }


def _recipe(behavior: Behavior, base: dict[str, Any], branches: int) -> dict[str, Any]:
    network, extrinsic = behavior.network_settings, behavior.reward_signals.extrinsic
    is_sac = isinstance(behavior, SACBehavior)

    def learner(span: Any) -> dict[str, Any]:
        if isinstance(behavior, SACBehavior):
            return _sac(behavior.hyperparameters, span)
        return _ppo(behavior.hyperparameters, behavior.time_horizon, branches, span)

    def stage_learner(span: Any) -> dict[str, Any]:
        schedules = {key: value for key, value in learner(span).items() if isinstance(value, list)}
        return {"ppo": {}, "off_policy": schedules} if is_sac else {"ppo": schedules}

    def strengthen(section: dict[str, Any]) -> dict[str, Any]:
        terms = {name: term for name, term in (section["rewards"] or {}).items() if term}
        weights = {
            n: {"weight": np.dot(t["weight"], extrinsic.strength).tolist()}
            for n, t in terms.items()
        }
        return merge(section, {"rewards": weights}) if terms else section

    # The file describes one training, so each of the base's stages takes its part of a schedule.
    bounds = np.cumsum([0] + [stage["share"] for stage in base["stages"]])
    stages = [
        strengthen(stage) | stage_learner(bounds[index : index + 2] / bounds[-1])
        for index, stage in enumerate(base["stages"])
    ]
    changes: dict[str, Any] = {
        "steps": behavior.max_steps,
        "observations": {"normalize": network.normalize},
        "network": {"hidden": [network.hidden_units] * network.num_layers},
        "stages": stages,
    }
    whole = learner([0, 1]) | {"discount": extrinsic.gamma}
    if memory := network.memory:  # an LSTM's memory is its output and its cell, of half each
        changes["network"]["memory"] = memory.memory_size // 2
    if memory and not is_sac:
        length = whole["sequence_length"] = min(memory.sequence_length, whole["minibatch"])
        whole["rollout_steps"] += -whole["rollout_steps"] % length
        whole["minibatch"] -= whole["minibatch"] % length
    if is_sac:
        changes |= {"actions": "continuous", "ppo": None, "off_policy": whole}
    return merge(strengthen(base), {"ppo": whole} | changes)


def _parameter(key: str, value: Any, scenario: dict[str, Any], path: Path) -> Any:
    """The value that an environment parameter gives to the scenario key of the same name."""
    place, keys = f"{path}: environment_parameters.{key}", dict(dotted_values(scenario))
    if key not in keys:
        raise InputError(f"{place}: {unknown_name('scenario key', key, keys)}")
    match value:
        case int() | float() | str():
            return value
        case {"sampler_type": "constant", "sampler_parameters": {"value": constant}}:
            return constant
        case {
            "sampler_type": "uniform",
            "sampler_parameters": {"min_value": low, "max_value": high},
        } if key.startswith("start."):
            return [low, high]
    raise InputError(
        f"{place}: give a number, or a uniform sampler for a key under `start`; "
        "a curriculum and other samplers are not supported"
    )
