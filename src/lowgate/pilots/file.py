"""What the pilots in exported files have in common."""

from pathlib import Path

from lowgate.pilots.pilot import Pilot, Signature
from lowgate.scenarios.schema import Scenario


class FilePilot(Pilot):
    """A subclass reads these fields from its file."""

    _path: Path
    _signature: Signature
    _names: list[str]  # of the commands, if the file states them
    _sensors: int  # the readings that its own filter takes, if it has one
    _takes_site: bool  # it has an input for a lidar's chosen site

    @property
    def signature(self) -> Signature:
        return self._signature

    @property
    def command_names(self) -> tuple[str, ...] | None:
        return tuple(self._names) or None

    @property
    def title(self) -> str:
        return str(self._path)

    @property
    def navigates(self) -> bool:
        return bool(self._sensors)

    @property
    def allocates(self) -> bool:
        """Whether the file turns its commands into the settings of the hardware."""
        return False

    def list_missing_software(self, scenario: Scenario) -> tuple[str, ...]:
        is_missing = {
            "navigation filter": scenario.navigation and not self.navigates,
            "site selection": scenario.lidar,
            "control allocation": not self.allocates,
        }
        return tuple(name for name, missing in is_missing.items() if missing)
