"""A campaign on a Ray cluster. A flight follows from its number, so any node may fly it."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

from lowgate import progress
from lowgate.cluster import joined
from lowgate.compilation import keeping_programs, prepare_jax
from lowgate.errors import InputError
from lowgate.evaluation.campaign import BLOCK, LANES, Campaign
from lowgate.evaluation.records import Records, records_of
from lowgate.pilots.pilot import Pilot
from lowgate.scenarios.schema import Scenario


def fly_blocks(campaign: Campaign, episodes: int, address: str | None) -> Iterator[Records]:
    """The records of the first flights, in order, from that cluster or else from this machine."""
    if address is None:
        return (records_of(campaign.scenario, flights) for flights in campaign.fly(episodes))
    refuse_local_parts(campaign.scenario)
    if not campaign.pilot.trusted:
        raise InputError("--address: only a run or a law flies on a cluster; leave out --address")
    return _on_cluster(campaign, episodes, address)


def refuse_local_parts(scenario: Scenario) -> None:
    local = {
        "start.file": scenario.start.file,
        "ground.elevation": scenario.ground and scenario.ground.elevation,
        "models": scenario.models,
    }
    for key in (key for key, used in local.items() if used):
        raise InputError(f"{key}: a cluster's nodes lack what it names; leave out --address")


def _on_cluster(campaign: Campaign, episodes: int, address: str) -> Iterator[Records]:
    with joined(address, fly_elsewhere) as (ray, start):
        cores = max(int(ray.cluster_resources().get("CPU", 1)), 1)
        size = min(max(math.ceil(episodes / cores), LANES), BLOCK * LANES)
        shared = ray.put((campaign.scenario, campaign.pilot, campaign.seed, campaign.sampled))
        blocks = (range(n, min(n + size, episodes)) for n in range(0, episodes, size))
        tasks = (start(shared, block) for block in blocks)
        waiting = deque(islice(tasks, 2 * cores))  # so that memory does not grow with the flights
        while waiting:
            try:
                records = ray.get(waiting.popleft())
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", error)
                raise InputError(f"--address {address}: a node failed ({cause})") from None
            waiting.extend(islice(tasks, 1))
            progress.count("flights", len(records["flight"]))
            yield records


def fly_elsewhere(parts: tuple[Scenario, Pilot, int, bool], numbers: range) -> Records:
    prepare_jax()
    with keeping_programs():
        campaign = Campaign(*parts)
        return records_of(campaign.scenario, campaign.fly_from(campaign.starts(numbers)))
