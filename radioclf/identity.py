"""When two things are one source: detections in different images, rows, and decisions on rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.sky.matching import (
    ARCSEC,
    SAME_SOURCE_ARCSEC,
    Coordinates,
    SkyIndex,
    arcsec_between,
    unit_vectors,
)
from radioclf.source_table import SourceTable

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]

MOST_PEAKS = 12
# One image of a source beats another if its noise is lower by this factor.
DEEPER = 1.4
# It must also have data over as much of the sky nearby, or over this share.
ENOUGH_SKY = 0.7
SAME_POSITION_ARCSEC = 1.0
# Two images of one source agree on its peak to this share.
PEAK_TOLERANCE = 0.2

_SAME_CENTRE_ARCSEC = 5.4
_SAME_CENTRE_SLACK = 0.5
_FARTHEST_ARCSEC = 540
# Cells of about 2", few enough to number with the 11 digits that a spreadsheet leaves alone.
_CELLS_IN_RA = 400_000
_CELLS_IN_DEC = 249_000


def group_ids(peaks: Coordinates) -> NDArray[np.int64]:
    """Number each source by the cell of sky that its brightest peak is in."""
    ra, dec = peaks.T
    band = ((1 + np.sin(np.radians(dec))) / 2 * _CELLS_IN_DEC).astype(np.int64)
    return 1 + band * _CELLS_IN_RA + (ra / 360 * _CELLS_IN_RA).astype(np.int64)


class Views(NamedTuple):
    """How well each detection's image shows it. The first four rank them, the greater the better.

    Attributes
    ----------
    near, far
        The share of the sky that has data, within 2' and within a whole cutout.
    reach
        Half the source's size, with the beam added, from `ra` and `dec`.
    image_ra, image_dec
        The centre of the cutout, which tells the views in one file apart.
    """

    is_first: Numbers
    near: Numbers
    components: Numbers
    far: Numbers
    noise: Numbers
    runs_off: Numbers
    beam: Numbers
    reach: Numbers
    ra: Numbers
    dec: Numbers
    image_ra: Numbers
    image_dec: Numbers


def views_of(sources: SourceTable, runs_off: NDArray[np.bool_]) -> Numbers:
    """Make a row of `Views` for each of some sources that were found together."""
    cutouts = sources["cutout"]
    centres = zip(cutouts, sources["centre"].tolist(), strict=True)
    is_first, near, far = np.transpose([cutout.coverage(centre) for cutout, centre in centres])
    beam = np.full(sources.size, cutouts[0].survey.beam_arcsec)
    image_ra, image_dec = np.array([cutout.position for cutout in cutouts]).T
    views = Views(
        is_first=is_first,
        near=near,
        components=sources["components"],
        far=far,
        noise=sources["rms_mjy"],
        runs_off=runs_off.astype(float),
        beam=beam,
        reach=sources["size_arcsec"] / 2 + beam,
        ra=sources["source_ra_deg"],
        dec=sources["source_dec_deg"],
        image_ra=image_ra,
        image_dec=image_dec,
    )
    return np.column_stack(views)


def best_detections(rows_of_views: Numbers, peaks: Coordinates, images: Indices) -> Indices:
    """For each detection, find the best of its source, which may be itself.

    From the best down, each takes in those from other views whose brightest peak is one of its own
    `peaks`, or lies within it and at the edge of their data. That chains nothing, so a bad view
    that joins two sources cannot lose one.
    """
    views = Views(*rows_of_views.T)
    one, other = _pairs_on_one_source(views, peaks, images)
    place = _ranking(views, one, other)
    best = np.arange(len(peaks))
    in_turn = place[one].argsort(kind="stable")
    for better, worse in zip(one[in_turn].tolist(), other[in_turn].tolist(), strict=True):
        if best[better] == better and best[worse] == worse and place[worse] > place[better]:
            best[worse] = better
    return best


def _pairs_on_one_source(
    views: Views, peaks: Coordinates, images: Indices
) -> tuple[Indices, Indices]:
    """Pair each detection with those from other views that it could take in."""
    brightest = peaks[:, 0]
    owner, slot = np.nonzero(np.isfinite(peaks[..., 0]))
    at_peak, sharing = SkyIndex(brightest).within(peaks[owner, slot], views.beam[owner])
    cut = np.flatnonzero(views.runs_off)
    centres = np.column_stack([views.ra, views.dec])
    whole, inside = SkyIndex(brightest[cut]).within(centres, views.reach)
    one = np.append(owner[at_peak], whole)
    other = np.append(sharing, cut[inside])
    seen_in = np.column_stack([views.image_ra, views.image_dec, images])
    is_other_view = (seen_in[one] != seen_in[other]).any(axis=1)
    return one[is_other_view], other[is_other_view]


def _ranking(views: Views, one: Indices, other: Indices) -> Indices:
    """Give each detection its place, from 0 for the best."""
    is_as_good = views.near[one] >= np.minimum(views.near[other], ENOUGH_SKY)
    is_as_good &= views.runs_off[one] <= views.runs_off[other]
    is_as_good &= views.is_first[one] >= views.is_first[other]
    is_deeper = DEEPER * views.noise[one] < views.noise[other]
    is_shallow = np.zeros(len(views.noise), bool)
    is_shallow[other[is_as_good & is_deeper]] = True
    # The last key counts most.
    keys = -views.far, -views.components, -views.near, is_shallow, -views.is_first
    return np.lexsort((views.image_ra, views.image_dec, *keys)).argsort()


class Places(NamedTuple):
    """Where a table of results or of decisions says that its sources are. NaN is unknown."""

    position: Coordinates
    centre: Coordinates
    offset: Numbers
    size: Numbers
    peak: Numbers
    group: Numbers

    def take(self, rows: Indices) -> "Places":
        return Places._make(column[rows] for column in self)


def source_of_rows(places: Places) -> Indices:
    """For each row of a table, which may be several runs stacked, find the first of its source.

    Rows are linked by their group, by their sources' centres, and by their own positions.
    """
    rows = np.arange(len(places.group))
    placed = np.isfinite(places.position).all(axis=1)
    by_group = linked(places.group, np.zeros_like(places.position), np.zeros(len(rows)))
    has_centre = np.isfinite(places.centre[:, 0])
    by_centre = linked(
        np.where(placed & (by_group == rows), 0, np.nan),
        np.where(has_centre[:, None], places.centre, places.position),
        _SAME_CENTRE_ARCSEC / 2 - np.where(has_centre, _SAME_CENTRE_SLACK, places.offset),
    )
    reach = np.full(len(rows), SAME_POSITION_ARCSEC / 2)
    by_position = linked(np.where(placed, 0, np.nan), places.position, reach)
    return connected(by_group, by_centre, by_position)


def kept_apart(places: Places, is_edited: NDArray[np.bool_]) -> Places:
    """Let an edited row meet only its own copies, however close the rest of its source lies."""
    return places._replace(
        position=np.where(is_edited[:, None], np.nan, places.position),
        group=np.where(is_edited, -places.group, places.group),
    )


def superseded(
    leaders: Indices,
    places: Places,
    is_edited: NDArray[np.bool_],
    former_rows: Indices,
    former_positions: Coordinates,
) -> Indices:
    """Lead rows from before an edit, which are stacked with its outcome, to the edited galaxy.

    `former_positions` are those that the edited `former_rows` once had, or have taken in.
    """
    edited = np.flatnonzero(is_edited)
    plain = np.flatnonzero(~is_edited & np.isfinite(places.position[:, 0]))
    if not len(plain):
        return leaders
    known = SkyIndex(np.vstack([former_positions, places.position[edited]]))
    nearest = known.nearest(places.position[plain], SAME_POSITION_ARCSEC)
    own_heir = np.full(len(leaders), -1)
    own_heir[plain] = np.concatenate([former_rows, edited, [-1]])[nearest]

    # The other rows of a source follow any that was found or, failing that, its brightest peak.
    by_group = dict(zip(places.group[edited].tolist(), edited.tolist(), strict=True))
    source_heir = np.full(len(leaders), -1)
    source_heir[plain] = [by_group.get(group, -1) for group in places.group[plain].tolist()]
    found = np.flatnonzero(own_heir >= 0)
    source_heir[leaders[found]] = own_heir[found]
    heir = np.where(own_heir >= 0, own_heir, source_heir[leaders])
    return np.where(heir >= 0, leaders[heir], leaders)


def find_rows(asked: Places, among: Places) -> Indices:
    """For each row that is `asked` about, such as a decision, find one on its source, or -1.

    All must have positions. `sourceAt` in storage.js does this in the page, and a test holds the
    two equal.
    """
    sky = SkyIndex(among.position)
    nearest = sky.nearest(asked.position, np.inf)
    # A neighbour must not inherit the decision on a row that has been deleted.
    differs = abs(among.peak[nearest] - asked.peak) > PEAK_TOLERANCE * asked.peak
    limit = np.where(differs, SAME_POSITION_ARCSEC, SAME_SOURCE_ARCSEC)
    found = np.where(arcsec_between(asked.position, among.position[nearest]) < limit, nearest, -1)
    # The source of a deleted row may have others.
    reach = asked.size + asked.offset
    for row in np.flatnonzero((found < 0) & np.isfinite(reach)):
        near = np.array(sky.around(asked.position[row], reach[row]), np.intp)
        near = near[among.peak[near] == asked.peak[row]]
        if len(near):
            found[row] = near[arcsec_between(asked.position[row], among.position[near]).argmin()]
    return found


def connected(*links: Indices) -> Indices:
    """Follow links, each of which takes every row to another, to the first row of each cluster."""
    size = len(links[0])
    return clusters(size, np.tile(np.arange(size), len(links)), np.concatenate(links))


def clusters(size: int, one: Indices, other: Indices) -> Indices:
    """For each of some items, find the first of those that a chain of pairs joins it to."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and classify does not need it.

    graph = coo_array((np.ones(len(one), bool), (one, other)), (size, size))
    _, cluster = csgraph.connected_components(graph, directed=False)
    _, first = np.unique(cluster, return_index=True)
    return first[cluster]


def linked(keys: Numbers, positions: Coordinates, reach: Numbers) -> Indices:
    """For each row, find an early one with its key whose reach meets its own, or else itself.

    A row whose key or reach is NaN meets none. Unlike a list of pairs, this stays small however
    many rows fall together.
    """
    from scipy.spatial import KDTree

    leaders = np.arange(len(keys))
    rows = np.flatnonzero(np.isfinite(keys) & np.isfinite(reach))
    if not len(rows):
        return leaders
    # Along a fourth axis, each key has a sky of its own.
    _, key_number = np.unique(keys[rows], return_inverse=True)
    skies = 10 * _FARTHEST_ARCSEC * key_number
    points = np.column_stack([unit_vectors(positions[rows]) / ARCSEC, skies])
    reach = reach[rows].clip(max=_FARTHEST_ARCSEC)
    # A tree cannot divide equal points, and would compare each with all the others.
    _, first, copy_of = np.unique(points, axis=0, return_index=True, return_inverse=True)
    leaders[rows] = rows[first[copy_of]]
    distinct = np.sort(first)
    rows = rows[distinct]
    points = points[distinct]
    reach = reach[distinct]

    tree = KDTree(points)
    radii = reach + reach.max()
    # Each point's nearest is itself, so its neighbour is the second.
    to_neighbour, _ = tree.query(points, k=[2], distance_upper_bound=2 * _FARTHEST_ARCSEC)
    is_free = to_neighbour.ravel() <= radii
    for index in np.flatnonzero(is_free):
        if is_free[index]:
            near = np.array(tree.query_ball_point(points[index], radii[index]))
            gaps = np.linalg.norm(points[near] - points[index], axis=1) - reach[near]
            near = near[is_free[near] & (gaps <= reach[index])]
            leaders[rows[near]] = rows[index]
            is_free[near] = False
    return leaders[leaders]
