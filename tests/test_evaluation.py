import json
import tracemalloc
from dataclasses import replace

import jax
import numpy as np
import pytest
from helpers import slow
from scipy import stats

import lowgate
from lowgate.evaluation import campaign, lanes
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import fly_records
from lowgate.evaluation.scoring import exact_interval
from lowgate.scenarios.loading import CATALOG, load_scenario, scenario_names
from lowgate.subjects import policy_of, scenario_of


@pytest.mark.parametrize(
    ("successes", "trials"), [(0, 10), (10, 10), (275, 300), (99_990, 100_000)]
)
def test_interval_is_clopper_pearson(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="exact")
    assert exact_interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize("name", [slow(n) if "apollo-" in n else n for n in scenario_names()])
def test_packaged_pilots_land(name):
    evaluation = lowgate.evaluate(name, episodes=1000, seed=11)
    assert evaluation.success_rate >= 0.998
    assert sum(evaluation.outcomes.values()) == 1000


@pytest.mark.parametrize("sampled", [False, True])
def test_a_flight_depends_on_its_seed_and_number_alone(sampled, monkeypatch):
    monkeypatch.setattr(campaign, "BLOCK", 700 / 1024)
    flights = Campaign(load_scenario("6dof"), policy_of("6dof"), 3, sampled)
    every = jax.tree.map(lambda *parts: np.concatenate(parts, -1), *flights.fly(2500))
    some = flights.fly_from(flights.starts(range(2100, 2103)))
    for whole, part in zip(jax.tree.leaves(every), jax.tree.leaves(some), strict=True):
        np.testing.assert_array_equal(whole[..., 2100:2103], part)
    assert len(np.unique(every.last.state.position.x)) > 2490


def test_seed_and_sampling_change_the_flights():
    options = [{}, {}, {"seed": 1}, {"sampled": True}]
    fuel = [lowgate.evaluate("6dof", episodes=50, **option).fuel_used_mean for option in options]
    assert fuel[0] == fuel[1]
    assert len(set(fuel)) == 3


def test_overrides_reach_the_physics_without_compiling_again():
    lowgate.evaluate("6dof", episodes=10)
    programs = lanes._fly_own_code._cache_size()
    weak = lowgate.evaluate("6dof", episodes=10, overrides={"vehicle.main_engine.thrust": 5000})
    assert (weak.success_rate, weak.fuel_used_mean) == (0, None)
    assert lanes._fly_own_code._cache_size() == programs


def test_memory_is_flat_in_the_number_of_flights(monkeypatch):
    monkeypatch.setattr(campaign, "BLOCK", 2)

    def peak(episodes):
        tracemalloc.start()
        lowgate.evaluate("3dof-v1", episodes=episodes)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(80_000) < 1.5 * peak(8192)


def test_json_has_the_documented_keys(cli):
    status, output, _ = cli("evaluate", "3dof-v3", "--episodes", 200, "--json")
    result = json.loads(output)
    assert (status, result["episodes"], result["outcomes"]["touchdown"]) == (0, 200, 200)
    assert result["success_interval"] == pytest.approx([0.025 ** (1 / 200), 1])
    assert 3000 < result["fuel_used_mean"] < 8000


def test_a_scenario_file_is_flown_by_a_named_pilot(cli):
    status, _, message = cli("evaluate", CATALOG / "6dof.yaml")
    assert (status, "--pilot" in message) == (2, True)
    from_file = lowgate.evaluate(CATALOG / "6dof.yaml", "6dof", episodes=20)
    assert from_file == lowgate.evaluate("6dof", episodes=20)


def test_a_campaign_sharded_over_two_devices_equals_one_devices(monkeypatch):
    monkeypatch.setattr(campaign, "ACCELERATOR_LANES", 64)
    alone = Campaign(scenario_of("6dof", {"disturbances.sensor_noise": 0.01}), policy_of("6dof"), 3)
    shared = replace(alone, devices=tuple(jax.devices()[:2]))
    state = next(shared.segments(shared.starts(range(200)))).lanes.loop.flight.state
    assert [shard.data.shape for shard in state.fuel.addressable_shards] == [(64,), (64,)]
    one, two = fly_records(alone, 200), fly_records(shared, 200)
    np.testing.assert_array_equal(one["outcome"], two["outcome"])
    # Another width may round a product differently, and so tip a rare choice that ties.
    assert (one["fuel_used"] == two["fuel_used"]).mean() > 0.95
