"""What every exported file says about its pilot."""

import json
from importlib.metadata import version

import onnx

from lowgate.interop.exported import Exported
from lowgate.pilots.conventions import Conventions
from lowgate.pilots.policy import Policy


def describe(exported: Exported) -> dict[str, str]:
    """The metadata of a lander's pilot, as docs/export.md lists it."""
    pilot, nominal, conventions, origin = exported
    found = conventions.model_dump(exclude_none=True) | {
        "decision_period": str(pilot.signature.decision_period),
        "command": json.dumps(exported.command_names),
        "command_kind": "proportional" if pilot.proportional else "on/off",
        "command_ranges": json.dumps(exported.command_ranges),
        "origin": json.dumps(origin),
    }
    if isinstance(pilot, Policy):
        found["observations"] = pilot.design.settings.observations.model_dump_json()
    if navigator := exported.navigator:
        found["sensors"] = json.dumps(navigator.channels)
        found["beams"] = json.dumps(exported.beams)
    if mixer := nominal.vehicle.mixer:
        rows = zip(mixer.groups, mixer.duties, strict=True)
        duties = {jet: _by_channel(conventions, row) for group, row in rows for jet in group}
        found["jet_duties"] = json.dumps(duties)
        if mixer.lift:
            found["jet_stray_lift"] = json.dumps(_by_channel(conventions, mixer.stray_lift))
    return found


def _by_channel(conventions: Conventions, row: tuple[float, ...]) -> list[float]:
    """Entries for +X, +Y, +Z, -X, -Y, -Z and any lift, in the caller's axes."""
    order = (0, 5, 1, 3, 2, 4) if conventions.axes == "z-up" else range(6)
    return [*(row[channel] for channel in order), *row[6:]]


def serialize(model: onnx.ModelProto, metadata: dict[str, str]) -> bytes:
    model.producer_name, model.producer_version = "lowgate", version("lowgate")
    onnx.helper.set_model_props(model, metadata)
    return model.SerializeToString()
