"""The optical or infrared catalogue in which hosts are sought."""

import logging
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError, UsageError
from radioclf.results import physical
from radioclf.results.cells import is_blank, taken, without
from radioclf.results.layout import HOST_PREFIX
from radioclf.results.names import name_columns
from radioclf.schema import HOSTS
from radioclf.settings import Network, Progress
from radioclf.sky.matching import Coordinates
from radioclf.sources.ragged import Indices, Real
from radioclf.system.files import path_text
from radioclf.tables.arrow import SAMPLE_ROWS, as_text, distinct
from radioclf.tables.catalogue import Catalogue, CatalogueLike
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.columns import find_column

log = logging.getLogger(__name__)

SURVEYS = ("allwise", "sdss")

# Beyond these, a cell is a stand-in for "unknown", such as 99.
_MAGNITUDES = (-5, 40)
# A column names the objects if, in so many rows, nearly every position has a name of its own.
_ROWS_FOR_NAMES = 200_000
_LEAST_NAMES = 0.95


@dataclass(frozen=True)
class Optical:
    """`name` is a file's path, or one of the `SURVEYS`, which hold only a cone round each core."""

    name: str
    objects: Catalogue
    cone_arcsec: float = np.inf

    @classmethod
    def load(
        cls,
        catalogue: CatalogueLike,
        columns: ColumnChoice,
        cores: Coordinates,
        network: Network,
        progress: Progress | None,
    ) -> Self:
        if is_file(catalogue):
            name = path_text(Path(os.path.normpath(str(catalogue))))
            loaded = cls(name, Catalogue.load(catalogue, columns))
        elif not isinstance(catalogue, str) or not catalogue.isalnum():
            objects = Catalogue.load(catalogue, columns)
            # A checksum of the positions tells a repeat from another catalogue.
            loaded = cls(f"a table #{zlib.crc32(objects.coordinates.tobytes()):08x}", objects)
        elif catalogue.lower() in SURVEYS:
            loaded = cls._downloaded(catalogue.lower(), cores, network, progress)
        else:
            raise UsageError(f"{catalogue} is no file, and none of {', '.join(SURVEYS)}")
        if not len(loaded.objects):
            raise RadioclfError(f"{loaded.name} has no objects")
        if problems := loaded.objects.problems:
            row, problem = min(problems.items())
            words = "Objects in %s with no position, which are left out: %d. In row %d, %s."
            log.warning(words, loaded.name, len(problems), row + 1, problem)
        return loaded

    @classmethod
    def _downloaded(
        cls, name: str, cores: Coordinates, network: Network, progress: Progress | None
    ) -> Self:
        from radioclf.remote import xmatch

        survey = xmatch.HOST_SURVEYS[name]
        table = xmatch.objects_round(cores, survey, network, progress)
        if table is None:
            raise RadioclfError(f"{name} does not cover the sources: it has no object near any")
        others = (one for one in table.colnames if one != survey.id_column)
        table = table[[survey.id_column, *others]]
        table[survey.id_column].meta["ucd"] = "meta.id;meta.main"
        return cls(name, Catalogue.load(table, ColumnChoice()), xmatch.CONE_ARCSEC)

    def magnitudes(self, column: str) -> Real:
        values = self._numbers(column, "magnitudes")
        values[(values < _MAGNITUDES[0]) | (values > _MAGNITUDES[1])] = np.nan
        if np.isnan(values).all():
            raise UsageError(f"{column} holds no magnitudes: all lie outside {_MAGNITUDES}")
        return values

    def redshifts(self, column: str) -> Real:
        values = self._numbers(column, "redshifts")
        if np.isnan(physical.usable(values)).all():
            example = values[np.isfinite(values)][0]
            raise UsageError(f"{column} holds no redshifts, only such values as {example:g}")
        return values

    def _numbers(self, column: str, what: str) -> Real:
        values = self.objects.numbers(column)
        if np.isnan(values).all():
            table = self.objects.table
            cells = as_text(table[find_column(table, column)][:SAMPLE_ROWS])
            example = next(filter(None, cells.to_pylist()), "")
            held = f"text, such as {example[:40]!r}" if example else "nothing"
            raise UsageError(f"{column} must hold {what}, but it holds {held}")
        return values

    def id_column(self) -> str:
        """Find the column that tells the objects apart. A brick's or a field's name does not."""
        head = self.objects.table.slice(0, _ROWS_FOR_NAMES)
        places = self.objects.coordinates[:_ROWS_FOR_NAMES].round(4) @ (1, 1j)
        for name in name_columns(head, head.column_names):
            is_named = ~is_blank(head[name])
            names = pc.count_distinct(head[name].filter(is_named)).as_py()
            if names and names >= _LEAST_NAMES * len(np.unique(places[is_named])):
                return name
        return ""

    def ids(self, rows: Indices, column: str) -> np.ndarray:
        """Name some objects by a `column`, or else by their row numbers from 1."""
        if column:
            ids = taken(self.objects.table.select([column]), rows)[column]
        else:
            ids = pa.array(rows + 1, mask=rows < 0)
        return as_text(ids).to_numpy(zero_copy_only=False)

    def own_columns(self, rows: Indices, id_column: str) -> pa.Table:
        """Take some objects' cells, each under its own name with a prefix."""
        table = self.objects.table
        if id_column.lower() == "id":
            table = without(table, [id_column])
        names = distinct([*HOSTS, *(HOST_PREFIX + name for name in table.column_names)])
        return taken(table, rows).rename_columns(names[len(HOSTS) :])


def is_file(catalogue: CatalogueLike) -> bool:
    return isinstance(catalogue, str | os.PathLike) and os.path.exists(catalogue)
