"""What the training side's commands share."""

import sys
from collections.abc import Callable

import typer

from radioclf.errors import RadioclfError, UsageError
from training.runner import show_progress


def run(function: Callable[..., None]) -> None:
    """Run a function as a command, with progress on stderr and errors without a traceback."""
    show_progress()
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(function)
    try:
        app()
    except (RadioclfError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
