"""The `requirements` section of a scenario: what `verify` must show."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lowgate.files.settings import Number, TracedSettings, about

MAX_PERCENTILES = 32


def _check_share(share: float) -> float:
    if not 0 < share < 1:
        raise ValueError(
            f"must be over 0 and under 1, not {share:g}, since no number of flights shows "
            "certainty; write 99.7% or 0.997"
        )
    return share


def _without_sign(value: Any, scale: float) -> Any:
    """A number that was typed with a percent sign, times `scale`."""
    if isinstance(value, str) and value.strip().endswith("%"):
        try:
            return round(float(value.strip()[:-1]) * scale, 15)
        except ValueError:
            return value
    return value


def _check_percentile(percentile: float) -> float:
    if not 0 < percentile < 100:
        raise ValueError(f"must lie between 0 and 100, not {percentile:g}")
    return percentile


Share = Annotated[
    Number,
    BeforeValidator(lambda value: _without_sign(value, 0.01), json_schema_input_type=float | str),
    AfterValidator(_check_share),
]
Confidence = Annotated[Share, Field(ge=0.5)]


class Percentile(TracedSettings):
    """A limit on a percentile of one record. A flight that fails counts as past the limit."""

    record: Annotated[str, AfterValidator(str.lower), about("A column of --records, as fuel_used")]
    percentile: Annotated[
        Number,
        BeforeValidator(lambda value: _without_sign(value, 1), json_schema_input_type=float | str),
        AfterValidator(_check_percentile),
        about("As 99 with at_most, or 1 with at_least"),
    ]
    at_most: Annotated[Number | None, about("In the record's unit")] = None
    at_least: Annotated[Number | None, about("In place of `at_most`")] = None
    confidence: Annotated[Confidence | None, about("If it differs from the section's")] = None

    @model_validator(mode="after")
    def _check_limit(self) -> Self:
        if (self.at_most is None) == (self.at_least is None):
            raise ValueError("give either at_most or at_least")
        if self.allowed_share > 0.5:  # it would pass with most flights past the limit
            kind, usual = ("at_most", 99) if self.at_least is None else ("at_least", 1)
            raise ValueError(
                f"percentile: {self.percentile:g} with {kind} lets most flights break the limit; "
                f"for 99% of them to keep it, write {usual}"
            )
        return self

    @property
    def allowed_share(self) -> float:
        """Of flights that may be past the limit."""
        return (100 - self.percentile if self.at_least is None else self.percentile) / 100


class Requirements(TracedSettings):
    """Each is shown at a one-sided confidence."""

    success_rate: Annotated[Share | None, about("The least share of flights that land")] = None
    confidence: Annotated[Confidence, about("One-sided")] = 0.95
    percentiles: Annotated[tuple[Percentile, ...], Field(max_length=MAX_PERCENTILES)] = ()

    @model_validator(mode="after")
    def _check_some(self) -> Self:
        if self.success_rate is None and not self.percentiles:
            raise ValueError("give a success_rate, or percentiles")
        return self
