"""The table that carries sources from their pixels to the output. Each step adds columns."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radioclf.status import Flag

Numbers = NDArray[np.float64]
"""A missing one is NaN."""
Integers = NDArray[np.integer]
Pixels = NDArray[np.complex128]
"""Places in a source's cutout, as ``column + i row``."""
Texts = NDArray[np.object_]
Objects = NDArray[Any]


class SourceTable(dict[str, NDArray]):
    """Arrays whose first axis is the row, as the attributes that are declared here.

    A column is there once its step has run. Each can also be had by name, as ``table["label"]``,
    and so can columns that are only named at run time, such as a model's ``p_fri``. Those that
    have no description here are the columns of results, which `radioclf.schema` describes.
    """

    # Where each source was found.
    segmentation: Objects
    """The `Segmentation` of its batch of images."""
    number: NDArray[np.intp]
    """Its number in that."""
    cutout: Objects
    """The `Cutout` that it is in, less the background."""
    image_source: Texts
    survey: Texts
    survey_epoch: Texts
    frequency_mhz: Numbers

    # Its place.
    centre: Pixels
    peak_pixels: Pixels
    """Its local maxima, from the brightest down, filled up with NaN: (rows, `MOST_PEAKS`)."""
    peaks: Numbers
    """The RA and Dec of those: (rows, `MOST_PEAKS`, 2)."""
    to_sky: NDArray[np.complex128]
    """The arcseconds, as east + i north, of a step along a row and of a step up: (rows, 2)."""
    view: Numbers
    """How well its image shows it, in the columns of `radioclf.identity.Views`."""
    source_ra_deg: Numbers
    source_dec_deg: Numbers
    source_name: Texts
    group_id: Integers

    # Its shape.
    hull: Numbers
    """How many pixels it reaches in each of 32 directions: (rows, 32)."""
    between_ends: Pixels
    """Half way from one end to the other."""
    ridge: Pixels
    """The nodes of its ridge line, or NaN if it is too small to have one: (rows, `NODES`)."""
    extent_arcsec: Numbers
    """As `las_arcsec`, but also where the beam is only assumed. For matching and flags."""
    components: Integers
    size_arcsec: Numbers
    las_arcsec: Numbers
    las_err_arcsec: Numbers
    las_limit_arcsec: Numbers
    pa_deg: Numbers
    axis_ratio: Numbers
    length_arcsec: Numbers
    bend_deg: Numbers
    bend_err_deg: Numbers
    ridge_shape: Texts
    fr_ratio: Numbers

    # Its brightness.
    mjy_per_beam: Numbers
    """What one unit of its cutout's pixels is."""
    peak_sigma: Numbers
    """The signal-to-noise ratio of its clearest island."""
    flux_in_peaks: Numbers
    """Its flux over that of a point with its peak."""
    peak_mjy: Numbers
    rms_mjy: Numbers
    flux_mjy: Numbers
    flux_err_mjy: Numbers

    # Its core.
    core: Pixels
    core_ra_deg: Numbers
    core_dec_deg: Numbers
    core_err_arcsec: Numbers
    core_flux_mjy: Numbers

    # What was asked for.
    target: Integers
    """The number of the target that the row answers."""
    pixel: Pixels
    """Where that target's position lies. It is the source's centre until one is matched."""
    ra_deg: Numbers
    dec_deg: Numbers
    offset_arcsec: Numbers

    # What a model makes of it.
    probabilities: Numbers
    """(rows, classes)."""
    embedding: NDArray[np.float32]
    shape_features: Numbers
    """What an adapted model's head takes beside the embedding: (rows, `SHAPE_FEATURES`)."""
    label: Texts
    confidence: Numbers
    fr_type: Texts
    fr_confidence: Numbers

    # How the row ends.
    flags: Objects
    """Its `Flags` with their reasons, until the status is decided. Then their names, as text."""
    status: Texts
    message: Texts
    is_final: NDArray[np.bool_]
    """False if a rerun might give another answer."""
    model: Texts
    threshold: Numbers
    given_beam: Texts
    radioclf_version: Texts

    # What a survey keeps for its components and masks. See `radioclf.sources.records`.
    islands: Objects
    aperture_runs: Objects
    island_runs: Objects

    # In a table of components, beside each island's own position, brightness and size.
    resolution_arcsec: Numbers
    reliability: Numbers

    # Hidden from type checkers, which would otherwise take any misspelt name for a column.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NDArray:
            try:
                return self[name]
            except KeyError:
                raise AttributeError(f"the table has no column {name!r} yet") from None

        def __setattr__(self, name: str, column: NDArray) -> None:
            if name not in SourceTable.__annotations__:
                raise AttributeError(f"a SourceTable declares no column {name!r}")
            self[name] = column

    @classmethod
    def stack(cls, tables: Sequence[Self]) -> Self:
        """Join tables, one below another, in the columns of the first."""
        return cls({name: np.concatenate([one[name] for one in tables]) for name in tables[0]})

    @property
    def size(self) -> int:
        return len(next(iter(self.values()), ()))

    def take(self, rows: ArrayLike) -> Self:
        return type(self)({name: column[np.asarray(rows)] for name, column in self.items()})

    def flag(self, flag: Flag, where: NDArray, reason: str, *values: NDArray) -> None:
        """Flag some rows. Each ``{}`` in the `reason` stands for a row's entry in `values`."""
        for row in np.flatnonzero(where).tolist():
            why = reason.format(*(one[row] for one in values)) if values else reason
            # A new dictionary, since the rows on one source share theirs.
            self.flags[row] = self.flags[row] | {flag: why}


def distinct_rows(*columns: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Find the first row with each set of values, and which of those sets every row has."""
    numbers: dict[tuple[Any, ...], int] = {}
    keys = zip(*(column.tolist() for column in columns), strict=True)
    which = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    _, first = np.unique(which, return_index=True)
    return first, which


def objects(values: Iterable[Any]) -> NDArray[np.object_]:
    """Make a column of text, or of any other objects."""
    return np.fromiter(values, object)
