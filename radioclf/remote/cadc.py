"""VLASS at the Canadian Astronomy Data Centre: one image for each epoch and tile."""

import warnings

from pyvo.dal import DALAccessError, TAPService

from radioclf.errors import BadReply
from radioclf.remote.http import Session
from radioclf.remote.search import votable_rows
from radioclf.sky.positions import Position

_MOST_IMAGES = 1000


def quick_look_images(session: Session, url: str, position: Position) -> list[str]:
    """Name the images of total intensity that hold a position, the latest first."""
    query = (
        "SELECT a.uri, p.time_bounds_lower FROM caom2.Observation o "
        "JOIN caom2.Plane p ON o.obsID=p.obsID JOIN caom2.Artifact a ON p.planeID=a.planeID "
        "WHERE o.collection='VLASS' AND a.productType='science' "
        "AND p.productID LIKE '%.quicklook' "
        "AND (o.requirements_flag IS NULL OR o.requirements_flag != 'fail') "
        f"AND CONTAINS(POINT('ICRS',{position.ra_deg:.7f},{position.dec_deg:.7f}),"
        "p.position_bounds)=1"
    )
    try:
        body = TAPService(f"{url}/argus", session=session).create_query(query).execute_raw()
    except DALAccessError as error:
        raise BadReply(str(error)) from error
    with warnings.catch_warnings(action="ignore"):
        table = votable_rows(body, _MOST_IMAGES)
    if table is None or not {"uri", "time_bounds_lower"} <= set(table.colnames):
        raise BadReply("the reply lists no images")
    table.sort(["time_bounds_lower", "uri"], reverse=True)
    return [str(name) for name in table["uri"] if name.endswith("tt0.subim.fits")]


def cutout_of(
    session: Session, url: str, name: str, position: Position, radius_deg: float
) -> bytes:
    circle = f"{position.ra_deg:.7f} {position.dec_deg:.7f} {radius_deg:.7f}"
    return session.get(f"{url}/caom2ops/sync", params={"ID": name, "CIRCLE": circle}).content
