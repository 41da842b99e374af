"""The objects of an optical or infrared survey round many positions, from CDS's XMatch."""

import hashlib
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from astropy import units
from astropy.table import Table, unique, vstack
from astroquery.xmatch import XMatchClass

from radioclf.errors import BadReply, RadioclfError, Refused
from radioclf.images.cache import DERIVED, Cache
from radioclf.remote.http import Session
from radioclf.remote.search import MAX_REPLY_BYTES, votable_rows
from radioclf.remote.service import Service
from radioclf.settings import Network, Progress, endpoint
from radioclf.sky.matching import Coordinates

CONE_ARCSEC = 60
BATCH_POSITIONS = 2000
# The service cuts a reply short at this many rows.
_MOST_ROWS = 2_000_000
_OUR_RA = "radio_ra"
_OUR_DEC = "radio_dec"
_NOT_THE_SURVEYS = ("angDist", _OUR_RA, _OUR_DEC)


class HostSurvey(NamedTuple):
    table: str
    id_column: str


HOST_SURVEYS = {
    "allwise": HostSurvey("II/328/allwise", "AllWISE"),
    "sdss": HostSurvey("V/154/sdss16", "objID"),
}


class _Wording(XMatchClass):
    """astroquery words the query, and our session sends it, with its deadline and size limit."""

    def is_table_available(self, table_id: Any) -> bool:
        return isinstance(table_id, str)


def objects_round(
    positions: Coordinates, survey: HostSurvey, network: Network, progress: Progress | None
) -> Table | None:
    """List each object once, or give None if there is none.

    Batches go one at a time, since the service bans an address that sends several.
    """
    positions = np.unique(positions.round(6), axis=0)
    cache = Cache(network.cache_dir)
    service = Service("XMatch")
    tables = []
    with Session(10 * network.timeout, MAX_REPLY_BYTES) as session:
        for start in range(0, len(positions), BATCH_POSITIONS):
            some = positions[start : start + BATCH_POSITIONS]
            asked = f"{endpoint('XMATCH')} {survey.table} {CONE_ARCSEC}".encode() + some.tobytes()
            key = DERIVED + hashlib.sha256(asked).hexdigest()
            if body := cache.get(key):
                table = _rows(body, survey)
            elif network.offline:
                raise RadioclfError(
                    f"offline, and {survey.table} is not in the cache for these rows"
                )
            else:
                body, table = _download(service, session, some, survey)
                cache.put(key, body)
            if len(table):
                tables.append(table)
            if progress:
                progress(start + len(some), len(positions))
    return unique(vstack(tables, metadata_conflicts="silent"), survey.id_column) if tables else None


def _download(
    service: Service, session: Session, positions: Coordinates, survey: HostSurvey
) -> tuple[bytes, Table]:
    try:
        return service.call(partial(_ask, session, positions, survey))
    except Refused as refusal:
        if refusal.is_ban:
            raise RadioclfError(
                f"XMatch has banned this address ({refusal}): write to CDS"
            ) from refusal
        raise RadioclfError(f"XMatch refused the request ({refusal})") from refusal
    except BadReply as failure:
        raise RadioclfError(
            f"XMatch is down or out of reach ({failure}): run the same command again"
        ) from failure


def _ask(session: Session, positions: Coordinates, survey: HostSurvey) -> tuple[bytes, Table]:
    payload, upload = _Wording().query_async(
        Table(positions, names=(_OUR_RA, _OUR_DEC)),
        f"vizier:{survey.table}",
        CONE_ARCSEC * units.arcsec,
        colRA1=_OUR_RA,
        colDec1=_OUR_DEC,
        get_query_payload=True,
    )
    body = session.post(endpoint("XMATCH"), data=payload, **upload).content
    return body, _rows(body, survey)


def _rows(body: bytes, survey: HostSurvey) -> Table:
    with warnings.catch_warnings(action="ignore"):
        table = votable_rows(body, _MOST_ROWS - 1, "Give a catalogue of your own.")
    if table is None or survey.id_column not in table.colnames:
        raise BadReply(f"the reply is no table of {survey.table}")
    table.remove_columns([name for name in _NOT_THE_SURVEYS if name in table.colnames])
    # SDSS lists an object again for each time that it was seen, and keeps its bad spectra.
    if "f_zsp" in table.colnames and "zsp" in table.colnames:
        table["zsp"] = np.ma.masked_where(np.ma.filled(table["f_zsp"], 0) != 0, table["zsp"])
    return table[table["mode"] == 1] if "mode" in table.colnames else table
