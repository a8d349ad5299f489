"""The tuned classical laws, beside the packaged pilots."""

from commands import FRESH_SEED, score
from landings import scored
from tables import landings, rate, row

import lowgate
from lowgate.evaluation.analysis import fuel_ratio
from lowgate.evaluation.records import fly_records
from lowgate.evaluation.resilience import score_under_stress
from lowgate.guidance.catalog import LAWS
from lowgate.scenarios.loading import scenario_names
from lowgate.subjects import campaign_of, scenario_of

FLIGHTS, BOUNDED, MOST_COST = 4096, 200, 10


def laws(_):
    for name in scenario_names():
        scores = [scored(name, pilot, FLIGHTS) for pilot in (name, *LAWS)]
        cells = (
            rate(each) + (f"; {fuel:.0f}" if (fuel := each["fuel_used_mean"]) else "")
            for each in scores
        )
        yield row("laws", f"`{name}`", *cells, met=scores[-1]["success_rate"] >= 0.99)


def bounds(_):
    for name in ("3dof-v3", "6dof", "apollo", "apollo-high-gate", "mars"):
        scenario = scenario_of(name)
        least = lowgate.bound(name, episodes=BOUNDED, seed=FRESH_SEED)
        records = fly_records(campaign_of(name, scenario, None, FRESH_SEED), BOUNDED)
        ratio = fuel_ratio(scenario, records, least)
        cells = f"{least.fuel_used_mean:.0f}", f"{ratio.mean:.3f}", f"{ratio.least:.3f}"
        yield row("bounds", f"`{name}`", *cells, met=ratio.least >= 1 - least.discretization_error)


def stress(_):
    for name in ("apollo", "apollo-high-gate", "mars"):
        campaigns = (campaign_of(name, scenario_of(name), p, FRESH_SEED) for p in (name, *LAWS))
        scores = [score_under_stress(each, FLIGHTS).to_data() for each in campaigns]
        learnt, *classical = (each["success_rate"] for each in scores)
        yield row("stress", f"`{name}`", *map(landings, scores), met=learnt >= max(classical))


def g_fold_cost(_):
    for name in ("6dof", "apollo"):
        planned, closed = (
            score("evaluate", name, 1000, "--pilot", law)["seconds"]
            for law in ("g-fold", "zem-zev")
        )
        yield row(
            "commands",
            f"1000 `{name}` flights by `g-fold`, against `zem-zev`",
            f"{planned:.1f} s against {closed:.1f} s",
            f"{MOST_COST} times as long",
            met=planned <= MOST_COST * closed,
        )
