"""``radioclf hosts``"""

from collections import Counter
from typing import Annotated

from radioclf.cli import display, options, terminal
from radioclf.cli.options import value

EXAMPLES = """
radioclf hosts results.csv --catalogue optical.fits --magnitude r --redshift z -o hosts.csv
radioclf hosts results.csv --catalogue allwise --magnitude W1mag -o hosts.csv
"""


def hosts(
    results: options.ResultsFile,
    *,
    catalogue: Annotated[
        str, value("TABLE|allwise|sdss", "Optical or infrared objects.", "--catalogue", "--catalog")
    ],
    magnitude: Annotated[str | None, value("COLUMN", "Weigh objects by this brightness.")] = None,
    redshift: options.Redshift = None,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    columns: options.Columns,
    network: options.Downloads,
) -> None:
    """Find each source's host galaxy, and with a redshift, its size in kpc and its power."""
    from radioclf.counterparts.hosts import hosts as find_hosts

    with terminal.progress_bar("Asking CDS", resumes=False) as progress:
        found = find_hosts(
            results,
            catalogue,
            output,
            magnitude=magnitude,
            redshift=redshift,
            columns=columns,
            network=network,
            progress=progress,
            overwrite=overwrite,
        )
    display.print_unwritten(found, output, as_json)
    counts = Counter(found.arrow["host_status"].to_numpy())
    terminal.note(
        f"Rows with a likely host: {counts['likely']:,}. A doubtful one: {counts['doubtful']:,}. "
        f"No likely host: {counts['none']:,}. Outside the catalogue: {counts['no_coverage']:,}."
    )
