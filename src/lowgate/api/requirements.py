"""What a design review asks: whether the requirements are shown, and how rare a failure is."""

from collections.abc import Callable
from pathlib import Path

from lowgate.compilation import keeping_programs
from lowgate.evaluation.rare.flights import FLIGHTS, RareEstimate, estimate_rare_failures
from lowgate.evaluation.scoring import checked_episodes
from lowgate.evaluation.verification import Verdict, verify_campaign
from lowgate.files.overrides import Overrides
from lowgate.subjects import PilotSource, campaign_of, lander_scenario


@keeping_programs()
def verify(
    subject: str | Path,
    pilot: PilotSource | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    overrides: Overrides | None = None,
    address: str | None = None,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Verdict:
    """Judge the scenario's `requirements` on the first flights of `evaluate`'s campaign.

    By default it flies as many as a pilot needs to pass nine times in ten, if it breaks each limit
    half as often as it may. `address` names a Ray cluster to fly them on. `on_progress` is told
    the share that is done.
    """
    campaign = campaign_of(subject, lander_scenario(subject, overrides, "verify"), pilot, seed)
    return verify_campaign(
        campaign, episodes if episodes is None else checked_episodes(episodes), on_progress, address
    )


@keeping_programs()
def evaluate_rare(
    subject: str | Path,
    pilot: PilotSource | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    overrides: Overrides | None = None,
    on_progress: Callable[[float], None] = lambda _: None,
) -> RareEstimate:
    """`evaluate --rare`: the rate of failures however rare, from at most 100,000 `episodes`."""
    campaign = campaign_of(subject, lander_scenario(subject, overrides, "--rare"), pilot, seed)
    flights = FLIGHTS if episodes is None else checked_episodes(episodes)
    return estimate_rare_failures(campaign, flights, on_progress)
