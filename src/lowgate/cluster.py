"""Joining a Ray cluster. Its nodes need lowgate installed, and no shared disk."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lowgate.devices import ONE_DEVICE
from lowgate.errors import InputError
from lowgate.versions import get_versions

RETRIES = 3  # after a worker or a node dies
# A task is sized for one core. With a GPU each, a cluster's cores would wait for its few GPUs.
WORKER_ENVIRONMENT = ONE_DEVICE | {"JAX_PLATFORMS": "cpu"}


@contextmanager
def joined(address: str, task: Callable[..., Any]) -> Iterator[tuple[Any, Callable[..., Any]]]:
    """Yield Ray itself, and a function that starts `task` on one CPU core of the cluster."""
    # Under `uv run`, Ray would otherwise upload the working directory, and install it on each node.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray
    except ImportError:
        raise InputError(
            '--address needs Ray: run `uv pip install ".[ray]"` in the checkout'
        ) from None
    try:
        try:
            ray.init(
                address,
                runtime_env={"env_vars": WORKER_ENVIRONMENT},
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
        # Another version of Ray or Python on the head node is a RuntimeError.
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            cause = " ".join(str(error).split())
            raise InputError(
                f"--address {address}: cannot join a Ray cluster there ({cause})"
            ) from None
        start = ray.remote(num_cpus=1, max_retries=RETRIES)(run_with_versions)
        start = start.options(name=task.__name__).remote
        yield ray, lambda *arguments: start(get_versions(), task, *arguments)
    finally:
        ray.shutdown()


def run_with_versions(expected: dict[str, str], task: Callable[..., Any], *arguments: Any) -> Any:
    """Return `task(*arguments)`, provided that this node has the `expected` versions.

    Every task checks, since a node may join at any time. Other versions would fly other flights.
    """
    for name, actual in get_versions().items():
        if actual != expected.get(name):
            raise InputError(
                f"a node has {name} {actual}, and this machine {expected.get(name)}; install the "
                "same versions on every node"
            )
    return task(*arguments)
