"""The `lowgate` process. It imports almost nothing before it has taken charge of Ctrl-C."""

import gc
import os
import signal
import socket
import sys
import threading
import time

from lowgate.files.atomic import UNFINISHED

GRACE_SECONDS = 1.2  # for a command to save its work and stop by itself
INTERRUPTED = 130  # the shell's status for Ctrl-C
COLLECT_AFTER = 100_000  # new objects; at Python's 700, imports and tracing lose half a second


def run() -> None:
    """Run a command, with what only a process of its own may set up."""
    interrupted = _enforce_interrupts()
    gc.set_threshold(COLLECT_AFTER)
    if "--json" in sys.argv:  # a user's simulator may write to descriptor 1 from C
        sys.stdout = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from lowgate.cli.main import main

        main()
    finally:
        # Python's own exit would crash on a compilation that another thread is still running.
        if interrupted.is_set():
            sys.stdout.flush()
            _leave()


def _enforce_interrupts() -> threading.Event:
    """Python cannot raise inside a compilation, and drops what it raises inside a callback.

    Its C handler still writes to the wake-up socket at once, so a thread can end the process.
    """
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as a shell sets for background jobs
        signal.signal(signal.SIGINT, interrupt)
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())

    def watch() -> None:
        while reader.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(GRACE_SECONDS)
        _leave()

    threading.Thread(target=watch, daemon=True).start()
    return interrupted


def _leave() -> None:
    for partial in list(UNFINISHED):
        partial.unlink(missing_ok=True)
    os._exit(INTERRUPTED)


if __name__ == "__main__":
    run()
