"""Options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from radioclf.cli.groups import AllBut, Group
from radioclf.errors import UsageError
from radioclf.settings import Network, offline_by_default
from radioclf.sky.positions import RaUnit
from radioclf.sky.survey import SURVEYS
from radioclf.system.machine import usable_cores
from radioclf.tables.choice import ColumnChoice


def value(metavar: str, help: str, *names: str, **settings: Any) -> Any:
    """Declare an option that takes a value."""
    return Option(*names, metavar=metavar, help=help, **settings)


def switch(name: str, help: str, panel: str | None = None) -> Any:
    return Option(name, help=help, rich_help_panel=panel)


def file(metavar: str, help: str) -> Any:
    return Argument(exists=True, dir_okay=False, metavar=metavar, help=help)


def _ra_unit(word: str) -> RaUnit:
    try:
        return RaUnit(word)
    except ValueError:
        raise UsageError(f"--ra-unit must be deg or hour, not {word!r}") from None


_where = partial(value, rich_help_panel="One position")
_table = partial(value, rich_help_panel="Catalogues")
_model = partial(value, rich_help_panel="Model")
_network = partial(value, rich_help_panel="Network")
_speed = partial(value, rich_help_panel="Speed")

Ra = Annotated[str | None, _where("RA", "Degrees, or 0.0585h, 00:03:30.7, 00h03m30.7s.")]
Dec = Annotated[str | None, _where("DEC", "Degrees, or -00:27:56.")]
Name = Annotated[str | None, _where("NAME", 'A name such as "3C 194".')]
Unit = Annotated[RaUnit | None, value("deg|hour", "The unit of a bare RA.", parser=_ra_unit)]

Redshift = Annotated[str | None, _table("COLUMN", "Add sizes in kpc and radio powers.")]
Flux = Annotated[str | None, _table("COLUMN", "Your own total fluxes, for the powers.")]

OUTPUT = ("--output", "-o")
Output = Annotated[
    Path | None, value("FILE", ".csv, .tsv, .ecsv, .fits, .vot, .parquet or .jsonl.", *OUTPUT)
]
Overwrite = Annotated[bool, switch("--overwrite", "Replace what is not as radioclf wrote it.")]
Json = Annotated[bool, switch("--json", "Print JSON.")]
Quiet = Annotated[bool, switch("--quiet", "Print only results, warnings and errors.")]

ModelName = Annotated[str, _model("MODEL", "A shipped model, or a model folder.")]
Gpu = Annotated[bool, switch("--gpu", "Run on CUDA, or fail.", "Model")]
Device = Annotated[int | None, _model("N", "Which GPU, from 0.", min=0)]

ResultsFiles = Annotated[
    list[Path], file("RESULTS...", "Tables that radioclf wrote. Several are stacked.")
]
Images = Annotated[
    list[Path] | None,
    value("PATH", "FITS files or folders to read pixels from. Repeatable.", exists=True),
]
Survey = Annotated[str | None, value("|".join(SURVEYS), "Download from it.", "--survey")]
Beam = Annotated[
    str | None, value("MAJOR[,MINOR,PA]", "The beam of your images, in arcseconds and degrees.")
]
Truths = Annotated[
    list[str] | None, value("COLUMN|FILE", "Your labels, or saved decisions. Repeatable.")
]
TruthIsRandom = Annotated[
    bool, switch("--truth-is-random", "The labelled rows were picked at random, for fractions.")
]
ModelOfResults = Annotated[str | None, value("FOLDER", "The results' model, if not a shipped one.")]

Timeout = Annotated[float, _network("SECONDS", "Seconds that a request may take.")]

Workers = Annotated[int | None, _speed("N", "Processes. Default: one a core.", min=1)]
_FRAMES = "icrs, fk5, fk4, galactic, or an equinox such as B1900."


def _columns(
    ra_unit: Unit = None,
    ra_col: Annotated[str | None, _table("COLUMN", "The RA column.")] = None,
    dec_col: Annotated[str | None, _table("COLUMN", "The Dec column.")] = None,
    frame: Annotated[str | None, _table("FRAME", _FRAMES, "--frame")] = None,
    form: Annotated[str | None, _table("FORMAT", "Any that astropy reads.", "--format")] = None,
) -> ColumnChoice:
    return ColumnChoice(ra_col, dec_col, ra_unit, frame, form)


def _downloads(
    offline: Annotated[bool, switch("--offline", "Use only what is cached.", "Network")] = False,
    connections: Annotated[int, _network("N", "Requests in flight at once.")] = Network.connections,
    timeout: Timeout = Network.timeout,
) -> Network:
    return Network(offline or offline_by_default(), connections, timeout)


def _processes(workers: Workers = None) -> int:
    return workers or usable_cores()


def _codes(
    truth_map: Annotated[
        list[str] | None, value("OLD=NEW,...", "What labels mean: 1=FRI,2=FRII. OLD= omits one.")
    ] = None,
) -> dict[str, str]:
    from radioclf.results.spellings import parse_codes

    return parse_codes(",".join(truth_map or []))


def _settings(
    model: Annotated[str | None, _model("MODEL", "A shipped model, or a model folder.")] = None,
    threshold: Annotated[float | None, _model("P", "Below it, a row is uncertain.")] = None,
    target_accuracy: Annotated[float | None, _model("SHARE", "Pick a threshold: say 0.95.")] = None,
    embeddings: Annotated[bool, switch("--embeddings", "As a column of lists.", "Model")] = False,
    gpu: Gpu = False,
    device: Device = None,
    no_nvss: Annotated[bool, switch("--no-nvss", "Leave out NVSS's fluxes.", "Network")] = False,
    batch_size: Annotated[int | None, _speed("N", "Sources a batch.")] = None,
    workers: Workers = None,
    scheduler: Annotated[str | None, _speed("ADDRESS", "A Dask scheduler's address.")] = None,
) -> dict[str, Any]:
    workers = workers or usable_cores()
    settings = dict(locals())
    settings["nvss"] = not settings.pop("no_nvss")
    return settings


Columns = Annotated[ColumnChoice, Group(_columns)]
Downloads = Annotated[Network, Group(_downloads)]
Processes = Annotated[int, Group(_processes)]
TruthMap = Annotated[dict[str, str], Group(_codes)]
Settings = Annotated[dict[str, Any], Group(_settings)]
"""Keywords of `Classifier`."""
Keywords = Annotated[dict[str, Any], AllBut(("as_json",))]
"""A command's options, whole, for the function that does its work."""


def check_one_position(ra: str | None, dec: str | None, name: str | None) -> None:
    if name is not None and (ra or dec or not name.strip()):
        raise UsageError("give either a --name, or --ra and --dec")
    if name is None and (ra is None or dec is None):
        raise UsageError("give both --ra and --dec, or a --name")
