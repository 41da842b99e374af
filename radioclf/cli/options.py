"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from radioclf.errors import UsageError
from radioclf.settings import Network, offline_by_default
from radioclf.sky.positions import RaUnit

_WHERE, _TABLE, _MODEL, _NETWORK = "One position", "Catalogues", "Model", "Network"


def _ra_unit(word: str) -> RaUnit:
    try:
        return RaUnit(word)
    except ValueError:
        raise UsageError(f"--ra-unit must be deg or hour, not {word!r}") from None


Ra = Annotated[
    str | None,
    Option(
        metavar="RA", help="Degrees, or 0.0585h, 00:03:30.7, 00h03m30.7s.", rich_help_panel=_WHERE
    ),
]
Dec = Annotated[
    str | None, Option(metavar="DEC", help="Degrees, or -00:27:56.", rich_help_panel=_WHERE)
]
Name = Annotated[
    str | None, Option(metavar="NAME", help='A name such as "3C 194".', rich_help_panel=_WHERE)
]
Unit = Annotated[
    RaUnit | None, Option(parser=_ra_unit, metavar="deg|hour", help="The unit of a bare RA.")
]

RaColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The RA column.", rich_help_panel=_TABLE)
]
DecColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The Dec column.", rich_help_panel=_TABLE)
]
ColumnFrame = Annotated[
    str | None,
    Option(
        "--frame",
        metavar="FRAME",
        help="The columns' frame: icrs, fk5, fk4, galactic, or an equinox such as B1900.",
        rich_help_panel=_TABLE,
    ),
]
TableFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="FORMAT",
        help="The catalogue's format, if it does not say: any that astropy reads, such as rst.",
        rich_help_panel=_TABLE,
    ),
]

Output = Annotated[
    Path | None,
    Option(
        "--output", "-o", metavar="FILE", help="Write .csv, .tsv, .ecsv, .fits, .vot or .parquet."
    ),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an output that is not as radioclf wrote it.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

ModelName = Annotated[
    str, Option(metavar="MODEL", help="A shipped model, or a model folder.", rich_help_panel=_MODEL)
]
Threshold = Annotated[
    float | None,
    Option(
        metavar="P",
        help="The confidence below which a result is uncertain.",
        rich_help_panel=_MODEL,
    ),
]
TargetAccuracy = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="Pick the threshold for this accuracy, say 0.95.",
        rich_help_panel=_MODEL,
    ),
]
Embeddings = Annotated[
    bool,
    Option(
        "--embeddings",
        help="Add each source's embedding, to .parquet or .fits.",
        rich_help_panel=_MODEL,
    ),
]
Gpu = Annotated[bool, Option("--gpu", help="Run on CUDA, or fail.", rich_help_panel=_MODEL)]

ResultsFile = Annotated[
    Path,
    Argument(exists=True, dir_okay=False, metavar="RESULTS", help="A table that classify wrote."),
]
MovedImages = Annotated[
    list[Path] | None,
    Option(
        exists=True,
        metavar="PATH",
        help="FITS files or folders, in place of downloads or of those that rows name. Repeatable.",
    ),
]
TruthMap = Annotated[
    list[str] | None,
    Option(
        metavar="CODE=CLASS,...", help="What your codes mean, as in 1=Compact,2=FRI,3=FRII,4=Bent."
    ),
]
ModelOfResults = Annotated[
    str | None,
    Option(
        metavar="FOLDER",
        help="The folder of the model that made the results, if not a shipped one.",
    ),
]

Offline = Annotated[
    bool, Option("--offline", help="Use cached cutouts only.", rich_help_panel=_NETWORK)
]
Connections = Annotated[
    int, Option(metavar="N", help="Requests in flight at once.", rich_help_panel=_NETWORK)
]
Timeout = Annotated[
    float,
    Option(metavar="SECONDS", help="Seconds that a request may take.", rich_help_panel=_NETWORK),
]


def network(offline: bool, connections: int, timeout: float) -> Network:
    return Network(offline or offline_by_default(), connections, timeout)


def check_one_position(ra: str | None, dec: str | None, name: str | None) -> None:
    if name is not None and (ra or dec or not name.strip()):
        raise UsageError("give either a --name, or --ra and --dec")
    if name is None and (ra is None or dec is None):
        raise UsageError("give both --ra and --dec, or a --name")
