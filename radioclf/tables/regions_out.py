"""Results as DS9 regions: an ellipse along each source, and a cross where a row has none."""

import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from radioclf.status import Flag, Status
from radioclf.system.output import Output
from radioclf.tables.arrow import with_numbers


def is_regions(path: Path) -> bool:
    return path.suffix.lower() == ".reg"


def write_regions(results: pa.Table, output: Output, provenance: dict[str, str]) -> None:
    """Green is ``ok``, yellow ``uncertain``, and red an artefact or no source."""
    drawn = set()
    with output.writing() as temporary, temporary.open("w", encoding="utf-8") as text:
        text.write(f"# Region file format: DS9 version 4.1\n# {provenance['creator']}\nicrs\n")
        for row in (
            row for batch in with_numbers(results).to_batches(8192) for row in batch.to_pylist()
        ):
            if row["ra_deg"] is not None and row["group_id"] not in drawn:
                drawn |= {row["group_id"]} - {None}
                text.write(_region(row) + "\n")


def _region(row: dict[str, Any]) -> str:
    """Ranked results may lack some columns."""
    ra, dec = row.get("source_ra_deg") or row["ra_deg"], row.get("source_dec_deg") or row["dec_deg"]
    if not row["label"]:
        return f"point({ra:.6f},{dec:.6f}) # point=x color=red text={{{row['status']}}}"
    length = max(row.get("las_arcsec") or 0, row["size_arcsec"])
    width = length * (row.get("axis_ratio") or 1)
    is_artefact = Flag.ARTEFACT in row["flags"]
    colour = "red" if is_artefact else "green" if row["status"] == Status.OK else "yellow"
    # DS9 has no way to quote a brace, and a semicolon would end the region.
    label = re.sub(r"[{};\s]+", " ", Flag.ARTEFACT if is_artefact else row["label"])
    # DS9 counts angles from west.
    shape = f'{length / 2:.1f}",{width / 2:.1f}",{(row.get("pa_deg") or 0) + 90:.1f}'
    text = f"{row.get('source_name', '')} {label}"
    return f"ellipse({ra:.6f},{dec:.6f},{shape}) # color={colour} text={{{text}}}"
