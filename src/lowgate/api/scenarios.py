"""Writing and checking a scenario file."""

import json
from pathlib import Path

from lowgate.api.files import output_path
from lowgate.errors import InputError
from lowgate.evaluation.verification import criteria_of, planned_flights
from lowgate.files.atomic import write_atomically
from lowgate.files.overrides import Overrides
from lowgate.optimal.feasibility import Finding, check_feasibility
from lowgate.scenarios.loading import STARTER, json_schema
from lowgate.subjects import design_of, run_at

SCHEMA_FILE = "lowgate-scenario.schema.json"


def new(output: str | Path) -> Path:
    """Write a commented scenario file to start from, and beside it the schema that it names."""
    path = output_path(output, ".yaml", ".yml", option="FILE")
    if path.exists():
        raise InputError(f"{path}: exists, and is left alone; choose another name")
    schema(path.with_name(SCHEMA_FILE))
    hint = f"# yaml-language-server: $schema={SCHEMA_FILE}\n"
    write_atomically(path, hint.encode() + STARTER.read_bytes())
    return path


def schema(output: str | Path = SCHEMA_FILE) -> Path:
    """Write the JSON Schema of scenario files, with which an editor completes and checks them."""
    path = output_path(output, ".json")
    if path.exists() and b"json-schema.org" not in path.read_bytes()[:200]:
        raise InputError(
            f"{path}: exists and is no schema, so it is left alone; choose another name"
        )
    write_atomically(path, json.dumps(json_schema(), indent=1).encode() + b"\n")
    return path


def check(subject: str | Path, *, overrides: Overrides | None = None) -> list[Finding]:
    """A scenario's thrust, delta-v and control authority, and whatever makes it hopeless.

    It covers the worst draws. For a run without `overrides`, it covers the run's own braking law.
    """
    scenario = design_of(subject, overrides, "check")
    manifest = run.manifest() if (run := run_at(subject)) and not overrides else None
    findings = check_feasibility(scenario, manifest.design.braking if manifest else None)
    if flights := planned_flights(criteria_of(scenario)):
        findings.append(Finding("requirements", False, f"`verify` will fly {flights:,} flights"))
    return findings
