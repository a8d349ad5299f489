"""Every pilot on the same starts of each scenario, beside the bound, as Markdown tables."""

import time
from pathlib import Path

import numpy as np
from commands import FRESH_SEED, verdict

import lowgate
from lowgate.evaluation.analysis import fuel_ratio
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import has_landed, records_of
from lowgate.evaluation.scoring import percent
from lowgate.evaluation.telemetry import trace
from lowgate.evaluation.timing import decision_latency
from lowgate.guidance.catalog import LAWS
from lowgate.subjects import lander_pilot, scenario_of

FLIGHTS = 10_000
SETTINGS = {"resilience_flights": 0, "search_flights": 0}
HEADINGS = (
    "Pilot | Landings (95% interval) | Miss (m) | Speed (m/s) | Fuel (kg) | × bound | "
    "Under stress | Decision (ms)"
)


def row(name, pilot, bound, subsample):
    settings = SETTINGS | {"subsample": subsample}
    found = lowgate.analyze(name, pilot, episodes=FLIGHTS, seed=FRESH_SEED, overrides=settings)
    campaign = Campaign(scenario_of(name), lander_pilot(pilot, name), FRESH_SEED)
    latency = decision_latency(campaign, *trace(campaign, campaign.starts(range(1))))
    score, ratio = found.evaluation, bound and fuel_ratio(campaign.scenario, found.records, bound)
    stressed = percent(found.stressed.success_rate, found.stressed.episodes)
    rate, low, high = (
        percent(each, score.episodes) for each in (score.success_rate, *score.success_interval)
    )
    cells = [
        "learnt" if pilot == name else f"`{pilot}`",
        f"{rate} ({low[:-1]} to {high[:-1]})",
        *(f"{found.landings[measure].mean:.2f}" for measure in ("distance", "speed")),
        *((f"{score.fuel_used_mean:.0f}", f"{ratio.mean:.3f}") if ratio else ("", "")),
        stressed,
        f"{1000 * latency.mean:.2f} ({1000 * latency.longest:.1f})",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return score, ratio


def compare(name, subsample=500):
    bound = None
    if scenario_of(name).vehicle.fuel:
        began = time.perf_counter()
        bound = lowgate.bound(name, episodes=subsample, seed=FRESH_SEED)
        each = (time.perf_counter() - began) / subsample
        yield verdict(f"{name}: {bound.to_data()}, {each:.3f} s a start", each <= 0.25)
    print(f"\n| {HEADINGS} |\n" + "|---" * 8 + "|")
    (learnt, ratio), *classical = rows = [
        row(name, pilot, bound, subsample) for pilot in (name, *LAWS)
    ]
    rates = [score.success_rate for score, _ in classical]
    if bound:
        least = min(each.least for _, each in rows)
        yield verdict(f"the lowest ratio is {least:.4f}", least >= 1 - bound.discretization_error)
    if name == "6dof":
        rivals = [score.fuel_used_mean for score, _ in classical if score.success_rate >= 0.95]
        met = bool(rivals) and learnt.fuel_used_mean < min(rivals)
        yield verdict("a classical pilot lands 95%, and the learnt one needs less fuel", met)
    elif name in ("3dof-v2", "3dof-v3"):
        yield verdict("each classical pilot lands 99%", min(rates) >= 0.99)
    if name == "3dof-v3":
        yield verdict("the learnt pilot is within 1.05× its bound", ratio.mean <= 1.05)


def savable(results):
    """Whether another pilot lands from the starts at which the packaged `6dof` one fails.

    It tries the closed-form laws, then the runs of earlier parts.
    """
    scenario = scenario_of("6dof")

    def campaign(pilot):
        return Campaign(scenario, lander_pilot(pilot, "6dof"), FRESH_SEED)

    def failed(flights):
        return flights.starts.numbers[~has_landed(records_of(scenario, flights))]

    left = np.concatenate([failed(flights) for flights in campaign("6dof").fly(1_000_000)])
    print(f"the packaged pilot fails from {len(left)} of a million starts")
    for other in map(campaign, ("zem-zev", "polynomial", *sorted(Path(results).glob("6dof-*")))):
        if len(left):
            left = failed(other.fly_from(other.starts(left)))
            print(f"{len(left)} are left after the next pilot")
    yield verdict(f"no pilot here lands from {len(left)}", not len(left))


def benchmark_pilots(_):
    for name in ("6dof", "3dof-v3", "3dof-v2", "3dof-v1"):
        yield from compare(name)


def apollo_pilots(_):
    for name in ("apollo", "apollo-high-gate", "mars"):
        yield from compare(name, subsample=100)
