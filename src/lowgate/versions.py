"""The versions of the software on which a seeded result depends."""

import platform
from importlib.metadata import version


def get_versions() -> dict[str, str]:
    """Return each version by name. A seed repeats its flights only under the same versions."""
    libraries = {name: version(name) for name in ("jax", "jaxlib", "numpy")}
    return {"lowgate": version("lowgate"), "python": platform.python_version(), **libraries}
