"""Saving a catalogue's cutouts as FITS files, for a machine with no network."""

from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.images.fits_file import central_cutout
from radioclf.remote.images import RemoteImages
from radioclf.settings import Network, Progress, as_survey
from radioclf.status import Status
from radioclf.system.files import replacing
from radioclf.system.output import Output
from radioclf.system.threads import map_ahead
from radioclf.tables.catalogue import Catalogue, CatalogueLike
from radioclf.tables.choice import ColumnChoice
from radioclf.target import Target


class Fetched(NamedTuple):
    """One row's outcome: status ``ok`` and a path, or another status and its cause."""

    status: Status
    path: Path | None = None
    message: str = ""


def fetch_cutouts(
    catalogue: CatalogueLike,
    folder: str | Path,
    columns: ColumnChoice | None = None,
    network: Network | None = None,
    progress: Progress | None = None,
    *,
    survey: str = "first",
    overwrite: bool = False,
) -> list[Fetched]:
    """Save each row's cutout in `folder`, as its server sent it.

    Parameters
    ----------
    catalogue, columns, progress
        As for `Classifier.classify_catalogue`.
    folder, overwrite
        Cutouts that are there already are kept. Any other file of such a name takes `overwrite`.
    survey, network
        Whose cutouts to fetch, and how.
    """
    rows = Catalogue.load(catalogue, columns or ColumnChoice())
    remote = RemoteImages(network or Network(), as_survey(survey))
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RadioclfError(f"cannot make the folder {folder}: {error.strerror}") from error
    targets = list(map(rows.target, range(len(rows))))
    paths = {
        target.position: Path(folder, f"{remote.survey.name}_{target.position.slug}.fits")
        for target in targets
        if target.position
    }
    wanted = {path for path in paths.values() if not _holds_cutout(path)}
    for path in wanted:
        Output(path, overwrite)

    def fetch(target: Target) -> Fetched:
        if target.position is None:
            return Fetched(Status.BAD_INPUT, message=target.problem)
        if (path := paths[target.position]) in wanted:
            try:
                body, _ = remote.fetch(target.position)
            except Unclassifiable as problem:
                return Fetched(problem.status, message=str(problem))
            # It needs no checksum, since a rerun keeps it.
            with replacing(path) as temporary:
                temporary.write_bytes(body)
        return Fetched(Status.OK, path)

    outcomes = []
    for outcome in chain.from_iterable(map_ahead(fetch, targets, remote.concurrency)):
        outcomes.append(outcome)
        if progress:
            progress(len(outcomes), len(rows))
    return outcomes


def _holds_cutout(path: Path) -> bool:
    with suppress(Unclassifiable):
        return bool(central_cutout(path))
    return False
