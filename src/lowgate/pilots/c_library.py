"""A C file built into a shared library, whose functions are called for a batch of flights."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.errors import InputError

BATCH_SOURCE = """
typedef int (*Ternary)(float *, float *, float *);
typedef int (*Quaternary)(float *, float *, float *, float *);
void call_for_each_row(
    void (*function)(void), int rows, int count, float **tables, const int *widths, int *statuses)
{
    for (int row = 0; row < rows; row++) {
        float *a[4];
        for (int n = 0; n < count; n++) a[n] = tables[n] + (long)row * widths[n];
        statuses[row] = count == 3 ? ((Ternary)function)(a[0], a[1], a[2])
                                   : ((Quaternary)function)(a[0], a[1], a[2], a[3]);
    }
}
"""


class CLibrary:
    """The file at `path`, built by `$CC` with `$CFLAGS`. Its names begin with `prefix`."""

    def __init__(self, path: Path, prefix: str, options: Sequence[str] = ()) -> None:
        self._prefix = prefix
        compiler = shlex.split(f"{os.environ.get('CC') or 'cc'} {os.environ.get('CFLAGS', '-O2')}")
        with tempfile.TemporaryDirectory() as directory:
            batch_path = Path(directory, "batch.c")
            batch_path.write_text(BATCH_SOURCE)
            library_path = Path(directory, "pilot.so")
            files = map(str, [batch_path, path.resolve(), "-o", library_path])
            try:
                build = subprocess.run(
                    [*compiler, *options, "-std=c99", "-shared", "-fPIC", *files, "-lm"],
                    capture_output=True,
                    errors="replace",
                )
            except FileNotFoundError:
                raise InputError(
                    f"{path}: needs a C compiler, and there is no `{compiler[0]}`; install one, "
                    "or name it in CC"
                ) from None
            remedy = "`lowgate export` writes a file and a header that do"
            if build.returncode:
                raise InputError(
                    f"{path}: does not compile: {build.stderr.strip()[:500]}; {remedy}"
                )
            try:
                self._library = ctypes.CDLL(str(library_path))
            except OSError as error:
                cause = str(error).removeprefix(f"{library_path}: ")
                raise InputError(f"{path}: does not link: {cause}; {remedy}") from None

    def get_function(self, name: str) -> Any:
        """Return the function `PREFIX_name`, or None if the file does not define it."""
        return getattr(self._library, f"{self._prefix}_{name}", None)

    def call_rows(self, name: str, *tables: np.ndarray) -> np.ndarray:
        """Call a function on each row of three or four tables, and return where it failed.

        Each table is a C-contiguous float32 array [batch, width], which the function may write.
        """
        count, statuses = len(tables), np.zeros(len(tables[0]), np.intc)
        assert all(table.dtype == np.float32 and table.flags.c_contiguous for table in tables)
        self._library.call_for_each_row(
            self.get_function(name),
            len(statuses),
            count,
            (ctypes.c_void_p * count)(*(table.ctypes.data for table in tables)),
            (ctypes.c_int * count)(*(table.shape[1] for table in tables)),
            ctypes.c_void_p(statuses.ctypes.data),
        )
        return statuses != 0
