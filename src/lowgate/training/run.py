"""A run folder: what it holds, and who may write to it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import filelock

from lowgate.errors import InputError, unknown_name
from lowgate.files import yaml
from lowgate.files.atomic import PARTIAL_SUFFIX, replacing, write_atomically
from lowgate.files.migrations import check_format_version, upgrade
from lowgate.files.overrides import first_difference
from lowgate.gym.policy import GymPolicy
from lowgate.pilots.policy import Policy
from lowgate.training.manifest import GROUND, STARTS, Manifest, read_manifest
from lowgate.versions import get_versions

MANIFEST = "run.json"
TRIAL = "trial.json"  # a sweep writes it last, so it marks a finished trial
LOCK = ".lowgate.lock"
EVENT_FILES = "events.out.tfevents.*.lowgate"
SNAPSHOT_FILES = f"snapshot-{'[0-9]' * 13}.safetensors"
# In the order of removal, so that there is never a policy without its checkpoint.
PRODUCTS = (
    "evaluation.json",
    "policy.safetensors",
    SNAPSHOT_FILES,
    "checkpoint.safetensors",
    "metrics.csv",
    GROUND,
    "scenario.yaml",
    "recipe.yaml",
    EVENT_FILES,
)


@dataclass(frozen=True)
class Run:
    """A run's folder, whether or not it exists yet."""

    folder: Path

    @property
    def checkpoint_path(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def policy_path(self) -> Path:
        return self.folder / "policy.safetensors"

    @property
    def metrics_path(self) -> Path:
        return self.folder / "metrics.csv"

    @property
    def evaluation_path(self) -> Path:
        return self.folder / "evaluation.json"

    def snapshot_path(self, step: int) -> Path:
        return self.folder / f"snapshot-{step:013}.safetensors"

    def snapshots(self) -> dict[int, Path]:
        paths = sorted(self.folder.glob(SNAPSHOT_FILES))
        return {int(path.stem.partition("-")[2]): path for path in paths}

    def exists(self) -> bool:
        return self._read_manifest() is not None

    def owns(self, name: str) -> bool:
        """Whether a file of this name in the folder is one of the run's own."""
        own = MANIFEST, LOCK, TRIAL, *PRODUCTS, *[STARTS] * self._keeps_starts()
        return any(fnmatch(name.lower(), pattern) for pattern in own) and self.exists()

    def manifest(self) -> Manifest:
        data, path = self._read_manifest(), self.folder / MANIFEST
        if data is None and path.exists():
            raise InputError(f"{path}: cut off, damaged or not lowgate's; restore it from a copy")
        if data is None:
            runs = [found.parent.name for found in sorted(self.folder.parent.glob(f"*/{MANIFEST}"))]
            hint = unknown_name("run", self.folder.name, runs) if runs else "check the path"
            raise InputError(f"{self.folder}: not a run folder; {hint}")
        check_format_version(data.get("format_version"), path)
        try:
            upgrade("manifest", data["format_version"], data, {})
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{path}: damaged; restore it from a copy") from None
        return read_manifest(data, str(path)).with_copies_in(self.folder.resolve())

    def policy(self) -> Policy | GymPolicy:
        return self.manifest().policy_type.load(self.policy_path)

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Become the folder's only writer. The system frees the lock when a process dies."""
        if self.folder.exists() and not self.exists() and self._holds_other_files():
            raise InputError(
                f"{self.folder}: exists and is not a lowgate run, so it is left alone; "
                "choose another --run-id"
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.folder / LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"{self.folder}: another process is training this run; "
                "wait for it, or choose another --run-id"
            ) from None
        with lock:
            self.remove(f".*{PARTIAL_SUFFIX}")
            yield

    def begin(self, manifest: Manifest) -> None:
        """Start afresh. Files that lowgate did not write stay."""
        copy, source = self.folder / STARTS, manifest.starts_path
        is_source = bool(source and copy.exists() and copy.samefile(source))
        if source and copy.exists() and not (is_source or self._keeps_starts()):
            raise InputError(f"{copy}: is not this run's, so it is left alone; move it away")
        ground = manifest.elevation and manifest.elevation.window  # it may be this run's own
        self.remove(*PRODUCTS, *[STARTS] * (self._keeps_starts() and not is_source))
        data = manifest.with_copies_in(Path()).to_data() | {"versions": get_versions()}
        write_json(self.folder / MANIFEST, data)
        if ground:
            ground.save(self.folder / GROUND)
        if source and not is_source:
            with replacing(copy) as partial:
                shutil.copyfile(source, partial)

    def write_settings(self, manifest: Manifest) -> None:
        """Copies of the manifest's settings, to read and to train from again."""
        scenario = manifest.with_copies_in(Path()).scenario
        for name, settings in (("scenario", scenario), ("recipe", manifest.recipe)):
            if not (path := self.folder / f"{name}.yaml").exists():
                write_atomically(path, yaml.dump(settings.to_data()))

    def update_requirements(self, manifest: Manifest) -> bool:
        """Store the requirements of `manifest`, and return whether they differ from the run's.

        The rest of run.json stays as it is, in the format version in which it was written.
        """
        data, requirements = self._read_manifest(), manifest.scenario.to_data().get("requirements")
        if not data or requirements == self.manifest().scenario.to_data().get("requirements"):
            return False
        update = {"requirements": requirements}
        # The copy goes first, so that the next --resume completes an interrupted update.
        with suppress(InputError):  # `write_settings` restores a missing copy
            copy = yaml.read_mapping(path := self.folder / "scenario.yaml")
            write_atomically(path, yaml.dump(copy | update))
        data |= {"scenario": data["scenario"] | update, "overrides": manifest.overrides}
        write_json(self.folder / MANIFEST, data)
        return True

    def find_edited_copies(self) -> dict[Path, tuple[str, Any, Any]]:
        """Return the first key, with both values, at which each YAML copy departs from run.json."""
        data, differences = self._read_manifest() or {}, {}
        for name in ("scenario", "recipe"):
            with suppress(InputError):  # missing or unreadable
                copy = yaml.read_mapping(path := self.folder / f"{name}.yaml")
                if difference := first_difference(data.get(name), copy):
                    differences[path] = difference
        return differences

    def remove(self, *patterns: str) -> None:
        for pattern in patterns:
            for path in self.folder.glob(pattern):
                path.unlink()

    def _read_manifest(self) -> dict[str, Any] | None:
        try:
            data = json.loads((self.folder / MANIFEST).read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
            return None
        return data if isinstance(data, dict) and data.get("kind") == "lowgate run" else None

    def _keeps_starts(self) -> bool:
        match self._read_manifest():
            case {"scenario": {"start": {"file": dict()}}}:
                return True
        return False

    def _holds_other_files(self) -> bool:
        return not self.folder.is_dir() or any(
            path.name != LOCK and not path.match(f".{MANIFEST}.*{PARTIAL_SUFFIX}")
            for path in self.folder.iterdir()
        )


def write_json(path: Path, data: Any) -> None:
    write_atomically(path, json.dumps(data, indent=2).encode() + b"\n")
