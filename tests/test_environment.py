"""The training environment, with and without its strategies."""

import math
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import reference
from helpers import begin, state_of, to_table

import lowgate
from lowgate import InputError
from lowgate.control.reference import descent_cost
from lowgate.scenarios.changes import with_overrides
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.loading import load_scenario
from lowgate.scenarios.outcomes import Outcome
from lowgate.scenarios.starts import middle_start
from lowgate.task.actions import DirectControls
from lowgate.task.strategies.limits import ROTATION_EXCEEDED
from lowgate.training.request import Request
from lowgate.training.run import Run
from lowgate.training.snapshots import fly_snapshots


class Bench:
    """Steps an environment with every actuator off, unless told otherwise."""

    def __init__(
        self, name, recipe="thesis-as-printed", stage=0, batch=1, progress=1.0, **overrides
    ):
        # A whole section is meant to stand alone, so it is emptied first.
        for section in {"rewards", "strategies"} & overrides.keys():
            overrides |= {f"{section}.{key}": value for key, value in overrides[section].items()}
            overrides[section] = {}
        manifest = Request(name, recipe, overrides=overrides).resolve()
        plan = manifest.recipe.plan()[stage]
        self.environment = manifest.environment(plan)
        self.tuning, self.batch = self.environment.tuning_at(progress), batch
        self.rng, self.episodes = np.random.default_rng(0), self.environment.initial_state(batch)
        self.compiled = jax.jit(self.environment.step)
        self.step()
        self.first_ticks = self.flight.ticks
        self.restart()  # past the first episode, which may be staggered

    def step(self, main=0):
        action = np.ones((self.environment.action_space.dimensions, self.batch), np.float32)
        action[0] = main
        noise = self.rng.random((self.environment.noise_size, self.batch), np.float32)
        self.episodes, result = self.compiled(self.episodes, action, noise, self.tuning)
        self.report = dict(
            zip(self.environment.report_names, result.report.sum(1).tolist(), strict=True)
        )
        return result

    def step_from(self, main=0, **state):
        self.flight = begin(self.environment.scenario, state_of(**state))[1].flight
        return self.step(main)

    def restart(self):
        self.flight = self.flight.ended(True, Outcome.TIMEOUT)
        return self.step()

    @property
    def flight(self):
        return self.episodes.loop.flight

    @flight.setter
    def flight(self, flight):
        self.episodes = self.episodes._replace(loop=self.episodes.loop._replace(flight=flight))

    @property
    def table(self):
        return to_table(self.flight.state)


def test_periodic_rewards_accrue_each_tick_until_the_flight_ends():
    bench = Bench("3dof-v2")
    assert bench.step_from(position=(-100, 50, 0), velocity=(-5, 0, 0)).reward[0] == -15
    result = bench.step_from(position=(-100, 0.75, 0), velocity=(-5, -5, 0))
    assert (result.reward[0], result.terminated[0]) == (-3 - 500, True)
    assert bench.report["Environment/Cumulative Reward"] == -15 - 503
    assert (bench.report["Rewards/ground_crash"], bench.report["Outcomes/ground_crash"]) == (
        -500,
        1,
    )


def test_a_time_out_shows_its_last_state_and_the_next_step_restarts():
    bench = Bench("3dof-v2", **{"limits.ticks": 10})
    result = bench.step_from(position=(7, 50, 0))
    assert (result.truncated[0], result.terminated[0], result.observation[0, 0]) == (True, False, 7)
    result = bench.step()
    assert (result.reward[0], result.truncated[0], bench.report["episodes"]) == (0, False, 0)
    assert -770 < result.observation[0, 0] < -630


def test_frames_stack_oldest_first_and_clear_on_restart():
    bench = Bench("3dof-v1")
    start = bench.table[0, :6]
    frames = np.reshape(bench.step().observation, (20, 6))
    np.testing.assert_array_equal(frames, [*np.zeros((18, 6)), start, bench.table[0, :6]])
    assert not np.reshape(bench.restart().observation, (20, 6))[:19].any()


def test_continuous_actions_switch_at_their_thresholds():
    action = jnp.array([[-0.9, -0.1, 0.1, 0.4], *[[-0.6, -0.4, 0.4, 0.6]] * 2])
    command = DirectControls(load_scenario("3dof-v3"), True, 10).command(action, None, [])[0]
    assert np.stack(command).tolist() == [[0, 0, 1, 1], *[[-1, 0, 0, 1]] * 2]


def test_continuous_actions_act_in_proportion_where_the_vehicle_can():
    command = DirectControls(
        with_overrides(load_scenario("apollo"), {"envelope": None}), True, 10
    ).command(jnp.tile(jnp.array([-3, -1, 0, 0.5]), (4, 1)), None, [])[0]
    np.testing.assert_allclose(command, [[0.1, 0.1, 0.3, 0.45], *[[-1, -1, 0, 0.5]] * 3], atol=1e-6)


def test_a_failure_forfeits_the_fuel_and_is_graded_by_its_miss():
    bench = Bench("3dof-v3", "direct", rewards={"fuel": 1, "miss": 1}, gravity=0)
    assert bench.step_from(main=1, fuel=4000).reward[0] == pytest.approx(-20 / 8000)
    bench.step_from(position=(10, 1.01, 0), velocity=(0, -3, 0), fuel=4000)
    assert bench.report["Rewards/fuel"] == pytest.approx(-4020 / 8000)
    assert bench.report["Rewards/miss"] == pytest.approx(-math.log(2 * 3))


def test_a_rescued_landing_is_counted_apart():
    bench = Bench("3dof-v3")
    result = bench.step_from(position=(20, 1.01, 0), velocity=(0, -4, 0), fuel=500)
    assert (result.terminated[0], result.reward[0] < -5) == (False, True)
    assert bench.table[0, [0, 1, 4]] == pytest.approx([20, 6, -4.0324])
    assert bench.step_from(position=(0, 1.5, 0), fuel=500).terminated[0]
    counted = ("Outcomes/touchdown", "Outcomes/dirty_touchdown", "Rescues/ground_crash")
    assert [bench.report[name] for name in counted] == [0, 1, 1]
    bench.step()
    bench.step_from(position=(0, 1.5, 0), fuel=500)
    assert [bench.report[name] for name in counted] == [1, 0, 0]


def test_an_overdrawn_landing_is_dirty():
    bench = Bench("3dof-v3")
    assert bench.step_from(main=1, fuel=-7990).observation[6, 0] == -8000
    bench.step_from(position=(0, 1.5, 0), fuel=-1)
    assert bench.report["Outcomes/dirty_touchdown"] == 1


@pytest.mark.parametrize(
    ("outside", "inside"), [((-801, 90, 7), (-750, 90, 7)), ((3, 301, 801), (3, 250, 750))]
)
def test_a_wall_sends_the_lander_back(outside, inside):
    bench = Bench("3dof-v3")
    bench.step_from(position=outside)
    assert bench.table[0, :3] == pytest.approx(inside, abs=1e-3)


def test_hybrid_rescues_of_the_first_stage():
    bench = Bench("6dof", gravity=0)
    bench.step_from(
        position=(1, 2.5, 0), velocity=(0, -4, 0), euler=(0.2, 0, 0), spin=(0, 0.2, 0), fuel=9
    )
    assert bench.table[0] == pytest.approx([1, 10, 0, 0, -2, 0, 1, 0, 0, 0, 0, 0.1, 0, 9])
    assert not bench.step_from(spin=(0, 0.8, 0)).terminated[0]
    assert bench.table[0, 11] == pytest.approx(0.4)
    assert bench.step_from(position=(50, 2, 0), fuel=9).terminated[0]


def test_training_limits_of_the_third_stage():
    bench = Bench("6dof", stage=2)
    cases = [
        ({"euler": (0, 0, math.radians(67))}, -1),
        ({"euler": (0, 0, math.radians(68))}, ROTATION_EXCEEDED),
        ({"euler": (0, 0, math.radians(-23))}, ROTATION_EXCEEDED),
        ({"euler": (0, math.radians(46), 0)}, ROTATION_EXCEEDED),
        ({"position": (101, 50, 0)}, Outcome.OUT_OF_BOUNDS),
        ({"position": (7.4, 3.4, 0)}, Outcome.TOUCHDOWN),
        ({"position": (7.6, 3.4, 0)}, -1),
    ]
    for state, outcome in cases:
        bench.step_from(**state)
        assert bench.flight.outcome[0] == outcome


@pytest.mark.parametrize("name", ["3dof-v3", "6dof"])
def test_every_third_episode_is_a_forced_success_and_goes_unlogged(name):
    bench = Bench(name, batch=500, **{"strategies.fso.period": 2})
    assert bench.table[:, 0].max() < -600
    bench.restart()
    assert set(reference.judge(reference.LANDERS[name], bench.table, 0)) == {"touchdown"}
    result = bench.step()
    assert (result.terminated.all(), result.reward.min() > 0) == (True, True)
    assert not any(bench.report.values())
    bench.step()
    assert bench.table[:, 0].max() < -600


@pytest.mark.parametrize("name", reference.LANDERS)
def test_the_smallest_rip_starts_clear_the_ground(name):
    bench = Bench(name, batch=500, progress=0, **{"strategies.rip.start": 1e-3})
    assert bench.environment.scenario.plant().clearance(bench.flight.state).min() > 0


@pytest.mark.parametrize(("progress", "scale"), [(0, 0.1), (0.25, 0.55), (0.5, 1), (0.9, 1)])
def test_rip_grows_linearly_to_the_full_starts(progress, scale):
    table = Bench("6dof", batch=2000, progress=progress).table
    found = [*table[:, [0, 3, 13]].mean(0), table[:, 12].max()]
    assert found == pytest.approx(np.multiply([-700, 18.3, 8000, math.pi / 16], scale), rel=0.01)


def test_hard_starts_return_to_a_failure():
    bench = Bench("3dof-v2", batch=50, strategies={"hard_starts": {"share": 0.5, "jitter": 0}})
    first = bench.table[:, 0]
    crashed = np.zeros(50, bool)
    again = np.zeros(50, bool)
    while not crashed.all():
        result = bench.step()
        again |= crashed & (bench.table[:, 0] == first)
        crashed |= np.asarray(result.terminated)
    assert 15 < again.sum() < 35


def test_edge_starts_favour_the_ends_and_stay_in_range():
    x = Bench("3dof-v2", batch=4000, strategies={"edge_starts": 1}).table[:, 0]
    assert (x.min() >= -770, x.max() <= -630) == (True, True)
    assert (abs(x + 700) > 35).mean() == pytest.approx(0.5 ** (1 / 3), abs=0.03)


def test_stagger_spreads_the_first_time_outs_only():
    bench = Bench("3dof-v3", batch=1000)
    assert np.percentile(bench.first_ticks, [10, 50, 90]) == pytest.approx(
        [500, 2500, 4500], abs=200
    )
    assert not bench.flight.ticks.any()


@pytest.mark.parametrize(("sink", "lands"), [(0.7, True), (0.8, False)])
def test_touchdown_limits_can_be_tightened(sink, lands):
    bench = Bench("3dof-v2", gravity=0, decision_period=1, **{"strategies.touchdown_scale": 0.75})
    assert bench.step_from(position=(0, 1, 0), velocity=(0, -sink, 0)).terminated[0] == lands


def test_a_rescue_must_cure_its_event():
    with pytest.raises(InputError, match="margin"):
        Request("6dof", overrides={"strategies.dut.out_of_bounds": {"height": 5}}).resolve()


def test_no_strategy_reaches_evaluation(tmp_path):
    overrides = {"steps": 4096, "network.hidden": [8], "strategies.fso": {}, "strategies.rip": {}}
    result = lowgate.train(
        "3dof-v3", "thesis-as-printed", results_dir=tmp_path, overrides=overrides, episodes=200
    )
    assert result.evaluation == lowgate.evaluate("3dof-v3", result.folder, episodes=200)
    assert result.evaluation.outcomes["timeout"] == result.evaluation.outcomes["touchdown"] == 0
    # Plots do fly under the strategies, but from the start of an episode.
    tracks = [track for _, flown in fly_snapshots(Run(result.folder)) for track in flown]
    assert {track.seconds[0] for track in tracks} == {0}
    assert max(track.rescues for track in tracks) > 0


@pytest.mark.parametrize(("fuel", "bonus"), [(5, 1), (-5, 0)])
def test_only_a_landing_within_the_tank_is_fuelled(fuel, bonus):
    paid = {"rewards": {"landing": 2, "fuelled_landing": 1}, "strategies.fuel_overdraft": True}
    bench = Bench("3dof-v3", "default", **paid)
    assert bench.step_from(position=(0, 1.5, 0), fuel=fuel).reward[0] == 2 + bonus


@pytest.mark.slow
def test_every_training_aid_works_on_a_detailed_vehicle():
    lifted = {"height": 5, "velocity_factor": 0}
    aids = {"dut": {"ground_crash": lifted}, "fso": {}, "rip": {}, "fuel_overdraft": True}
    bench = Bench(
        "apollo", "direct", batch=32, progress=0, strategies=aids | {"soft_envelope": True}
    )
    plant = disperse(bench.environment.scenario, bench.episodes.loop.draws).plant()
    assert plant.clearance(bench.flight.state).min() > 0
    flight = bench.flight
    buried = replace(
        flight.state.position, x=flight.state.position.x - 500, y=flight.state.fuel * 0 - 99
    )
    bench.flight = flight._replace(state=flight.state._replace(position=buried))
    bench.step()
    assert bench.flight.flying.all()
    np.testing.assert_allclose(plant.clearance(bench.flight.state), 4.6, atol=0.6)


def test_thrift_counts_typical_descents_and_makes_no_failure_cheap():
    bench = Bench("3dof-v3", "direct", rewards={"thrift": 1})
    typical = descent_cost(bench.environment.scenario, middle_start(bench.environment.scenario))
    assert bench.step_from(main=1, fuel=4000).reward[0] == pytest.approx(-20 / typical)
    crash = bench.step_from(position=(-700, 1.01, 0), velocity=(18, -5, 0), fuel=8000)
    assert crash.reward[0] < -1


def test_margins_and_narrow_grade_only_what_is_near_a_limit():
    bench = Bench("mars", "direct", rewards={"margins": 1}, strategies={"soft_envelope": True})
    half_missing = math.radians(0.95 * 78.75)
    rewards = [
        bench.step_from(main=-1, euler=(0, 0, z), fuel=300).reward[0] for z in (1, half_missing)
    ]
    assert rewards == pytest.approx([0, -0.2 * math.log2(1.25)], abs=0.02)
    bench = Bench("mars", "direct", rewards={"narrow": 1}, strategies={})
    arrival = {"main": -1, "velocity": (0, -1, 0), "fuel": 300}
    rewards = [bench.step_from(position=(x, 1.11, 0), **arrival).reward[0] for x in (1, 4)]
    assert rewards == pytest.approx([0, -0.25], abs=0.01)
