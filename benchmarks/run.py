"""Every measured figure of the docs, against its target.

    make install peers && source .venv/bin/activate && uv pip install --editable ".[benchmarks]"
    python benchmarks/run.py [PART]... [--write] [--keep DIR] [--seeds N...]

With no part it times the product: every feature and interface, and the peers. Run it on an idle
machine. `all` is every part but `gpu`, `ml_agents`, `basilisk` and `pendulum`, which need a device
or an environment of their own. `--write` puts the figures into the manual's tables.
A missed target prints MISSED, and the exit status is 1.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import commands
import environments
import faults
import features
import flight_software
import gpu
import gymnasium_tasks
import landings
import laws
import ml_agents
import moon
import pilots
import rare_events
import reliability
import studies
import tables
import thesis
import throughput
import trust

SPEED = [features.start_up, features.features, environments.environments, throughput.throughput]
OTHERS = [
    *(landings.quick, landings.six_dof, landings.three_dof, landings.three_dof_v3),
    *(landings.apollo, landings.mars, landings.off_policy, landings.other_loads),
    *(landings.own_vehicles, landings.random_vehicles),
    *(laws.laws, laws.bounds, laws.stress, laws.g_fold_cost),
    *(faults.mars_faults, faults.apollo_faults, faults.laws_on_faults, faults.apollo_nav),
    *(moon.apollo_hazards, moon.apollo_pdi, moon.rough_cost, moon.large_elevation),
    *(moon.gear_stability, moon.gear_in_mujoco),
    *(thesis.thesis, thesis.collapse),
    *(studies.departures, studies.ablation, studies.chapter_8, studies.ddpg_paper),
    *(rare_events.known_answers, rare_events.failure_rates, rare_events.ten_million),
    *(flight_software.c_agreement, flight_software.c_targets, flight_software.c_speed),
    *(trust.review, trust.start_file, trust.million, trust.replay, trust.robust),
    *(pilots.benchmark_pilots, pilots.apollo_pilots, pilots.savable),
    *(gymnasium_tasks.gym_default, gymnasium_tasks.gym_ddpg, gymnasium_tasks.gym_quick),
    *(gymnasium_tasks.race, gymnasium_tasks.against_sb3, reliability.kills, reliability.full_disk),
]
APART = [gpu.gpu, ml_agents.ml_agents, flight_software.basilisk, gymnasium_tasks.pendulum]
# A part takes a folder for its runs, and yields whether each of its targets is met.
PARTS = {part.__name__: part for part in SPEED + OTHERS + APART}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"all, {', '.join(PARTS)}")
    parser.add_argument("--keep", metavar="DIR", help="a folder in which the runs stay")
    parser.add_argument("--seeds", type=int, nargs="+", default=commands.SEEDS)
    parser.add_argument("--write", action="store_true", help="rewrite the tables in docs/")
    asked = parser.parse_args()
    names = [part.__name__ for part in SPEED + OTHERS] if asked.parts == ["all"] else asked.parts
    if unknown := set(names) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    commands.SEEDS[:] = asked.seeds
    if asked.write:
        tables.PAGES[:] = (Path(__file__).parents[1] / "docs").glob("*.md")
    with tempfile.TemporaryDirectory() as scratch:
        chosen = [PARTS[name] for name in names] or SPEED
        met = [each for part in chosen for each in part(asked.keep or scratch)]
    sys.exit(not all(met))
