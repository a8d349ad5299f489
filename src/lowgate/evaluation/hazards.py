"""Which failures on rough ground no choice of a site could have spared."""

from dataclasses import dataclass

from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import Records, has_landed
from lowgate.hazards.survey import has_safe_site

EXAMINED = 2000  # failures, at the most


@dataclass(frozen=True)
class Fields:
    """The true ground of a campaign's first failures."""

    examined: int
    without_safe_site: int  # they count as failures all the same


def analyze_fields(campaign: Campaign, records: Records) -> Fields | None:
    """None without a lidar."""
    if not campaign.scenario.lidar:
        return None
    if not len(numbers := records["flight"][~has_landed(records)][:EXAMINED]):
        return Fields(0, 0)
    safe = has_safe_site(campaign.scenario, campaign.starts(numbers))
    return Fields(len(safe), int((~safe).sum()))
