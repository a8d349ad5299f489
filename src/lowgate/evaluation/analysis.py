"""All that is measured of one pilot on one scenario."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from lowgate.devices import in_threads
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.failures import (
    Failures,
    Spread,
    Survivable,
    analyze_failures,
    analyze_landings,
    analyze_margins,
)
from lowgate.evaluation.faults import FaultResult, analyze_faults
from lowgate.evaluation.hazards import Fields, analyze_fields
from lowgate.evaluation.navigation import Consistency, analyze_navigation
from lowgate.evaluation.randomness import count_distinct_flights
from lowgate.evaluation.records import MAX_RECORDS, Records, fly_records, has_landed, take
from lowgate.evaluation.resilience import (
    CurvePoint,
    Tolerance,
    apply_nominal_verdict,
    get_resilience_criteria,
    resilience_curves,
    score_under_stress,
    tolerance,
)
from lowgate.evaluation.scoring import Evaluation, summarize
from lowgate.evaluation.sensitivity import Sensitivity, analyze_sensitivity
from lowgate.evaluation.verification import (
    Verdict,
    judge_records,
    planned_flights,
    validate_navigation_requirements,
)
from lowgate.evaluation.worst_case import WorstCases, search_worst_cases
from lowgate.files.settings import Count, Settings, Whole
from lowgate.optimal.bound import Bound, fuel_bound
from lowgate.optimal.problem import Rules
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

STRESSED_FLIGHTS = 2000
LEAST_BURN = 0.5  # s at full thrust; a ratio to a smaller bound would say nothing
Flights = Annotated[Whole, Field(le=MAX_RECORDS)]


class AnalysisSettings(Settings):
    """The keys of `--set` that belong to `analyze` and `report`."""

    survivable: Survivable = Field(default_factory=Survivable)
    subsample: Count = 200  # the first flights, for the bound
    # Zero leaves a part out. By default both scale with the nominal flights, up to these.
    resilience_flights: Flights | None = None  # for each point; 1000
    search_flights: Flights | None = None  # 16,384


@dataclass(frozen=True)
class Analysis:
    """The result of `analyze`. Its fields are the JSON keys."""

    evaluation: Evaluation
    verdict: Verdict | None  # if the scenario has requirements
    landings: dict[str, Spread]
    margins: dict[str, Spread]  # to the envelope, over all flights
    capped_by_tank: list[str]  # the statistics of the fuel used that a larger tank would raise
    failures: Failures
    faults: list[FaultResult]
    navigation: Consistency | None  # if the scenario has a filter
    fields: Fields | None  # if it has a lidar
    sensitivity: Sensitivity
    stressed: Evaluation  # under `resilience.TOGETHER`
    resilience: dict[str, list[CurvePoint]]
    tolerances: dict[str, Tolerance]  # along each of those curves
    worst_cases: WorstCases | None
    fuel_ratio: Spread | None  # to the bound, if that was asked for
    records: Records = field(repr=False, compare=False)

    def to_data(self) -> dict[str, Any]:
        """Everything but the records."""
        data = asdict(replace(self, records={}))
        del data["records"]
        return data


def analyze_campaign(
    campaign: Campaign, episodes: int, settings: AnalysisSettings, bound: Bound | None = None
) -> Analysis:
    """`bound` covers the campaign's first starts."""
    validate_navigation_requirements(campaign)
    each_point, searched = settings.resilience_flights, settings.search_flights
    if each_point is None:
        each_point = min(episodes, 1000)
    if searched is None:
        searched = min(2 * episodes, 16_384)
    parts: list[Callable[[], Any]] = [
        lambda: fly_records(campaign, episodes),
        lambda: resilience_curves(campaign, each_point) if each_point else {},
    ]
    # Each has a program of its own, and compiling keeps only one core busy.
    records, curves = in_threads(lambda part: part(), parts, campaign.threads)
    scenario, trial_count = campaign.scenario, count_distinct_flights(campaign)
    trials, verdict = take(records, slice(trial_count)), _compute_verdict(campaign, records)
    curves = apply_nominal_verdict(curves, verdict)
    return Analysis(
        summarize(campaign, [records]),
        verdict if scenario.requirements else None,
        analyze_landings(scenario, records),
        analyze_margins(scenario, records),
        capped_by_tank(records),
        analyze_failures(scenario, records, settings.survivable, trial_count),
        analyze_faults(scenario, trials, campaign.pilot.signature.decision_period),
        analyze_navigation(records),
        analyze_fields(campaign, records),
        analyze_sensitivity(scenario, trials),
        score_under_stress(campaign, min(episodes, STRESSED_FLIGHTS)),
        curves,
        {name: tolerance(name, curve) for name, curve in curves.items()},
        search_worst_cases(campaign, searched) if searched else None,
        fuel_ratio(scenario, records, bound) if bound else None,
        records,
    )


def _compute_verdict(campaign: Campaign, records: Records) -> Verdict:
    """On the very flights of `verify`, if there are as many."""
    criteria = get_resilience_criteria(campaign.scenario)
    flights = min(planned_flights(criteria), len(records["flight"]))
    return judge_records(campaign, criteria, [take(records, slice(flights))], flights)


def capped_by_tank(records: Records) -> list[str]:
    """A flight that runs dry would have burnt more. Enough of them cap a statistic."""
    landed, dry = has_landed(records), records["ran_dry"] > 0
    share = dry.sum() / max((landed | dry).sum(), 1)
    above = {"most": 0, "mean": 0.01, "percentile_99": 0.01, "median": 0.5}
    return [name for name, least in above.items() if landed.any() and share > least]


def fuel_ratio(scenario: Scenario, records: Records, bound: Bound) -> Spread | None:
    """Each landing's fuel over the bound of its own start, where that needs a burn at all."""
    paired = take(records, slice(bound.episodes))
    least = bound.fuel[: len(paired["flight"])]
    both = has_landed(paired) & (least > LEAST_BURN * capabilities(scenario).flow)
    return Spread.of(paired["fuel_used"][both] / least[both]) if both.any() else None


def paired_bound(campaign: Campaign, episodes: int, settings: AnalysisSettings) -> Bound:
    """The bound of the campaign's first starts."""
    return fuel_bound(campaign.scenario, min(episodes, settings.subsample), campaign.seed, Rules())
