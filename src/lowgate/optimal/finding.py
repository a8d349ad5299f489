"""What `check` reports."""

from dataclasses import dataclass

RESOURCES = ("thrust", "delta-v", "control authority")
BRAKING = "braking from orbit"
MIN_THROTTLE = "least throttle"


@dataclass(frozen=True)
class Finding:
    """One result of `check`."""

    topic: str  # one of `RESOURCES`, `flat ground`, or the key at fault
    hopeless: bool
    text: str  # the figures and, if it is hopeless, the remedy
    marginal: bool = False  # a landing is possible, but this is a likely cause of failures

    def __str__(self) -> str:
        lacking = self.hopeless and self.topic in RESOURCES
        return f"{'too little ' * lacking}{self.topic}: {self.text}"
