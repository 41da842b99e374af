"""The FIRST catalogue's rows for a part of the sky, by TAP or else from VizieR's own interface."""

import io
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import votable
from astropy.io.votable.tree import VOTableFile
from astropy.table import Table

from radioclf.errors import BadReply, RadioclfError, Refused, UsageError
from radioclf.remote.http import Session
from radioclf.remote.service import Service
from radioclf.settings import Network, endpoint, is_redirected
from radioclf.sky.positions import Position

CATALOGUE = "VIII/92/first14"
MAX_REPLY_BYTES = 2**29
_LESS = "Raise --max-rows, or search less sky."


@dataclass(frozen=True)
class Region:
    """A cone or, with `half_sides_deg`, the box in RA and Dec that the cone encloses."""

    centre: Position
    radius_deg: float
    half_sides_deg: tuple[float, float] | None = None

    def adql(self) -> str:
        ra, dec = self.centre
        if not self.half_sides_deg:
            circle = f"CIRCLE('ICRS', {ra:.7f}, {dec:.7f}, {self.radius_deg:.7f})"
            return f"1 = CONTAINS(POINT('ICRS', RAJ2000, DEJ2000), {circle})"
        half_ra, half_dec = self.half_sides_deg
        west = (ra - half_ra) % 360
        east = (ra + half_ra) % 360
        return (
            f"(RAJ2000 >= {west:.7f} {'AND' if west < east else 'OR'} RAJ2000 <= {east:.7f}) "
            f"AND DEJ2000 BETWEEN {dec - half_dec:.7f} AND {dec + half_dec:.7f}"
        )

    def trim(self, table: Table) -> Table:
        """Of the rows in the cone, those that are in the box."""
        if not self.half_sides_deg:
            return table
        east = (np.asarray(table["RAJ2000"]) - self.centre.ra_deg + 180) % 360 - 180
        north = np.asarray(table["DEJ2000"]) - self.centre.dec_deg
        half_ra, half_dec = self.half_sides_deg
        return table[(abs(east) <= half_ra) & (abs(north) <= half_dec)]


def search_first(
    centre: Position,
    radius_deg: float | None = None,
    box_deg: tuple[float, float] | None = None,
    max_rows: int = 100_000,
    network: Network | None = None,
) -> Table:
    """List the FIRST catalogue's components in a cone or a box.

    Raises `RadioclfError` if the services are down or there are more than `max_rows`, so an
    empty table always means empty sky, and a table is never a part of the answer.

    Parameters
    ----------
    centre, radius_deg, box_deg
        The centre, with a radius or with a width and a height on the sky.
    max_rows, network
        The most rows to accept, and how to ask for them.
    """
    region = _region(centre, radius_deg, box_deg)
    network = network or Network()
    if network.offline:
        raise RadioclfError("cannot search the catalogue while offline")
    routes: dict[str, Callable[[Session, Region, int], Table]] = {"TAP": _by_tap}
    # Somebody who names their own TAP service does not expect the query to go elsewhere.
    if is_redirected("VIZIER") or not is_redirected("TAP"):
        routes["VizieR"] = _by_vizier
    failures = []
    with Session(4 * network.timeout, MAX_REPLY_BYTES) as session:
        for name, route in routes.items():
            try:
                with warnings.catch_warnings(action="ignore"):
                    return Service(name).call(partial(route, session, region, max_rows))
            except Refused as refusal:
                failures.append(f"{name} refused the query ({refusal})")
            except BadReply as failure:
                failures.append(f"{name} is down or out of reach ({failure})")
    raise RadioclfError(f"cannot search the catalogue: {'; '.join(failures)}")


def _region(centre: Position, radius: float | None, box: tuple[float, float] | None) -> Region:
    if not box and radius is not None and 0 < radius <= 180:
        return Region(centre, radius)
    if radius is None and box and min(box) > 0:
        width, height = box
        half_ra = width / 2 / math.cos(math.radians(centre.dec_deg))
        half_dec = height / 2
        if half_ra < 180:
            return Region(centre, min(math.hypot(half_ra, half_dec), 180), (half_ra, half_dec))
    raise UsageError("give either a radius or a box, larger than nothing and smaller than the sky")


def _by_tap(session: Session, region: Region, max_rows: int) -> Table:
    return tap_rows(session, f'SELECT * FROM "{CATALOGUE}" WHERE {region.adql()}', max_rows)


def tap_rows(session: Session, adql: str, max_rows: int) -> Table:
    from pyvo.dal import DALAccessError, TAPService

    # One row more than is wanted, since a service need not say that it reached our own limit.
    query = TAPService(endpoint("TAP"), session=session).create_query(adql, maxrec=max_rows + 1)
    try:
        table = votable_rows(query.execute_raw(), max_rows)
    except DALAccessError as error:
        raise BadReply(str(error)) from error
    if table is None:
        raise BadReply("the reply holds no table")
    return table


def _by_vizier(session: Session, region: Region, max_rows: int) -> Table:
    from astroquery.vizier import VizierClass

    # astroquery words the query, and our session sends it, with its deadline and size limit.
    client = VizierClass(columns=["_RAJ2000", "_DEJ2000", "**"], row_limit=max_rows + 1)
    query = client.query_region_async(
        SkyCoord(*region.centre, unit="deg"),
        radius=region.radius_deg * units.deg,
        catalog=CATALOGUE,
        get_query_payload=True,
    )
    reply = session.post(endpoint("VIZIER"), data=query)
    table = votable_rows(reply.content, max_rows)
    if table is None:
        return Table(names=("FIRST", "RAJ2000", "DEJ2000"), dtype=(str, float, float))
    # Here, unlike in TAP, RAJ2000 and DEJ2000 are sexagesimal.
    for name in ("RAJ2000", "DEJ2000"):
        table[name] = table[f"_{name}"]
        del table[f"_{name}"]
    return region.trim(table)


def votable_rows(body: bytes, max_rows: int, remedy: str = _LESS) -> Table | None:
    """Read a reply's table, if it has one. A table that was cut short is an error."""
    document = _parse(body)
    infos = [(info.name, info.value) for info in document.iter_info()]
    if ("QUERY_STATUS", "ERROR") in infos or any(name == "Error" for name, _ in infos):
        raise BadReply("the service reports an error")
    found = next(document.iter_tables(), None)
    table = found.to_table(use_names_over_ids=True) if found else None
    rows = 0 if table is None else len(table)
    if rows > max_rows:
        raise RadioclfError(f"overflow: more than {max_rows:,} rows. {remedy}")
    if ("QUERY_STATUS", "OVERFLOW") in infos:
        raise RadioclfError(f"overflow: the service stopped at {rows:,} rows. {remedy}")
    return table


def _parse(body: bytes) -> VOTableFile:
    try:
        if b"VOTABLE" in body[:4096]:
            return votable.parse(io.BytesIO(body), verify="ignore")
    except Exception as error:
        raise BadReply("the reply is a damaged VOTable") from error
    raise BadReply("the reply is not a VOTable")
