"""Strict JSON, which has no Infinity or NaN."""

import json
import math
from typing import Any


def format_json(data: Any, indent: int | None = None) -> str:
    """Serialize `data`, with null for each number that is not finite."""
    return json.dumps(_replace_non_finite(data), indent=indent, allow_nan=False)


def _replace_non_finite(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _replace_non_finite(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_replace_non_finite(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
