"""Seeded random inputs: files with one wrong value, and vehicles of every make."""

import copy
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import from_table, last_state
from scipy.spatial.transform import Rotation

from lowgate import InputError
from lowgate.files import yaml
from lowgate.physics.actuators import TICK
from lowgate.scenarios.loading import STARTER, load_scenario
from lowgate.subjects import scenario_of
from lowgate.sweeps.plan import read_trials
from lowgate.task.velocity_field import VelocityField
from lowgate.training.recipe_files import CATALOG, load_recipe

EXAMPLES = Path(__file__).parents[1] / "examples"
JUNK = [
    None,
    "",
    "x",
    True,
    -1,
    0,
    1e-9,
    0.5,
    1e9,
    1e99,
    float("nan"),
    [],
    [1],
    [[0]],
    {},
    {"x": "y"},
]


def read_scenario(path):
    scenario = load_scenario(path)
    assert scenario.from_data(yaml.parse(yaml.dump(scenario.to_data()), ""), "") == scenario
    assert np.isfinite(VelocityField.for_scenario(scenario).settling_time)


LOADERS = {
    STARTER: read_scenario,
    CATALOG / "general/guided.yaml": lambda path: load_recipe(
        path, load_scenario("6dof")
    ).recipe.plan(),
    EXAMPLES / "ml-agents.yaml": lambda path: load_recipe(path, load_scenario("3dof-v3")),
    EXAMPLES / "sweep.yaml": lambda path: read_trials(path, path.parent),
}


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@pytest.mark.parametrize("sample", LOADERS, ids=lambda path: path.stem)
def test_one_wrong_value_loads_or_is_refused_by_file_name(sample, tmp_path):
    rng, clean, path, messages = (
        random.Random(0),
        yaml.read_mapping(sample),
        tmp_path / "mine.yaml",
        [],
    )
    for _ in range(40):
        section, key = rng.choice(list(places(data := copy.deepcopy(clean))))
        section[key] = rng.choice(JUNK)
        path.write_bytes(yaml.dump(data))
        try:
            LOADERS[sample](path)
        except InputError as error:
            messages.append(str(error))
    assert len(messages) > 10
    assert [message for message in messages if "mine.yaml" not in message] == []


def random_vehicle(rng):
    def nozzles(count):
        return [
            {
                "position": rng.uniform(-1, -0.5, 3).tolist(),
                "direction": (rng.normal(size=3) / 4 + [0, 1, 0]).tolist(),
            }
            for _ in range(count)
        ]

    changes = {
        "vehicle.centre_of_mass": rng.uniform(-0.1, 0.1, 3).tolist(),
        "vehicle.inertia": {"xx": 300, "yy": 250, "zz": 280, "xy": rng.uniform(-30, 30)},
        "vehicle.tanks.0.position": rng.uniform(-0.5, 0.5, 3).tolist(),
        "vehicle.main_engine.mounts": nozzles(rng.integers(1, 4)),
        "vehicle.main_engine.gimbal": {"limit_deg": rng.uniform(1, 10)},
        "vehicle.main_engine.misalignment_deg": rng.uniform(0, 2),
    }
    return scenario_of(STARTER, changes)


@pytest.mark.parametrize("seed", range(3))
def test_any_vehicle_flies_alike_on_every_heading_and_pays_for_its_speed(seed):
    rng = np.random.default_rng(seed)
    scenario, headings = random_vehicle(rng), Rotation.from_rotvec(np.outer([0, 1, 4], [0, 1, 0]))
    attitudes = (headings * Rotation.random(rng=rng)).as_quat(scalar_first=True)
    vectors = [headings.apply(rng.normal(size=3) * size) for size in (100, 10, 0.2)]
    table = np.hstack([*vectors[:2], attitudes, vectors[2], np.full((3, 1), 60)])

    commands = rng.uniform([0, -1, -1, -1], 1, (10, 4)).repeat(10, 0)
    last = last_state(scenario, from_table(table), commands)
    for vector in (last.position, last.velocity, last.angular_velocity):
        seen = headings.inv().apply(np.array([*vector]).T)
        np.testing.assert_allclose(seen, seen[[0, 0, 0]], atol=2e-3)
    gained = np.array([*last.velocity])[:, 0] - table[0, 3:6] + [0, 1.62 * 100 * TICK, 0]
    assert 0 < np.linalg.norm(gained) <= 300 * 9.80665 * np.log(510 / (450 + last.fuel[0]))
