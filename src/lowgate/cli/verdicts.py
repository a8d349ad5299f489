"""What `verify` and `evaluate --rare` print."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lowgate import RareEstimate, Verdict

SHOWN_SHARES = 4


def describe_verdict(verdict: Verdict) -> str:
    from lowgate.views import wording

    lines = []
    for shown in verdict.requirements:
        lines += [
            f"{'PASS' if shown.met else 'FAIL'}  {wording.requirement_text(shown)}",
            "      estimate {}, confidence bound {}, margin {}; ".format(
                *wording.requirement_figures(shown)
            )
            + wording.breach_text(shown),
        ]
    lines += [f"FAIL  {fault.key} occurs in flight" for fault in verdict.faults if fault.untested]
    result = "Every requirement is shown" if verdict.met else "Not every requirement is shown"
    lines.append(f"{result}, on {verdict.episodes:,} flights (seed {verdict.seed})")
    return "\n".join([*lines, *wording.describe_verdict_scope(verdict)])


def describe_shares(what: str, shares: dict[str, float]) -> list[str]:
    largest = [f"{name} {share:.0%}" for name, share in shares.items() if share >= 0.005]
    return [f"Shares in {what}: {', '.join(largest[:SHOWN_SHARES])}"] if largest else []


def describe_rare(
    found: RareEstimate, subject: str, pilot: str | None, overrides: dict[str, Any]
) -> str:
    from lowgate.subjects import lander_scenario
    from lowgate.views import wording
    from lowgate.views.replay_command import ReplayCommand

    lines = [
        f"Failures: {wording.describe_failure_rate(found)}",
        f"From {found.episodes:,} flights, by {found.method} (seed {found.seed})",
        *(f"  {share:>4.0%} {wording.OUTCOMES[kind]}" for kind, share in found.outcomes.items()),
        *describe_shares("the failures", found.drivers),
        *wording.describe_simulated_software(found.simulated_software),
    ]
    if found.guided_interval:
        lines.append(
            f"The upper end is that of its {found.plain_episodes:,} unguided flights, so it covers "
            "failures that no margin warns of; more --episodes lower it"
        )
    command = ReplayCommand(
        subject, pilot, overrides, lander_scenario(subject, overrides, "--rare")
    )
    for example in found.examples[: len(found.outcomes)]:  # one of each kind
        lines += [f"One that {wording.OUTCOMES[example.outcome]}:", command(case=example.case)]
    return "\n".join(lines)
