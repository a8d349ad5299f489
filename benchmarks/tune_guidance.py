"""Write the gains that lowgate ships, by `lowgate tune`.

python benchmarks/tune_guidance.py [SCENARIO]...
"""

import sys
import time

from commands import verdict

import lowgate
from lowgate.guidance.catalog import LAWS, TUNED
from lowgate.scenarios.loading import scenario_names

MOST_SECONDS = 120


def tune_all(names):
    for name in names:
        for law in LAWS:
            began = time.perf_counter()
            result = lowgate.tune(name, law, TUNED / f"{name}-{law}.yaml")
            took = time.perf_counter() - began
            scores = [
                f"{each.success_rate:.2%} on {each.fuel_used_mean or 0:.4g} kg"
                for each in (result.neutral, result.evaluation)
            ]
            text = f"{name} {law}: from {scores[0]} to {scores[1]} in {took:.0f} s"
            yield verdict(text, took <= MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(not all(list(tune_all(sys.argv[1:] or scenario_names()))))
