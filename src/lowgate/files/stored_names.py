"""The names under which arrays are stored, apart from the names of the fields that hold them.

After renaming or moving a field, change the left side here, and stored files stay as they are.
"""

_LOOP, _STORED = "environments.state.loop", "environments.state"

# The path of an array or of a group of them in the code, and in a file. The first match counts.
STORED_NAMES = {
    # A policy
    "actor": "actor",
    "normalizer": "normalizer",
    # A checkpoint: the learner
    "agent": "agent",
    "optimizer": "optimizer",
    "memory": "memory",
    "training": "training",
    "replay": "replay",
    "sigma": "sigma",
    "explorer": "explorer",
    # A checkpoint: the episodes under way
    f"{_LOOP}.flight.actuators": f"{_STORED}.flight.machinery",
    f"{_LOOP}.flight.latched": f"{_STORED}.flight.machinery.steering",
    _LOOP: _STORED,
    "environments": "environments",
}


def stored_name(path: str) -> str:
    for code, stored in STORED_NAMES.items():
        if f"{path}.".startswith(f"{code}."):
            return stored + path.removeprefix(code)
    raise KeyError(f"{path} needs an entry in STORED_NAMES")
