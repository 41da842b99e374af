"""``radioclf fetch``"""

from pathlib import Path
from typing import Annotated, Any

from radioclf.cli import options, terminal
from radioclf.cli.groups import AllBut
from radioclf.cli.options import value
from radioclf.status import Status

EXAMPLES = """
radioclf fetch catalogue.csv -o cutouts
"""


def fetch(
    catalogue: Annotated[Path, options.file("CATALOGUE", "The positions.")],
    *,
    output: Annotated[Path, value("FOLDER", "The folder.", *options.OUTPUT)] = Path("cutouts"),
    survey: options.Survey = None,
    overwrite: options.Overwrite = False,
    columns: options.Columns,
    network: options.Downloads,
    keywords: Annotated[dict[str, Any], AllBut(("output",))],
) -> None:
    """Save a catalogue's cutouts as FITS, for classify --images on another machine."""
    from radioclf.runs.fetch import fetch_cutouts

    with terminal.progress_bar("Fetching") as progress:
        outcomes = fetch_cutouts(**keywords, folder=output, progress=progress)
    for row, outcome in enumerate(outcomes, 1):
        if outcome.status is not Status.OK:
            line = f"row {row}: {outcome.status}: {outcome.message}"
            terminal.out.print(terminal.plain(line), soft_wrap=True)
    saved = sum(outcome.status is Status.OK for outcome in outcomes)
    terminal.note(f"{saved:,} of {len(outcomes):,} rows have their cutout in {output}.")
    terminal.fail_if_unfinished([o.message for o in outcomes if o.status is Status.FETCH_FAILED])
