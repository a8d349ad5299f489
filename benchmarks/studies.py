"""The sweeps in `sweeps/`, which repeat the studies of the thesis and of the DDPG paper."""

import statistics
from pathlib import Path

from scipy import stats
from tables import each, percent, row

import lowgate

SWEEPS = Path(__file__).parents[1] / "sweeps"


def swept(file, results):
    """The trials of each setting, in the order of their seeds."""
    sweep, settings = lowgate.sweep(file, results_dir=results), {}
    if sweep.failures:
        raise SystemExit(f"{file.name}: {sweep.failures[0]['error']}")
    for trial in sweep.trials:
        settings.setdefault(trial["setting"], []).append(trial)
    return settings.items()


def column(trials, name):
    return [trial[name] for trial in trials]


def rates(shares):
    return ", ".join(percent(share, 1) for share in shares)


def departures(results):
    for file in sorted(SWEEPS.glob("thesis-*.yaml")):
        scenario = f"`{file.stem.removeprefix('thesis-')}`"
        for arm, trials in swept(file, results):
            both = (rates([t["success_rate"], t["sampled_success_rate"]]) for t in trials)
            yield row("departures", arm, scenario, ..., ..., ..., "; ".join(both), keys=2)


def ablation(results):
    small, large = (
        dict(swept(SWEEPS / f"ablation-{n}.yaml", results)) for n in ("3dof-v3", "6dof")
    )
    for arm in small:
        cells = []
        for trials in (small[arm], large[arm]):
            shares = column(trials, "success_rate")
            cells += [rates(shares), percent(statistics.mean(shares), 0)]
        yield row("ablation", arm, *cells)


def chapter_8(results):
    for file in sorted(SWEEPS.glob("chapter8-*.yaml")):
        for setting, trials in swept(file, results):
            rewards, shares = column(trials, "final_reward"), column(trials, "success_rate")
            study = file.stem.removeprefix("chapter8-").replace("-", " ").capitalize()
            value = setting.rpartition("=")[2]
            yield row("chapter-8", study, value, each(rewards, ".0f"), rates(shares), keys=2)


def ddpg_paper(results):
    for name, steps in (("exploration", "50,000"), ("long", "500,000")):
        for recipe, trials in swept(SWEEPS / f"ddpg-{name}.yaml", results):
            returns = column(trials, "return_mean")
            low, high = stats.ttest_1samp(returns, 0).confidence_interval()
            yield row(
                "ddpg-paper",
                *(f"`{recipe}`", steps, each(returns, ".0f")),
                f"{statistics.mean(returns):.0f} ({low:.0f} to {high:.0f})",
                f"{statistics.mean(column(trials, 'final_reward')):.0f}",
                percent(statistics.mean(column(trials, "success_rate")), 1),
                keys=2,
            )
