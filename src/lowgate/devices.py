"""The devices and threads that lowgate computes on."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

import jax
from jax.sharding import PartitionSpec

AXIS = "batch"  # of a mesh of devices
MAX_CPU_DEVICES = 8
ONE_DEVICE = {"JAX_NUM_CPU_DEVICES": "1"}  # the environment of a process that shares the machine

_thread = threading.local()  # `stops`: the events of every `in_threads` that this thread serves


def core_numbers() -> list[int]:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    return min(len(core_numbers()), MAX_CPU_DEVICES)


def show_cores_as_devices() -> None:
    """XLA gains little by spreading one small kernel over cores.

    As devices, each core has its share of the environments, and they exchange only gradients.
    """
    if jax.__version_info__ < (0, 12):  # on GPU images; it crashes on several CPU devices
        return
    undecided = jax.config.values["jax_num_cpu_devices"] < 0
    if undecided and "device_count" not in os.environ.get("XLA_FLAGS", ""):
        with contextlib.suppress(RuntimeError):  # JAX is running already
            jax.config.update("jax_num_cpu_devices", usable_cores())


def accelerators() -> tuple[Any, ...]:
    """The GPUs or TPUs that JAX would use here, if any."""
    chosen = jax.config.values["jax_default_device"]
    platform = getattr(chosen, "platform", chosen) or jax.default_backend()
    return () if platform == "cpu" else tuple(jax.devices(platform))


def usable_devices() -> tuple[Any, ...]:
    return accelerators() or tuple(jax.devices("cpu"))


def on_cpu() -> contextlib.AbstractContextManager[None]:
    """A block for work in steps so small that a GPU would spend its time on transfers."""
    return jax.default_device(jax.devices("cpu")[0])


def split_last_axis(array: Any) -> PartitionSpec:
    """The sharding that gives each device its share of the batch."""
    return PartitionSpec(*[None] * (array.ndim - 1), AXIS)


def in_threads[ItemT, ResultT](
    function: Callable[[ItemT], ResultT], items: Iterable[ItemT], threads: int
) -> list[ResultT]:
    """`map`, on several threads. An error or Ctrl-C ends them at their next `stop_if_cancelled`."""
    if threads == 1:
        return list(map(function, items))
    stop = threading.Event()
    stops = (*getattr(_thread, "stops", ()), stop)
    with ThreadPoolExecutor(threads, initializer=lambda: setattr(_thread, "stops", stops)) as pool:
        try:
            return list(pool.map(function, items))
        finally:
            stop.set()


def stop_if_cancelled() -> None:
    """Call it between pieces of work that may run under `in_threads`."""
    if any(stop.is_set() for stop in getattr(_thread, "stops", ())):
        raise CancelledError
