"""``radioclf fetch``"""

from pathlib import Path
from typing import Annotated

from typer import Exit

from radioclf.cli import options, terminal
from radioclf.cli.options import value
from radioclf.settings import Network
from radioclf.status import Status
from radioclf.tables.choice import ColumnChoice

EXAMPLES = """
radioclf fetch catalogue.csv -o cutouts
"""


def fetch(
    catalogue: Annotated[Path, options.file("CATALOGUE", "The positions.")],
    output: Annotated[Path, value("FOLDER", "The folder.", *options.OUTPUT)] = Path("cutouts"),
    overwrite: options.Overwrite = False,
    ra_unit: options.Unit = None,
    ra_col: options.RaColumn = None,
    dec_col: options.DecColumn = None,
    frame: options.Frame = None,
    table_format: options.Format = None,
    offline: options.Offline = False,
    connections: options.Connections = Network.connections,
    timeout: options.Timeout = Network.timeout,
) -> None:
    """Save a catalogue's cutouts as FITS, for classify --images on another machine."""
    from radioclf.runs.fetch import fetch_cutouts

    columns = ColumnChoice(ra_col, dec_col, ra_unit, frame, table_format)
    network = options.network(offline, connections, timeout)
    with terminal.progress_bar("Fetching") as progress:
        outcomes = fetch_cutouts(catalogue, output, columns, network, progress, overwrite=overwrite)
    for row, outcome in enumerate(outcomes, 1):
        if outcome.status is not Status.OK:
            line = f"row {row}: {outcome.status}: {outcome.message}"
            terminal.out.print(terminal.plain(line), soft_wrap=True)
    saved = sum(outcome.status is Status.OK for outcome in outcomes)
    terminal.note(f"{saved:,} of {len(outcomes):,} rows have their cutout in {output}.")
    if failed := [outcome for outcome in outcomes if outcome.status is Status.FETCH_FAILED]:
        terminal.advise_on_failure(len(failed), failed[0].message)
        raise Exit(1)
