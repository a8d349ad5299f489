"""Landings, wall time and memory of the built-in recipes.

The first seed trains through the command line, and its time covers the whole process: imports,
compilation, training and the closing score. The other seeds train in this process, which gives the
same policies sooner. Each pilot is then scored on flights that no tuning has seen.
"""

import math
import time
from pathlib import Path

import numpy as np
from commands import FRESH_SEED, SEEDS, train, verdict
from fleet import layout_of, set_tank, write_lander
from tables import interval, landings, percent, rate, row, span

import lowgate
from lowgate.evaluation.records import fly_records, has_landed
from lowgate.subjects import campaign_of, scenario_of

FLIGHTS, LAW_FLIGHTS, MEMORY_GB = 100_000, 10_000, 2
UNSEEN_LANDERS = range(1000, 1012)  # tuning took its landers from the numbers under 1000
EXAMPLES = Path(__file__).parents[1] / "examples"


def more_seeds(count):
    return range(SEEDS[0], SEEDS[0] + count)


def scored(subject, pilot=None, flights=FLIGHTS, **options):
    return lowgate.evaluate(subject, pilot, episodes=flights, seed=FRESH_SEED, **options).to_data()


def trained(
    results,
    scenario,
    least_rate,
    most_seconds,
    seeds=SEEDS,
    recipe="default",
    most_fuel=math.inf,
    flights=FLIGHTS,
):
    """Yields a verdict, and returns the runs."""
    name, (first, seconds, memory) = Path(scenario).stem, train(results, scenario, recipe, seeds[0])
    runs = [first]
    for seed in seeds[1:]:
        where = {"results_dir": results, "run_id": f"{name}-{recipe}-{seed}", "force": True}
        runs.append(lowgate.train(scenario, recipe, seed=seed, episodes=1, **where).folder)
    scores = [scored(run, flights=flights) for run in runs]
    worst = min(scores, key=lambda score: score["success_rate"])
    fuel = [score["fuel_used_mean"] or 0 for score in scores]
    met = worst["success_rate"] >= least_rate and max(fuel) <= most_fuel and seconds <= most_seconds
    yield verdict(f"{name}: training peaks at {memory:.2f} GB", memory <= MEMORY_GB)
    yield row(
        "landings",
        *(f"`{name}`", f"`{recipe}`", span(seeds, "d"), ", ".join(map(rate, scores))),
        *(interval(worst), span(fuel) if any(fuel) else "", f"{seconds:.0f}"),
        keys=2,
        met=met,
    )
    return runs


def quick(results):
    yield from trained(results, "6dof", 0.999, 15, more_seeds(20), "quick")


def six_dof(results):
    yield from trained(results, "6dof", 0.9998, 60, most_fuel=5150)


def three_dof(results):
    for scenario in ("3dof-v1", "3dof-v2"):
        yield from trained(results, scenario, 0.999, 60, more_seeds(20))


def three_dof_v3(results):
    yield from trained(results, "3dof-v3", 0.999, 60)


def apollo(results):
    """On 3% less fuel than the tuned `polynomial`."""
    for scenario in ("apollo", "apollo-high-gate"):
        most_fuel = 0.97 * scored(scenario, "polynomial", LAW_FLIGHTS)["fuel_used_mean"]
        yield from trained(results, scenario, 0.9995, 180, most_fuel=most_fuel)


def mars(results):
    yield from trained(results, "mars", 0.999, 180, most_fuel=255)


def off_policy(results):
    yield from trained(results, "apollo", 0.95, 600, recipe="sac")


def own_vehicles(results):
    for name in ("hopper", "robotic-lander", "mars-lander", "pulsed-jets"):
        run, seconds, _ = train(results, EXAMPLES / f"{name}.yaml", "default", SEEDS[0])
        score = scored(run)
        text = f"{name}: {landings(score)}% in {seconds:.0f} s"
        yield verdict(text, score["success_rate"] >= 0.995 and seconds <= 180)


def random_vehicles(results):
    """Each on the tank with which its own tuned law lands 99%."""
    for number in UNSEEN_LANDERS:
        lander, began = write_lander(number, results), time.perf_counter()
        gains = lowgate.tune(lander, "zem-zev", Path(results, f"gains-{number}.yaml")).file
        seconds = time.perf_counter() - began
        yield verdict(f"{number}, {layout_of(number)}: tuning {seconds:.0f} s", seconds <= 120)
        records = fly_records(campaign_of(lander, scenario_of(lander), gains, 1), LAW_FLIGHTS)
        burnt = np.where(has_landed(records), records["fuel_used"], np.inf)
        enough = min(np.quantile(burnt, 0.991, method="higher"), burnt[burnt < np.inf].max())
        set_tank(lander, float(enough))
        run, seconds, _ = train(results, lander, "default", SEEDS[0])
        ours, law = scored(run), scored(lander, gains, LAW_FLIGHTS)
        saved = 1 - ours["fuel_used_mean"] / law["fuel_used_mean"]
        yield row(
            "vehicles",
            *(number, ..., ..., ..., landings(ours), f"{ours['fuel_used_mean']:.4g}"),
            *(rate(law), f"{law['fuel_used_mean']:.4g}", percent(saved, 0)),
            met=ours["success_rate"] >= 0.995 and saved >= 0 and seconds <= 180,
        )


def other_loads(_):
    """The packaged pilots, with more propellant or a wrong gauge."""
    for name in ("apollo", "apollo-high-gate", "mars", "6dof", "3dof-v3"):
        changes = [{"vehicle.fuel": scenario_of(name).vehicle.fuel * more} for more in (1.15, 1.35)]
        changes += [{"disturbances.fuel_gauge": share} for share in (-0.1, 0.1)]
        scores = [scored(name, flights=4000, overrides=change) for change in changes]
        met = min(score["success_rate"] for score in scores) >= 0.99
        yield row("loads", f"`{name}`", *map(rate, scores), met=met)
