"""Landings with faults and with real navigation, beside the tuned laws and simpler pilots."""

from commands import FRESH_SEED, SEEDS
from landings import LAW_FLIGHTS, scored, trained
from tables import each, percent, rate, row, span

import lowgate
from lowgate.evaluation.navigation import analyze_navigation
from lowgate.evaluation.records import fly_records
from lowgate.guidance.catalog import LAWS
from lowgate.subjects import campaign_of, scenario_of

MOST_SECONDS, MOST_SURCHARGE, UNTRAINED_FLIGHTS = 360, 0.03, 2000
# The first lacks only the recurrent network, and the second the observers too.
RIVALS = [("default", {"network.memory": None}), ("guided", {})]
EARLY = {"at": [0, 20]}
UNTRAINED = {
    "mars-faults": {
        "An engine falls to 60-100%, at 25-35 s": {
            "part": "engine",
            "mode": "weakens",
            "to": [0.6, 1],
            "at": [25, 35],
        },
        "An engine falls to 35-50%": {"part": "engine", "mode": "weakens", "to": [0.35, 0.5]}
        | EARLY,
        "All engines fall to 70-100%": {
            "part": "engine",
            "mode": "weakens",
            "to": [0.7, 1],
            "unit": "all",
            **EARLY,
        },
        "An engine dies for 1-2 s": {"part": "engine", "mode": "dies", "lasts": [1, 2]} | EARLY,
        "The velocity freezes for 1-5 s": {
            "part": "velocity",
            "mode": "freezes",
            "lasts": [1, 5],
            **EARLY,
        },
    },
    "apollo-faults": {
        "A jet sticks open, at 25-50 s": {"part": "jet", "mode": "sticks_open", "at": [25, 50]},
        "The thrust falls to 70-100%, at 25-50 s": {
            "part": "engine",
            "mode": "weakens",
            "to": [0.7, 1],
            "at": [25, 50],
        },
        "The thrust falls to 55-65%": {"part": "engine", "mode": "weakens", "to": [0.55, 0.65]}
        | EARLY,
        "All jets fall to 50-100%": {
            "part": "jet",
            "mode": "weakens",
            "to": [0.5, 1],
            "unit": "all",
            **EARLY,
        },
        "The gimbal jams": {"part": "gimbal", "mode": "jams"} | EARLY,
        "One velocity in 20 is off by up to 10 m/s": {
            "part": "velocity",
            "mode": "goes_wild",
            "share": 0.05,
            "size": 10,
        },
    },
}


def untrained_rates(scenario, pilots):
    """For each fault that no pilot has trained on: a table's keys, and each pilot's landings."""
    for title, fault in UNTRAINED[scenario].items():
        scores = (
            scored(scenario, pilot, UNTRAINED_FLIGHTS, overrides={"faults": [fault]})
            for pilot in pilots
        )
        keys = f"`{scenario.removesuffix('-faults')}`", title
        yield keys, [percent(score["success_rate"], 1) for score in scores]


def with_faults(results, scenario):
    seeds = [seed + 3 for seed in SEEDS[:3]]  # the first three served to choose the recipe
    runs = yield from trained(results, scenario, 0.999, MOST_SECONDS, seeds)
    rivals = [
        lowgate.train(
            scenario,
            recipe,
            seed=seeds[0],
            episodes=1,
            results_dir=results,
            run_id=f"{scenario}-rival-{recipe}",
            overrides=changes,
            force=True,
        ).folder
        for recipe, changes in RIVALS
    ]
    base = scenario.removesuffix("-faults")
    nominal, *ours = (scored(base, pilot, LAW_FLIGHTS)["fuel_used_mean"] for pilot in (None, *runs))
    yield row(
        "rivals",
        f"`{scenario}`",
        *(f"{rate(score)}; {score['fuel_used_mean']:.0f}" for score in map(scored, rivals)),
        f"{span(ours)}, against {nominal:.0f}",
        met=max(ours) <= (1 + MOST_SURCHARGE) * nominal,
    )
    for keys, rates in untrained_rates(scenario, [runs[0], *rivals]):
        yield row("untrained", *keys, *rates, *[...] * len(LAWS), keys=2)


def laws_on_faults(_):
    for scenario in UNTRAINED:
        for keys, rates in untrained_rates(scenario, LAWS):
            yield row("untrained", *keys, *[...] * (1 + len(RIVALS)), *rates, keys=2)


def mars_faults(results):
    yield from with_faults(results, "mars-faults")


def apollo_faults(results):
    yield from with_faults(results, "apollo-faults")


def apollo_nav(results):
    runs = yield from trained(results, "apollo-nav", 0.995, MOST_SECONDS, SEEDS[:3])
    campaigns = (campaign_of(run, scenario_of(run), None, FRESH_SEED) for run in runs)
    tests = [analyze_navigation(fly_records(campaign, 1000)) for campaign in campaigns]
    yield row(
        "filter",
        "The filter's last NEES, over 1000 flights of each seed",
        each((test.nees for test in tests), ".2f"),
        span(tests[0].band, ".2f"),
        met=all(test.consistent for test in tests),
    )
