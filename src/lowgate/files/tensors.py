"""Trees of arrays with a JSON header, stored as safetensors."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors
import safetensors.numpy

from lowgate.errors import InputError
from lowgate.files.atomic import write_atomically
from lowgate.files.migrations import FORMAT_VERSION, check_format_version, upgrade
from lowgate.files.stored_names import stored_name


@dataclass(frozen=True)
class TensorFile:
    """A file's content, in the present format."""

    path: Path
    header: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def restore[TreeT](self, template: TreeT) -> TreeT:
        """The stored arrays, arranged like a tree of arrays or of shapes."""

        def stored(key_path: Any, expected: Any) -> np.ndarray:
            array = self.arrays.get(_name(key_path))
            if array is None or (array.shape, array.dtype) != (expected.shape, expected.dtype):
                raise InputError(f"{self.path}: '{_name(key_path)}' does not fit the settings")
            return array

        return jax.tree.map_with_path(stored, template)


def write_tensors(path: Path, kind: str, header: dict[str, Any], tree: Any) -> None:
    """Store a tree of arrays and a header, with a checksum over both."""
    arrays = {
        _name(key_path): np.array(leaf, order="C")
        for key_path, leaf in jax.tree.leaves_with_path(tree)
    }
    # One metadata entry, since safetensors orders several at random and files should repeat.
    envelope = {"kind": kind, "format_version": FORMAT_VERSION, "header": header}
    metadata = {"lowgate": json.dumps(envelope | {"sha256": _digest(header, arrays)})}
    write_atomically(path, safetensors.numpy.save(arrays, metadata))


def read_tensors(path: Path, kind: str, remedy: str) -> TensorFile:
    """Read and migrate a `policy` or a `checkpoint`. `remedy` ends any complaint."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            envelope = json.loads((file.metadata() or {})["lowgate"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        check_format_version(envelope["format_version"], path)
        whole = envelope["sha256"] == _digest(envelope["header"], arrays)
        if whole and envelope["kind"] == kind:
            upgrade(kind, envelope["format_version"], envelope["header"], arrays)
            return TensorFile(path, envelope["header"], arrays)
    except FileNotFoundError:
        raise InputError(f"{path}: this {kind} is missing; {remedy}") from None
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError):
        pass
    raise InputError(f"{path}: cut off, damaged or not a lowgate {kind}; {remedy}")


def _name(key_path: Any) -> str:
    return stored_name(jax.tree_util.keystr(key_path, simple=True, separator="."))


def _digest(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(header).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
