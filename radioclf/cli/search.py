"""``radioclf search``"""

import sys
from typing import Annotated

from radioclf.cli import options, terminal
from radioclf.cli.options import value
from radioclf.errors import UsageError
from radioclf.settings import Network
from radioclf.sky.angles import parse_size
from radioclf.sky.positions import Position
from radioclf.system.output import Output

EXAMPLES = """
radioclf search --ra 162.53 --dec 30.68 --radius 10arcmin -o field.csv
radioclf search --name "3C 194" --box 0.5 0.25 -o field.csv
"""


def search(
    ra: options.Ra = None,
    dec: options.Dec = None,
    name: options.Name = None,
    radius: Annotated[str | None, value("ANGLE", "A cone: degrees, or 10arcmin, 30arcsec.")] = None,
    box: Annotated[tuple[str, str] | None, value("WIDTH HEIGHT", "A box, likewise.")] = None,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    max_rows: Annotated[int, value("N", "Fail if there are more rows.", min=1)] = 100_000,
    ra_unit: options.Unit = None,
    timeout: options.Timeout = Network.timeout,
) -> None:
    """List the FIRST catalogue's rows in a cone or a box, ready for classify."""
    options.check_one_position(ra, dec, name)
    radius_deg = _degrees(radius) if radius else None
    box_deg = None
    if box:
        width, height = box
        box_deg = _degrees(width), _degrees(height)

    from radioclf.remote.names import resolve
    from radioclf.remote.search import CATALOGUE, search_first
    from radioclf.tables.arrow import from_astropy
    from radioclf.tables.formats import output_format
    from radioclf.tables.write import write_csv, write_json, write_table

    if output:
        output_format(output)
        destination = Output(output, overwrite)
    network = Network(timeout=timeout)
    try:
        centre = resolve(name, network) if name else Position.parse(str(ra), str(dec), ra_unit)
    except ValueError as error:
        raise UsageError(str(error)) from error
    table = from_astropy(search_first(centre, radius_deg, box_deg, max_rows, network))
    if output:
        write_table(table, destination, {"catalog": CATALOGUE})
    if as_json:
        write_json(table, sys.stdout)
    elif not output:
        write_csv(table, sys.stdout)
    terminal.note(f"FIRST components round {centre}: {len(table):,}.")


def _degrees(text: str) -> float:
    try:
        return parse_size(text)
    except ValueError:
        raise UsageError(
            f"cannot read {text!r} as an angle: write 0.5, 10arcmin or 30arcsec"
        ) from None
