"""The process of one local trial: `python -m lowgate.sweeps.worker FOLDER EPISODES CORES`."""

import json
import os
import sys
import threading
from pathlib import Path

from lowgate.errors import DivergenceError, InputError


def _exit_with_parent() -> None:
    """The sweep holds standard input open for as long as it lives."""
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    folder, episodes, cores = sys.argv[1:]
    manifest_json = sys.stdin.readline()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "sched_setaffinity"):
        # Before JAX starts, which sizes its thread pools by it.
        os.sched_setaffinity(0, json.loads(cores))
    from lowgate.compilation import prepare_jax
    from lowgate.sweeps.trial import run_trial

    prepare_jax()
    try:
        run_trial(Path(folder), manifest_json, int(episodes))
    except (InputError, DivergenceError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
