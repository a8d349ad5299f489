"""The `rewards` section of a recipe."""

from typing import Self

from pydantic import model_validator

from lowgate.files.settings import Settings
from lowgate.task.rewards import events, shaping, thesis
from lowgate.task.rewards.term import Term


class Rewards(Settings):
    """Every term there is. One that a recipe leaves out costs nothing."""

    converging: shaping.Converging | None = None
    progress: shaping.Closing | None = None
    fuel: shaping.Fuel | None = None
    thrift: shaping.Thrift | None = None
    margins: shaping.Margins | None = None
    skimming: shaping.Skimming | None = None
    poise: shaping.Poise | None = None
    narrow: shaping.Narrow | None = None
    miss: shaping.Miss | None = None
    spinning: shaping.Spinning | None = None

    landing: events.Landing | None = None
    fuelled_landing: events.FuelledLanding | None = None
    target_hit: events.TargetHit | None = None
    ground_crash: events.GroundCrash | None = None
    out_of_bounds: events.OutOfBounds | None = None
    spin_exceeded: events.SpinExceeded | None = None
    envelope_exceeded: events.EnvelopeExceeded | None = None
    rotation_exceeded: events.RotationExceeded | None = None

    fixed_approach: thesis.FixedApproach | None = None
    minimal_approach: thesis.MinimalApproach | None = None
    adaptive_approach: thesis.AdaptiveApproach | None = None
    stable_spin: thesis.StableSpin | None = None
    fly_over: thesis.FlyOver | None = None
    touchdown_score: thesis.TouchdownScore | None = None
    target_hit_score: thesis.TargetHitScore | None = None

    @model_validator(mode="after")
    def _check_some_term(self) -> Self:
        if not self.terms:
            raise ValueError("name at least one reward term, such as `landing: 1`")
        return self

    @property
    def terms(self) -> dict[str, Term]:
        return {name: term for name, term in self if term is not None}
