"""The whole command that flies a flight again."""

import json
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from lowgate.files.overrides import Overrides
from lowgate.scenarios.models import models_of
from lowgate.scenarios.schema import Scenario

FILM = "failure.mp4"


class ReplayCommand(NamedTuple):
    """What a campaign's replays share. Paths stay as they were given."""

    subject: str | Path
    pilot: Any  # None for the subject's own
    overrides: Overrides
    scenario: Scenario

    def __call__(self, **flight: Any) -> str:
        """For a `seed` and a `flight`, or for a `case`."""
        changes = json.loads(json.dumps(dict(self.overrides), default=_plain))
        modules = {model.function.__module__ for model in models_of(self.scenario)}
        if not isinstance(self.pilot, str | Path | None) or modules - {"<run_path>"}:
            return self._in_python(flight | ({"overrides": changes} if changes else {}))
        files = (model.function.__code__.co_filename for model in models_of(self.scenario))
        words = ["lowgate", *(f"--models={file}" for file in dict.fromkeys(files))]
        words += ["replay", _as_argument(self.subject)]
        if self.pilot not in (None, self.subject):
            words += ["--pilot", _as_argument(self.pilot)]
        for key, value in changes.items():
            words += ["--set", f"{key}={json.dumps(value, ensure_ascii=False)}"]
        words += [word for name, value in flight.items() for word in (f"--{name}", str(value))]
        return shlex.join([*words, "-o", FILM])

    def _in_python(self, options: dict[str, Any]) -> str:
        """A pilot or a model that lives in the caller's program has no command line."""
        named = isinstance(self.pilot, str | Path | None)
        pilot = repr(self.pilot and str(self.pilot)) if named else "pilot"
        keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"lowgate.replay({str(self.subject)!r}, {FILM!r}, {pilot}, {keywords})"


def _as_argument(source: str | Path) -> str:
    """A `Path` is never a built-in name, and no path may pass for an option."""
    bare = len(Path(source).parts) == 1 and (isinstance(source, Path) or source.startswith("-"))
    return f"./{source}" if bare else str(source)


def _plain(value: Any) -> Any:
    """Of NumPy's numbers and arrays, and of paths."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
