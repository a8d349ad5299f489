"""A user's ONNX file, with onnxruntime's errors turned into messages."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from lowgate.errors import InputError


class OnnxModel:
    def __init__(self, path: Path) -> None:
        self._path = path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the evaluator has a thread for each core already
        options.log_severity_level = 4
        content = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise self.breach(f"onnxruntime cannot load it ({error})") from None

    @property
    def inputs(self) -> dict[str, list[Any]]:
        """Each input's shape."""
        return {node.name: node.shape for node in self._session.get_inputs()}

    @property
    def metadata(self) -> dict[str, str]:
        return self._session.get_modelmeta().custom_metadata_map

    @property
    def producer(self) -> str:
        return self._session.get_modelmeta().producer_name

    def run(self, outputs: list[str], feed: dict[str, np.ndarray]) -> list[np.ndarray]:
        try:
            return self._session.run(outputs, feed)
        except Exception as error:
            raise self.breach(f"onnxruntime cannot run it ({error})") from None

    def breach(self, problem: str) -> InputError:
        return InputError(f"{self._path}: not a pilot: {problem}; `lowgate export` writes one")
