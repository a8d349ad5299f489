"""Everything that lowgate assumes about XLA, and its cache of compiled programs.

XLA's CPU backend fuses element-wise arithmetic by repeating it for each output, but it never
repeats a division. So the simulator ends each long calculation in one: see `Plant.tick`,
`Allocation.demand` and `from_euler`. tests/test_compilation.py fails if a JAX release undoes the
single-kernel loops below.
"""

import os
import shutil
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import platformdirs
from jax.experimental.compilation_cache.compilation_cache import reset_cache
from jax.experimental.xla_metadata import xla_metadata_call

from lowgate.arrays import Array, namespace
from lowgate.devices import accelerators, show_cores_as_devices

MAX_CACHED_PROGRAMS = 1000  # some 200 MB
LIBRARY_SUM = 4096  # numbers, from which XLA has YNNPACK add them up
# On a GPU, XLA picks kernels by timing them, so two processes would round differently.
REPEATABLE: dict[str, Any] = {"xla_gpu_autotune_level": 0, "xla_gpu_deterministic_ops": True}
WIDE: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}

_IS_IN_KERNEL = ContextVar("is_in_kernel", default=False)  # while tracing

repeatable_jit = partial(jax.jit, compiler_options=REPEATABLE)
wide_jit = partial(jax.jit, compiler_options=REPEATABLE | WIDE)  # for code that takes no `atan`
# Likewise. LLVM's highest level would take a quarter longer to compile a campaign, for nothing.
campaign_jit = partial(
    jax.jit, compiler_options=REPEATABLE | WIDE | {"xla_backend_optimization_level": 2}
)


def compile_for_throughput(function: Callable[..., Any], *arguments: Any) -> jax.stages.Compiled:
    """Compile for arguments like these alone, with the CPU's widest vectors where that is safe."""
    lowered = jax.jit(function).lower(*arguments)
    # XLA has had `atan` wrong at this width (jax#39352), and a user's function may call it.
    wide = {} if "hlo.atan" in lowered.as_text() else WIDE
    return lowered.compile(REPEATABLE | wide)


def as_one_kernel[TreeT](
    update: Callable[[TreeT], TreeT], start: TreeT, uniform: jax.Array
) -> TreeT:
    """`update(start)`, in a loop of one turn. `uniform` is any traced number under 1.

    On a CPU, XLA compiles such a loop whole, where it would schedule hundreds of kernels. Reverse
    differentiation cannot pass through it; differentiate `FlightLoop.step` itself instead.
    """
    if accelerators():
        return update(start)

    def run_once(start: TreeT, uniform: jax.Array) -> TreeT:
        iteration_count = 1 + (uniform > 1)  # not known to be 1 beforehand, so the loop stays
        return jax.lax.fori_loop(0, iteration_count, lambda _, carry: update(carry), start)

    return _call_as_one_kernel(run_once, start, uniform)


def _call_as_one_kernel(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return `function(*arguments)`, marked for XLA's CPU backend to compile whole.

    A mark within another would double the time to compile, so only the outermost call gets one.
    """
    if accelerators() or _IS_IN_KERNEL.get():
        return function(*arguments)
    with_mark = xla_metadata_call(function, xla_cpu_small_call="true", inlineable="false")
    token = _IS_IN_KERNEL.set(True)
    try:
        return with_mark(*arguments)
    finally:
        _IS_IN_KERNEL.reset(token)


def sum_of_rows(table: jax.Array) -> jax.Array:
    """`table.sum(0)`. XLA hands a large sum to a library, and no loop around that is one kernel."""
    return table.sum(0) if table.size < LIBRARY_SUM else reduce(jnp.add, table)


def sum_short_axis(table: Array, axis: int = 0) -> Array:
    """Return the sum over `axis`, for the arrays of any library.

    Under JAX it adds slice by slice, which XLA fuses with the work on either side.
    """
    if isinstance(table, jax.Array):
        return reduce(jnp.add, jnp.unstack(table, axis=axis))
    return namespace(table).sum(table, axis=axis)


def scan_rows[CarryT](
    step: Callable[[CarryT, Any], tuple[CarryT, Array]], carry: CarryT, tables: tuple[Array, ...]
) -> tuple[CarryT, Array]:
    """`jax.lax.scan` over the first axis of `tables`, for the arrays of any library."""
    if isinstance(tables[0], jax.Array):
        return _call_as_one_kernel(partial(jax.lax.scan, step), carry, tables)
    outputs = []
    for index in range(tables[0].shape[0]):
        carry, output = step(carry, tuple(table[index, ...] for table in tables))
        outputs.append(output)
    return carry, namespace(tables[0]).stack(outputs)


def computed_once[TreeT](tree: TreeT) -> TreeT:
    """The same finite values, after a division by 1 that keeps XLA from repeating their work."""

    def divided(leaf: Any) -> Any:
        if not isinstance(leaf, jax.core.Tracer):
            return leaf
        return divided(1.0 * leaf) > 0 if leaf.dtype == bool else leaf / (1 + 0 * leaf)

    return jax.tree.map(divided, tree)


def bfloat16_product(left: jax.Array, right: jax.Array) -> jax.Array:
    """A float32 matrix product of rounded operands, which recent CPUs do in half the time."""

    def rounded(matrix: jax.Array) -> jax.Array:  # XLA's own conversion takes five times as long
        bits = jax.lax.bitcast_convert_type(matrix, jnp.uint32) + 0x8000
        return jax.lax.bitcast_convert_type((bits >> 16).astype(jnp.uint16), jnp.bfloat16)

    return jnp.matmul(rounded(left), rounded(right), preferred_element_type=jnp.float32)


def transposed(matrix: jax.Array) -> jax.Array:
    """A copy in row order, which is the only one that XLA's bfloat16 kernel takes.

    The branch keeps the copy from being fused into the rounding, where it is four times as slow.
    """
    broken = jnp.isnan(matrix[0, 0])
    flat = jax.lax.cond(broken, lambda: matrix.ravel() * jnp.nan, lambda: matrix.T.ravel())
    return flat.reshape(matrix.shape[::-1])


def prepare_jax() -> None:
    """Set JAX up for small kernels, wherever neither the user nor a running JAX has decided."""
    show_cores_as_devices()
    # A Gymnasium step is one tiny call, and handing it to another thread would double its time.
    if "JAX_CPU_ENABLE_ASYNC_DISPATCH" not in os.environ:
        jax.config.update("jax_cpu_enable_async_dispatch", False)
    # Compile the tick loop as one kernel, instead of scheduling some thirty for each tick.
    # This option has no other route into XLA, which ignores it where it does not apply.
    flags = os.environ.get("XLA_FLAGS", "")
    if "xla_backend_extra_options" not in flags:
        option = "xla_cpu_small_while_loop_byte_threshold=40000000"
        os.environ["XLA_FLAGS"] = f"{flags} --xla_backend_extra_options={option}".strip()


class _ProgramCache:
    """JAX has one cache setting for a process. lowgate borrows it while any of its calls runs."""

    FOLDER = "jax_compilation_cache_dir"
    LEAST_SECONDS = "jax_persistent_cache_min_compile_time_secs"

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._borrowed: dict[str, Any] = {}

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users and jax.config.values[self.FOLDER] is None:
                self._borrowed = self._exchange(self._own_settings())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users and self._borrowed:
                    self._exchange(self._borrowed)
                    self._borrowed = {}

    def _own_settings(self) -> dict[str, Any]:
        folder = platformdirs.user_cache_path("lowgate") / "compiled"
        # JAX's own size limit stops all caching for good if a process dies between two writes.
        if sum(1 for _ in folder.glob("*")) > MAX_CACHED_PROGRAMS:
            shutil.rmtree(folder, ignore_errors=True)
        # An entry that is cut off or cannot be written costs a compilation, and nothing else.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        if self.LEAST_SECONDS.upper() in os.environ:
            return {self.FOLDER: str(folder)}
        return {self.FOLDER: str(folder), self.LEAST_SECONDS: 0.02}

    @staticmethod
    def _exchange(settings: dict[str, Any]) -> dict[str, Any]:
        before = {name: jax.config.values[name] for name in settings}
        for name, value in settings.items():
            jax.config.update(name, value)
        reset_cache()
        return before


# A block or a decorator, within which compiled programs are kept in the user's cache folder.
keeping_programs = _ProgramCache()
