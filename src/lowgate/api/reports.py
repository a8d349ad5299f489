"""The report: what is flown for it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.api.files import list_inputs, output_path
from lowgate.api.scores import analysed_episodes, analysis_settings
from lowgate.compilation import keeping_programs
from lowgate.errors import InputError
from lowgate.evaluation.analysis import Analysis, AnalysisSettings, analyze_campaign, paired_bound
from lowgate.evaluation.rare.flights import FLIGHTS as RARE_FLIGHTS
from lowgate.evaluation.rare.flights import estimate_rare_failures
from lowgate.evaluation.records import has_landed, take
from lowgate.evaluation.telemetry import trace
from lowgate.evaluation.timing import decision_latency
from lowgate.files.atomic import write_atomically
from lowgate.files.overrides import Overrides, dotted_values
from lowgate.gym.scenario import GymScenario
from lowgate.gym.scoring import score_on_gym
from lowgate.optimal.feasibility import check_feasibility
from lowgate.subjects import (
    PilotSource,
    campaign_of,
    gym_pilot,
    name_of,
    run_at,
    scenario_of,
)
from lowgate.training.history import Row, read_metrics, trained_share
from lowgate.training.run import Run
from lowgate.views.replay_command import ReplayCommand

MAX_PILOTS = 8  # a browser keeps only so many 3-D views
SHOWN_FLIGHTS, SHOWN_FAILURES = 20, 5


@keeping_programs()
def report(
    subject: str | Path,
    output: str | Path,
    pilots: Sequence[PilotSource] | PilotSource = (),
    *,
    episodes: int | None = None,
    seed: int = 0,
    overrides: Overrides | None = None,
    with_bound: bool = False,
    rare: bool = False,
) -> Path:
    """Write `analyze`'s findings as one HTML file, for `pilots` or else the subject's own.

    `rare` adds each pilot's failure rate by `evaluate_rare`.
    """
    from lowgate.views.report.flight_charts import Entry
    from lowgate.views.report.page import Setting, gym_report, lander_report

    sources: Any = (pilots or [subject]) if isinstance(pilots, list | tuple) else [pilots]
    if len(sources) > MAX_PILOTS:
        raise InputError(f"--pilot: a report takes at most {MAX_PILOTS}; make several")
    settings, changes = analysis_settings(overrides)
    scenario = scenario_of(subject, changes)
    path = output_path(output, ".html", inputs=list_inputs(subject, scenario, *sources))
    episodes, names = analysed_episodes(episodes, scenario), [name_of(source) for source in sources]
    names = [name + _remark(source) for name, source in zip(names, sources, strict=True)]
    if len(set(names)) < len(names):
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    histories = [_history(source) for source in sources]
    run = run_at(subject)
    title = f"{run.manifest().scenario_name}: {name_of(subject)}" if run else name_of(subject)

    if isinstance(scenario, GymScenario):
        if with_bound or rare or settings != AnalysisSettings():
            raise InputError(
                f"{scenario.name}: has no bound or failure analysis; leave their options out"
            )
        flown_by = [gym_pilot(source, scenario) for source in sources]
        scores = [score_on_gym(scenario, each, episodes, seed) for each in flown_by]
        page = gym_report(title, scenario, list(zip(names, scores, histories, strict=True)))
    else:
        campaigns = [campaign_of(subject, scenario, source, seed) for source in sources]
        least, entries = paired_bound(campaigns[0], episodes, settings) if with_bound else None, []
        for name, source, campaign, history in zip(
            names, sources, campaigns, histories, strict=True
        ):
            analysis = analyze_campaign(campaign, episodes, settings, least)
            worst = _worst_failures(analysis)
            numbers = {*analysis.records["flight"][:SHOWN_FLIGHTS], *(each[0] for each in worst)}
            flights = trace(campaign, campaign.starts(np.array(sorted(numbers))))
            latency = decision_latency(campaign, flights[0])
            command = ReplayCommand(subject, source, changes, scenario)
            found = estimate_rare_failures(campaign, RARE_FLIGHTS) if rare else None
            entries.append(Entry(name, analysis, flights, latency, history, command, worst, found))
        findings = check_feasibility(scenario, campaigns[0].pilot.braking)
        setting = Setting(scenario, findings, *_changes(subject, changes))
        page = lander_report(title, setting, entries, least)
    write_atomically(path, page)
    return path


def _run(source: PilotSource) -> Run | None:
    return run_at(source) if isinstance(source, str | Path) else None


def _remark(source: PilotSource) -> str:
    share = trained_share(run) if (run := _run(source)) else 1
    return f" (unfinished, {int(100 * share)}% trained)" if share < 1 else ""


def _history(source: PilotSource) -> list[Row]:
    run = _run(source)
    return read_metrics(run) if run and run.metrics_path.exists() else []


def _worst_failures(analysis: Analysis) -> list[tuple[int, str, float]]:
    failures = take(analysis.records, ~has_landed(analysis.records))
    worst = take(failures, np.argsort(-failures["speed"])[:SHOWN_FAILURES])
    return list(
        zip(*(worst[name].tolist() for name in ("flight", "outcome", "speed")), strict=True)
    )


def _changes(subject: str | Path, overrides: Overrides) -> tuple[dict[str, Any], dict[str, Any]]:
    """The overrides that change a flight, and the numbers that they replace."""
    before = dict(dotted_values(scenario_of(subject).to_data()))
    changed = {k: v for k, v in dotted_values(overrides) if not k.startswith("requirements")}
    return changed, {
        key: f"{was:g}" if type(was := before.get(key)) is float else None for key in changed
    }
