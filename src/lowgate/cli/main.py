"""The `lowgate` command."""

import os
import runpy
import sys
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import lowgate
from lowgate.cli import flying, scenarios, training

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

COMMANDS = (
    training.train,
    training.tune,
    training.sweep,
    training.plot,
    training.export,
    flying.evaluate,
    flying.verify,
    flying.analyze,
    flying.report,
    flying.bound,
    flying.replay,
    flying.fly,
    scenarios.new,
    scenarios.check,
    scenarios.schema,
)
for command in COMMANDS:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lowgate {version('lowgate')}")
        raise typer.Exit


@app.callback()
def options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
    models: Annotated[
        list[Path] | None,
        Option(metavar="FILE.py", help="Run this Python file first, to define your own models."),
    ] = None,
) -> None:
    """Train a lunar lander by deep reinforcement learning, and see how far it can be trusted."""
    for path in models or []:
        from lowgate.user_code import blamed_on

        with blamed_on(f"--models {path}"), redirect_stdout(sys.stderr):
            runpy.run_path(str(path))


def main() -> None:
    """Run a command, and turn whatever the user can mend into a message and status 2."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # `--json` must stand alone
    try:
        app(prog_name="lowgate")
    except (lowgate.InputError, lowgate.DivergenceError) as error:
        message = str(error)
    except OSError as error:
        message = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    else:
        return
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
