"""The ``radioclf`` command. It parses and prints: the work is done by the Python API.

Each command imports what it needs when it runs, so that ``--help`` is instant.
"""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from radioclf import __version__
from radioclf.cli import terminal
from radioclf.cli.groups import with_groups
from radioclf.cli.help import Command
from radioclf.errors import RadioclfError, UsageError
from radioclf.system.machine import keep_freed_memory
from radioclf.system.signals import unwinding_on_sigterm

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    epilog="Start with: radioclf demo",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_COMMANDS = """
demo classify survey hosts compare report export evaluate adapt similar
search fetch models benchmark cache
"""
for name in _COMMANDS.split():
    module = import_module(f"radioclf.cli.{name}")
    register = app.command(
        cls=getattr(module, f"{name.title()}Command", Command), epilog=module.EXAMPLES
    )
    register(with_groups(getattr(module, name)))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"radioclf {__version__}")
        raise typer.Exit


@app.callback()
def _radioclf(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Classify VLA FIRST radio sources as Compact, FRI, FRII or Bent."""


def main() -> None:
    # Spares each process the start of threads that `single_threaded_blas` would only park.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds a table's memory twice over while its blocks are joined.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    keep_freed_memory()
    terminal.set_up()
    try:
        with unwinding_on_sigterm():
            app(prog_name="radioclf")
    except (RadioclfError, OSError) as error:
        terminal.note(f"Error: {error}", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        # Or the interpreter would go through all that was imported, for cycles, before it ends.
        gc.freeze()
