"""Requirements, rare failures, and what drives a result."""

import csv
import json
import math
import re
import shlex

import numpy as np
import pytest
from helpers import set_flags
from scipy import stats
from scipy.special import ndtr, ndtri

import lowgate
from lowgate.evaluation.rare.estimate import estimate_failures
from lowgate.evaluation.rare.trials import System
from lowgate.evaluation.resilience import CurvePoint, Loss, Tolerance, tolerance
from lowgate.evaluation.sensitivity import failure_shares, variance_shares
from lowgate.evaluation.verification import Criterion
from lowgate.views.wording import input_label


def test_the_numbers_of_flights_are_the_published_ones():
    wilks = Criterion(0.05, 0.95)
    assert [wilks.least_flights(k) for k in range(4)] == [59, 93, 124, 153]
    assert [wilks.allowed_breaches(n) for n in (58, 59, 92, 93)] == [-1, 0, 0, 1]
    for share, confidence in ((0.003, 0.95), (1e-6, 0.99), (0.5, 0.9)):
        criterion = Criterion(share, confidence)
        allowed = criterion.allowed_breaches(flights := criterion.planned_flights())
        assert stats.binom.cdf(allowed, flights, share) <= 1 - confidence
        assert stats.binom.cdf(allowed, flights, share / 2) >= 0.9


def test_verify_agrees_with_the_records_and_sets_its_exit_status(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("lowgate.evaluation.campaign.BLOCK", 1)
    limits = [
        {"record": "fuel_used", "percentile": 90, "at_most": 7000},
        {"record": "Final.Fuel", "percentile": "10%", "at_least": 3000, "confidence": 0.99},
    ]
    changes = {"requirements": {"success_rate": "99.7%", "percentiles": limits}}
    status, output, _ = cli(
        "verify", "6dof", "--json", "--set", f"requirements={json.dumps(changes['requirements'])}"
    )
    verdict = json.loads(output)
    rate, used, left = verdict["requirements"]
    assert (status, verdict["met"], [each["met"] for each in (rate, used, left)]) == (
        1,
        False,
        [True, True, False],
    )

    flights = verdict["episodes"]
    lowgate.evaluate("6dof", episodes=flights, records=tmp_path / "a.csv")
    with (tmp_path / "a.csv").open() as file:
        fuel = np.array([float(row["fuel_used"]) for row in csv.DictReader(file)])
    assert rate["bound"] == pytest.approx(
        stats.binomtest(flights, flights, alternative="greater").proportion_ci().low
    )
    assert (
        used["bound"]
        == stats.quantile_test(fuel, p=0.9, alternative="less").confidence_interval().high
    )
    assert used["margin"] == 7000 - used["bound"]
    assert (
        left["bound"]
        == stats.quantile_test(8000 - fuel, p=0.1, alternative="greater")
        .confidence_interval(0.99)
        .low
    )

    status, output, _ = cli("verify", "6dof", "--set", "requirements.success_rate=0.99")
    assert (status, output.startswith("PASS  at least 99% of flights land")) == (0, True)


def test_a_crash_never_passes_for_a_thrifty_flight():
    limit = {"record": "fuel_used", "percentile": 90, "at_most": 1e5}
    changes = {"requirements.percentiles": [limit], "vehicle.main_engine.thrust": 1}
    (shown,) = lowgate.verify("6dof", overrides=changes).requirements
    assert (shown.met, shown.bound) == (False, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "has none to verify"),
        (["--set", "requirements.success_rate=99.7"], "write 99.7% or 0.997"),
        (["--set", "requirements.success_rate=0.997", "--episodes", 500], "need 998 flights"),
        (["--set", "requirements.success_rate=0.9999999999"], "--rare"),
        (
            ["--set", "requirements.percentiles=[{record: fuel, percentile: 9, at_least: 1}]"],
            "did you mean",
        ),
        (
            ["--set", "requirements.percentiles=[{record: speed, percentile: 0.99, at_most: 1}]"],
            "write 99",
        ),
    ],
)
def test_requirements_that_cannot_be_shown_are_refused(cli, options, cause):
    status, _, message = cli("verify", "6dof", *options)
    assert (status, cause in message) == (2, True)


def two_ways(normal, _):
    margins = np.array([-ndtri(6e-8) - normal[0], -ndtri(4e-8) + normal[1:3].sum(0) / math.sqrt(2)])
    return margins, (margins < 0).any(0)


def by_noise(_, labels):
    margin = -ndtri(1e-5) - ndtri(labels).sum(0) / math.sqrt(len(labels))
    return margin[None], margin < 0


@pytest.mark.parametrize(
    ("run", "chance", "method"),
    [
        (two_ways, 1e-7, "importance sampling"),
        (by_noise, 1e-5, "subset simulation"),
        (lambda normal, _: (2 - normal[:1], normal[0] > 2), ndtr(-2), "plain Monte Carlo"),
    ],
)
def test_rare_intervals_cover_known_answers(run, chance, method):
    covered, rates, methods = 0, [], []
    for seed in range(30):
        system = System(run, 5, 12)
        estimate = estimate_failures(system, 40_000, np.random.default_rng(seed))
        assert system.spent <= 40_000
        methods.append(estimate.method)
        covered += estimate.interval[0] <= chance <= estimate.interval[1]
        rates.append(estimate.failures.rate)
    assert methods.count(method) >= 26  # by chance, unguided trials may overrule a guided estimate
    assert (covered >= 27, np.median(rates)) == (True, pytest.approx(chance, rel=0.3))


def test_no_failure_gives_only_the_exact_bound_of_the_unguided_trials():
    system = System(lambda normal, _: (1 + ndtr(normal), normal[0] > 99), 2)
    estimate = estimate_failures(system, 10_000, np.random.default_rng(0))
    trial_count = len(estimate.plain.indices)
    assert (estimate.failures.rate, estimate.guided_interval) == (0, None)
    assert 5000 <= trial_count <= 10_000
    assert estimate.interval == pytest.approx((0, 1 - 0.025 ** (1 / trial_count)))


def test_a_rare_miss_of_the_target_has_its_closed_form():
    """A coasting lander misses by a Gaussian distance: P = exp(-r²/2σ²)."""
    changes = {
        "gravity": 0,
        "start": {},
        "start.position.y": 2,
        "start.velocity.y": -5,
        "start.sigma.position": [0.9, 0, 0.9],
        "force.noise": 1,
    }
    idle = lowgate.ControlLaw(lambda reading: [0, 0, 0])
    found = lowgate.evaluate_rare("3dof-v1", idle, episodes=30_000, overrides=changes)
    low, high = found.failure_interval
    assert low < math.exp(-(5**2) / (2 * 0.9**2)) < found.guided_interval[1] < 3 * low
    assert high == found.plain_interval[1] > 3 / found.episodes
    assert (found.episodes <= 30_000, found.outcomes) == (True, {"ground_crash": 1})
    assert set(found.drivers) == {"start.position.x", "start.position.z"}


def test_the_command_of_a_rare_failure_flies_it_again(cli, tmp_path):
    options = ["6dof", "--rare", "--episodes", 6000, *set_flags({"disturbances.sensor_noise": 0.3})]
    example = json.loads(cli("evaluate", *options, "--json")[1])["examples"][0]
    command = shlex.split(re.search("lowgate replay.*", cli("evaluate", *options)[1])[0])
    assert cli(*command[1:-1], "again.csv")[0] == 0
    with (tmp_path / "again.csv").open() as file:
        *_, last = csv.DictReader(file)
    speed = math.hypot(*(float(last[f"velocity.{axis}"]) for axis in "xyz"))
    assert speed == pytest.approx(example["speed"], rel=1e-6)
    status, _, message = cli("replay", "apollo", "--case", example["case"], "-o", "a.csv")
    assert (status, "another scenario" in message) == (2, True)


def test_shares_are_the_published_ones_of_ishigami():
    x = np.random.default_rng(0).uniform(-math.pi, math.pi, (4, 50_000))
    y = np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2
    inputs = dict(zip("abcd", x, strict=True))
    assert variance_shares(inputs, y) == pytest.approx({"b": 0.4424, "a": 0.3139}, abs=0.02)
    # With chances of 1/10 and 1/5, the first-order indices are as 9 to 4.
    failed = (x[0] > 0.8 * math.pi) & (x[1] > 0.6 * math.pi)
    shares = failure_shares(
        inputs, {name: row[failed] for name, row in inputs.items()}, failed.sum()
    )
    assert shares == pytest.approx({"a": 9 / 13, "b": 4 / 13}, abs=0.02)


@pytest.mark.slow
def test_a_requirement_is_lost_where_verify_loses_it():
    curve = [
        CurvePoint(x, 1, 1, (1, 1), meets)
        for x, meets in ((0.8, False), (0.9, False), (1, True), (1.1, True))
    ]
    assert tolerance("thrust", curve) == Tolerance(Loss(1, 0.9), None)

    limit = {
        "requirements.percentiles": [{"record": "fuel_used", "percentile": 90, "at_most": 6000}]
    }
    quick = {"resilience_flights": 1000, "search_flights": 0}
    analysis = lowgate.analyze("6dof", episodes=200, overrides=limit | quick)
    loss = analysis.tolerances["dry_mass"].above
    assert (analysis.verdict.met, 0 < loss.lost - loss.kept < 0.06) == (True, True)
    for factor, met in ((loss.kept - 0.04, True), (loss.lost + 0.04, False)):
        assert (
            lowgate.verify("6dof", overrides=limit | {"vehicle.dry_mass": 7000 * factor}).met == met
        )


def test_inputs_are_named_in_words_with_their_units():
    assert list(
        map(
            input_label,
            [
                "drawn.vehicle.centre_of_mass.x",
                "start.angular_velocity_deg.z.magnitude",
                "drawn.vehicle.main_engine.lag",
                "bias.velocity.horizontal",
            ],
        )
    ) == [
        "centre of mass x (m)",
        "size of the start angular velocity z (°/s)",
        "main engine lag (s)",
        "horizontal velocity bias (σ)",
    ]
