"""Results as DS9 regions: an ellipse along each source, and a cross where a row has none."""

import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from radioclf.output import Output
from radioclf.sky.first import BEAM_ARCSEC
from radioclf.sky.positions import parse_j_name
from radioclf.status import Flag, Status


def is_regions(path: Path) -> bool:
    return path.suffix.lower() == ".reg"


def write_regions(results: pa.Table, output: Output, provenance: dict[str, str]) -> None:
    """Green is ``ok``, yellow ``uncertain``, and red an artefact or no source."""
    drawn = set()
    with output.writing() as temporary, temporary.open("w", encoding="utf-8") as text:
        text.write(f"# Region file format: DS9 version 4.1\n# {provenance['creator']}\nicrs\n")
        for row in (row for batch in results.to_batches(8192) for row in batch.to_pylist()):
            if row["ra_deg"] is None or row["group_id"] in drawn:
                continue
            if row["group_id"]:
                drawn.add(row["group_id"])
            text.write(_region(row) + "\n")


def _region(row: dict[str, Any]) -> str:
    ra, dec = row["ra_deg"], row["dec_deg"]
    if not (named := parse_j_name(row["source_name"])):
        return f"point({ra:.6f},{dec:.6f}) # point=x color=red text={{{row['status']}}}"
    ra, dec = named if row["offset_arcsec"] else (ra, dec)
    half_length = row["las_arcsec"] / 2 + 1.5 * BEAM_ARCSEC
    half_width = row["las_arcsec"] / 5 + 1.5 * BEAM_ARCSEC
    is_artefact = Flag.ARTEFACT in row["flags"]
    colour = "red" if is_artefact else "green" if row["status"] == Status.OK else "yellow"
    # DS9 has no way to quote a brace, and a semicolon would end the region.
    label = re.sub(r"[{};\s]+", " ", Flag.ARTEFACT if is_artefact else row["label"])
    # DS9 counts angles from west.
    shape = f'{half_length:.1f}",{half_width:.1f}",{(row["pa_deg"] or 0) + 90:.1f}'
    text = f"{row['source_name']} {label}"
    return f"ellipse({ra:.6f},{dec:.6f},{shape}) # color={colour} text={{{text}}}"
