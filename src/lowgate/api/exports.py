"""A pilot for other programs. Libraries that are slow to import are imported when needed."""

import hashlib
import re
from pathlib import Path

import jax
import numpy as np

from lowgate.api.files import list_inputs, output_path
from lowgate.compilation import keeping_programs
from lowgate.devices import on_cpu
from lowgate.errors import InputError
from lowgate.files.atomic import write_atomically
from lowgate.guidance.gfold import GFold
from lowgate.guidance.pilot import ClassicalPilot
from lowgate.gym.policy import GymPolicy
from lowgate.interop.exported import Exported
from lowgate.pilots.conventions import Conventions
from lowgate.pilots.policy import Policy
from lowgate.subjects import (
    is_exported,
    lander_pilot,
    lander_scenario,
    name_of,
    names_policy_file,
    policy_of,
    run_at,
)


@keeping_programs()
def export(
    subject: str | Path,
    output: str | Path,
    pilot: str | Path | None = None,
    *,
    ml_agents: bool = False,
    axes: str = "y-up",
    rates: str = "world",
    quaternion: str = "wxyz",
    prefix: str | None = None,
) -> Path:
    """Write a deterministic pilot as an ONNX file, or as a C file with a header beside it.

    `pilot` swaps in another run or a closed-form law; the navigation filter and the control
    allocation are always the subject's. `axes` may be "z-up", `rates` "body" and `quaternion`
    "xyzw"; `prefix` begins every C name or ONNX tensor.
    With `ml_agents`, an ONNX file has the inputs and outputs that Unity ML-Agents expects instead.
    """
    stated = {"axes": axes, "rates": rates, "quaternion": quaternion, "prefix": prefix}
    conventions = Conventions.from_data(stated, "export")
    if pilot is not None and (not isinstance(pilot, str | Path) or is_exported(pilot)):
        raise InputError(
            "--pilot: only a run, `polynomial`, `zem-zev` or their gains can be exported"
        )
    source = policy_of(subject) if pilot is None else lander_pilot(pilot, subject)
    path = output_path(output, ".onnx", ".c", inputs=[subject, pilot])
    in_c = path.suffix.lower() == ".c"
    if ml_agents or isinstance(source, GymPolicy):
        if in_c or conventions != Conventions():
            raise InputError(
                f"{'--ml-agents' if ml_agents else subject}: has one layout, in ONNX; name a .onnx "
                "file, and leave out --axes, --rates, --quaternion and --prefix"
            )
        write_atomically(path, _own_layout(source, ml_agents))
        return path
    if isinstance(source, GFold) or not isinstance(source, Policy | ClassicalPilot):
        raise InputError(
            f"--pilot {pilot}: solves a convex program as it flies; export another law"
        )
    # The filter and the table of jets are the subject's, as they are in `evaluate`.
    if isinstance(source, Policy) and names_policy_file(subject):
        nominal = source.design.nominal
    else:
        nominal = lander_scenario(subject, None, "export")
    source.validate_scenario(nominal)
    output_path(path, path.suffix.lower(), inputs=list_inputs(subject, nominal))
    exported = Exported(source, nominal, conventions, _origin(source, subject, pilot))
    if in_c:
        _write_c(exported, path)
    else:
        from lowgate.interop.onnx_export import to_onnx

        write_atomically(path, to_onnx(exported))
    return path


def _own_layout(source: object, ml_agents: bool) -> bytes:
    from lowgate.interop.mlagents.onnx_export import to_onnx
    from lowgate.interop.onnx_export import gym_to_onnx

    if isinstance(source, GymPolicy) and not ml_agents:
        return gym_to_onnx(source)
    return to_onnx(source)


def _write_c(exported: Exported, path: Path) -> None:
    from lowgate.interop.c.export import SIGNATURE, to_c

    header = path.with_suffix(".h")
    if not re.fullmatch(r"[\w.+-]+( [\w.+-]+)*", header.name, re.ASCII):
        raise InputError(f"-o {path}: C cannot include such a name; use letters, digits, _ and -")
    for file in (path, header):
        if (
            file.exists()
            and file.stat().st_size
            and SIGNATURE.encode() not in file.read_bytes()[:400]
        ):
            raise InputError(f"{file}: is not an export, so it is left alone; choose another name")
    with on_cpu():
        sources = to_c(exported, header.name)
    write_atomically(header, sources.header)
    write_atomically(path, sources.code)


def _origin(
    source: Policy | ClassicalPilot, subject: str | Path, pilot: str | Path | None
) -> dict[str, str]:
    """What a file says of where it came from. The digest is of the weights or gains."""
    numbers = b"".join(np.asarray(leaf, np.float32).tobytes() for leaf in jax.tree.leaves(source))
    flown_by = subject if pilot is None else pilot
    origin = {"pilot": name_of(flown_by)}
    subject_run = run_at(subject)
    origin["scenario"] = subject_run.manifest().scenario_name if subject_run else name_of(subject)
    if isinstance(source, Policy):
        origin["recipe"] = "of a packaged or copied policy"
        if run := run_at(flown_by):
            manifest = run.manifest()
            origin["recipe"] = f"{manifest.recipe_name}, seed {manifest.seed}"
    return origin | {"sha-256": hashlib.sha256(numbers).hexdigest()}
