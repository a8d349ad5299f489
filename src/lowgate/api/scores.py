"""Campaigns of flights: scored, analysed and bounded."""

from pathlib import Path

from lowgate.api.files import list_inputs, output_path
from lowgate.compilation import keeping_programs
from lowgate.errors import InputError
from lowgate.evaluation.analysis import Analysis, AnalysisSettings, analyze_campaign, paired_bound
from lowgate.evaluation.records import MAX_RECORDS
from lowgate.evaluation.scoring import Evaluation, checked_episodes, score
from lowgate.evaluation.verification import criteria_of, planned_flights
from lowgate.files.overrides import Overrides, apply_overrides
from lowgate.files.yaml import lower_keys
from lowgate.gym.scenario import GymScenario
from lowgate.gym.scoring import score_on_gym
from lowgate.optimal.bound import Bound, fuel_bound
from lowgate.optimal.problem import Rules
from lowgate.scenarios.schema import Scenario
from lowgate.subjects import (
    PilotSource,
    campaign_of,
    chosen,
    gym_pilot,
    lander_scenario,
    scenario_of,
)

FLIGHTS, GYM_EPISODES = 10_000, 1000  # by default


@keeping_programs()
def evaluate(
    subject: str | Path,
    pilot: PilotSource | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    sampled: bool = False,
    overrides: Overrides | None = None,
    records: str | Path | None = None,
    address: str | None = None,
) -> Evaluation:
    """Score a pilot by seeded Monte Carlo.

    `subject` is a run folder or a scenario. `pilot` swaps in another run, a packaged policy, an
    ONNX file or a function from observation to action. `overrides` changes the scenario that is
    flown, without telling the pilot. `episodes` defaults to 10,000, or 1000 for `gym:`. `records`
    names a CSV file that gets a row for each flight. `address` names a Ray cluster to fly them on.
    """
    scenario = scenario_of(subject, overrides)
    episodes = episodes_for(episodes, scenario)
    path = (
        output_path(
            records, ".csv", option="--records", inputs=list_inputs(subject, scenario, pilot)
        )
        if records
        else None
    )
    if isinstance(scenario, GymScenario):
        if address:
            raise InputError(f"--address: {scenario.name} is scored on this machine; leave it out")
        flown_by = gym_pilot(chosen(pilot, subject), scenario, seed, sampled)
        return score_on_gym(scenario, flown_by, episodes, seed, sampled, path)
    campaign = campaign_of(subject, scenario, pilot, seed, sampled)
    return score(campaign, episodes, path, address)


@keeping_programs()
def analyze(
    subject: str | Path,
    pilot: PilotSource | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    overrides: Overrides | None = None,
    with_bound: bool = False,
) -> Analysis:
    """Score a pilot, and measure its landings, failures, resilience and worst cases.

    `overrides` also takes the keys of the analysis, such as `survivable.speed`. `with_bound`
    compares the fuel of the first landings with the least possible.
    """
    settings, changes = analysis_settings(overrides)
    scenario = lander_scenario(subject, changes, "analyze")
    campaign = campaign_of(subject, scenario, pilot, seed)
    episodes = analysed_episodes(episodes, scenario)
    return analyze_campaign(
        campaign,
        episodes,
        settings,
        paired_bound(campaign, episodes, settings) if with_bound else None,
    )


@keeping_programs()
def bound(
    subject: str | Path,
    *,
    episodes: int = 100,
    seed: int = 0,
    overrides: Overrides | None = None,
    throttle: tuple[float, float] = (0, 1),
    glide_slope_deg: float | None = 0,
) -> Bound:
    """The least fuel with which a point mass can land from each of `evaluate`'s first starts.

    `throttle` is the main engine's range, as shares of its full thrust. The path stays above a cone
    that rises from the target's rim at `glide_slope_deg`; None lets it go underground.
    """
    rules = Rules(throttle, glide_slope_deg=glide_slope_deg)
    return fuel_bound(
        lander_scenario(subject, overrides, "bound"), checked_episodes(episodes), seed, rules
    )


def episodes_for(given: int | None, scenario: object) -> int:
    default = GYM_EPISODES if isinstance(scenario, GymScenario) else FLIGHTS
    return default if given is None else checked_episodes(given)


def analysed_episodes(given: int | None, scenario: object) -> int:
    """By default, no fewer than `verify` flies, so that both give the same verdict."""
    planned = planned_flights(criteria_of(scenario)) if isinstance(scenario, Scenario) else 0
    return max(episodes_for(given, scenario), 0 if given else min(planned, MAX_RECORDS))


def analysis_settings(overrides: Overrides | None) -> tuple[AnalysisSettings, Overrides]:
    """The settings of an analysis, and the overrides that remain for the scenario."""
    changes = lower_keys(dict(overrides or {}))
    own = [key for key in changes if key.partition(".")[0] in AnalysisSettings.model_fields]
    return apply_overrides(AnalysisSettings(), {key: changes.pop(key) for key in own}), changes
