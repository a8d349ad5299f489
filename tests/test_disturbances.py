"""Dispersions, sensor noise and command delay."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import state_of, to_table
from jax.extend.random import threefry2x32_p
from scipy import stats

from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import records_of
from lowgate.evaluation.resilience import widen_starts
from lowgate.evaluation.telemetry import trace
from lowgate.files.overrides import value_at_key
from lowgate.physics.actuators import TICK
from lowgate.scenarios.delay import empty_queue, send
from lowgate.scenarios.dispersions import disperse, draw_names
from lowgate.scenarios.sensors import Noise, Reading, sense
from lowgate.scenarios.starts import evaluation_starts
from lowgate.seeds import hashed_uniform
from lowgate.subjects import policy_of, scenario_of
from lowgate.training.request import Request


def disturbed(name, **values):
    return scenario_of(name, {"disturbances": values})


def test_dispersions_are_uniform_and_leave_the_starts_alone():
    nominal = evaluation_starts(scenario_of("6dof"), 2, range(4000))
    dispersed = evaluation_starts(disturbed("6dof", dry_mass=0.1, steering=0.3), 2, range(4000))
    np.testing.assert_array_equal(dispersed.values, nominal.values)
    dry_mass, thrust, steering = dispersed.draws
    assert stats.kstest(dry_mass, stats.uniform(0.9, 0.2).cdf).pvalue > 0.01
    assert stats.kstest(steering, stats.uniform(0.7, 0.6).cdf).pvalue > 0.01
    assert (thrust == 1).all()


def test_sensor_noise_is_gaussian_in_proportion_to_each_value():
    true = state_of((-700, 150, 0), (18, -5, 0.5), fuel=9)
    many = jax.tree.map(lambda row: jnp.tile(row, 20_000), true)
    noise = Noise(jax.random.uniform(jax.random.key(0), (2, 20_000)), jnp.zeros(20_000, int))
    errors = to_table(sense(disturbed("6dof", sensor_noise=0.05), many, None, noise)) - to_table(
        true
    )
    np.testing.assert_allclose(errors.std(0), [35, 7.5, 0, 0.9, 0.25, 0.025] + [0] * 8, rtol=0.02)
    assert stats.kstest(errors[:, 0] / 35, "norm").pvalue > 0.01


@pytest.mark.parametrize(("ticks", "period"), [(0, 4), (3, 4), (4, 4), (9, 4), (100, 7), (100, 1)])
def test_a_command_arrives_exactly_its_delay_later(ticks, period):
    scenario = disturbed("6dof", command_delay=ticks * TICK)
    queue, arrived, sent = empty_queue(scenario, period, 1, 1), [], np.arange(1.0, 120 // period)
    for command in sent:
        queue, held = send(scenario, queue, jnp.full((1, 1), command), period)
        arrived += [held.at(tick).item() for tick in range(period)]
    assert arrived == [0] * ticks + np.repeat(sent, period)[: len(arrived) - ticks].tolist()


def test_a_flight_feels_its_own_factors_and_the_delay():
    values = {
        "dry_mass": 0.3,
        "thrust": 0.2,
        "steering": 0.2,
        "sensor_noise": 0,
        "command_delay": 0.06,
    }
    campaign = Campaign(disturbed("6dof", **values), policy_of("6dof"), 0)
    starts = campaign.starts(range(1))
    (flight,), (mass, thrust, steering) = trace(campaign, starts), starts.draws[:, 0]
    assert not flight.commands[:, :3].any()
    assert flight.commands[:, 3].any()
    tick = np.flatnonzero(flight.commands[0])[0]
    change, now = np.diff(flight.states)[:, tick] / TICK, 7000 * mass + flight.states[13, tick]
    assert np.linalg.norm(change[3:6] + np.array([0, 1.62, 0])) == pytest.approx(
        55000 * thrust / now, rel=1e-3
    )
    torque = 2500 * steering * np.linalg.norm(flight.commands[1:, tick])
    assert np.linalg.norm(change[10:13]) == pytest.approx(torque / (now * 25 / 6), rel=1e-3)


def test_training_disturbances_reach_training_and_not_the_score():
    added = {"dry_mass": 0.12, "thrust": 0.06, "sensor_noise": 0.05, "command_delay": 0.1}
    manifest = Request("3dof-v3", "direct", overrides={"strategies.disturbances": added}).resolve()
    assert manifest.scenario == scenario_of("3dof-v3")
    environment = manifest.environment(manifest.recipe.plan()[0])
    step, rng = jax.jit(environment.step), np.random.default_rng(0)
    episodes, full = (
        environment.initial_state(500),
        np.float32([[1], [1], [1]]) + np.zeros(500, np.float32),
    )
    for _ in range(2):
        before, noise = episodes, rng.random((environment.noise_size, 500), np.float32)
        episodes, result = step(episodes, full, noise, environment.tuning_at(0))
    gained = (
        episodes.loop.flight.state.velocity.y - before.loop.flight.state.velocity.y
    ) + 1.62 * 0.2
    mass, thrust, *_ = before.loop.draws
    fuel = before.loop.flight.state.fuel
    np.testing.assert_allclose(gained, 0.1 * 25000 * thrust / (7000 * mass + fuel), rtol=2e-3)
    assert mass.std() > 0.05
    exact, _ = manifest.design.observer.observe(Reading(episodes.loop.flight.state), None)
    assert 0.01 < (result.observation[3] - exact[3]).std() < 0.1


def test_wider_starts_stay_clear_of_the_ground():
    wide = widen_starts(scenario_of("3dof-v1"), 7).start
    assert (wide.position.x, wide.position.y, wide.velocity.x) == ((-135, -65), (0.55, 60), (2, 2))


def test_apollo_draws_at_least_what_its_definition_asks():
    scenario = scenario_of("apollo-high-gate")
    starts = evaluation_starts(scenario, 0, range(4000))
    flown, drawn = (
        disperse(scenario, starts.draws),
        dict(zip(draw_names(scenario), starts.draws, strict=True)),
    )
    centre = flown.vehicle.mass_model.centre(1450)
    assert min(-centre.x.min(), centre.x.max(), -centre.z.min(), centre.z.max()) > 0.0299
    for values, low, high in [
        (flown.vehicle.dry_mass, 6860, 7140),
        (flown.vehicle.main_engine.thrust / 43670, 0.97, 1.03),
        (flown.vehicle.main_engine.misalignment_deg, 0, 0.5),
        (flown.ground.slope_deg, 0, 6),
        (flown.ground.bearing_deg, 0, 360),
    ]:
        assert stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 1e-3
    assert stats.kstest(drawn["bias.attitude.z"], "norm").pvalue > 1e-3


@pytest.mark.parametrize("source", ["noise", "bias"])
def test_noise_and_bias_have_their_stated_sizes(source):
    scenario, count = scenario_of("apollo"), 20_000
    true = jax.tree.map(lambda row: jnp.tile(row, count), state_of((-600, 0, 0), fuel=9))
    alone = scenario_of("apollo", {"sensors.noise" if source == "bias" else "sensors.bias": None})
    # One flight's readings, one after another.
    noise = Noise(jnp.full((2, count), 0.25), jnp.arange(count))
    seen = sense(alone, true, evaluation_starts(scenario, 0, range(count)).draws, noise)
    sizes = np.delete((to_table(seen) - to_table(true)).std(0), 6)
    expected = np.repeat([6.3, 0.1, np.radians(0.3) / 2, np.radians(0.1)], 3)
    np.testing.assert_allclose(sizes, [*expected, 0], rtol=0.03)


def test_any_parameter_can_be_dispersed():
    listed = [
        {"key": "gravity", "range": [1, 2]},
        {"key": "Vehicle.Fuel", "spread": 0.5},
        {"key": "disturbances.command_delay", "range": [0, 1]},
    ]
    scenario = scenario_of("6dof", {"disturbances.command_delay": 0, "dispersions": listed})
    campaign = Campaign(scenario, policy_of("6dof"), 0)
    starts = campaign.starts(range(3))
    records = records_of(scenario, campaign.fly_from(starts))
    for flight, used in zip(trace(campaign, starts), records["fuel_used"], strict=True):
        *_, gravity, fuel, delay = starts.draws[:, flight.number]
        assert np.flatnonzero(flight.commands.any(0))[0] == round(delay / TICK)
        assert np.diff(flight.states[4, :2]) == pytest.approx(-gravity * TICK, rel=1e-3)
        assert flight.states[13, 0] == pytest.approx(8000 * fuel)
        assert used == pytest.approx(flight.states[13, 0] - flight.states[13, -1])


def test_training_holds_a_slow_sensors_reading():
    overrides = {"sensors.rate": 2.5, "decision_period": 10}
    manifest = Request("apollo", "direct", overrides=overrides).resolve()
    environment, rng = manifest.environment(manifest.recipe.plan()[0]), np.random.default_rng(0)
    step, episodes, seen = jax.jit(environment.step), environment.initial_state(1), []
    for _ in range(5):
        noise = rng.random((environment.noise_size, 1), np.float32)
        episodes, result = step(
            episodes, np.zeros((4, 1), np.float32), noise, environment.tuning_at(0)
        )
        seen.append(result.observation[0].item())
    assert (np.diff(seen) == 0).tolist() == [True, False, True, False]


def test_every_number_of_the_lander_can_be_dispersed_in_training():
    def keys(data, prefix):
        parts = data.items() if isinstance(data, dict) else enumerate(data[:1])
        for name, value in parts:
            if isinstance(value, dict | list):
                yield from keys(value, f"{prefix}{name}.")
            elif isinstance(value, float):
                yield f"{prefix}{name}"

    data = scenario_of("apollo").to_data()
    chosen = [key for part in ("vehicle", "sensors") for key in keys(data[part], f"{part}.")]
    values = {key: value_at_key(scenario_of("apollo"), key) for key in chosen}
    listed = [{"key": key, "range": [value, value]} for key, value in values.items()]
    assert len(listed) > 55
    manifest = Request("apollo", overrides={"dispersions": listed[:62]}).resolve()
    environment = manifest.environment(manifest.recipe.plan()[0])

    def first_step():
        noise = jnp.zeros((environment.noise_size, 3))
        return environment.step(
            environment.initial_state(3), noise[:4], noise, environment.tuning_at(0)
        )

    assert jax.eval_shape(first_step)[1].observation.shape == (environment.observation_size, 3)


def test_the_noise_is_threefry():
    words = np.random.default_rng(0).integers(2**32, size=(4, 100), dtype=np.uint32)
    expected = np.array(threefry2x32_p.bind(*words)) >> 8
    np.testing.assert_array_equal(hashed_uniform(words[:2], jnp.array(words[2:])), expected / 2**24)
