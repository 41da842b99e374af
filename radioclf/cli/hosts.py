"""``radioclf hosts``"""

from typing import Annotated

from radioclf.cli import display, options, terminal
from radioclf.cli.options import value

EXAMPLES = """
radioclf hosts results.csv --catalogue optical.fits --magnitude r --redshift z -o hosts.csv
radioclf hosts results.csv --catalogue allwise --magnitude W1mag -o hosts.csv
"""


def hosts(
    results: options.ResultsFiles,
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
    keywords: options.Keywords,
) -> None:
    """Find each source's host galaxy, and with a redshift, its size in kpc and its power."""
    from radioclf.counterparts.hosts import hosts as find_hosts

    with terminal.progress_bar("Asking CDS", resumes=False) as progress:
        found = find_hosts(**keywords, progress=progress)
    display.print_unwritten(found, output, as_json)
