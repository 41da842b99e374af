"""Results as DS9 regions: an ellipse along each source, and a cross where a row has none."""

import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from radioclf.status import Flag, Status
from radioclf.system.output import Output
from radioclf.tables.arrow import BATCH_ROWS, with_numbers

_NOT_REAL = ("artefact", "artifact")


def is_regions(path: Path) -> bool:
    return path.suffix.lower() == ".reg"


def write_regions(results: pa.Table, output: Output, provenance: dict[str, str]) -> None:
    """Green is ``ok``, yellow ``uncertain``, red an artefact or no source, and dashed a limit."""
    drawn = set()
    with output.writing() as temporary, temporary.open("w", encoding="utf-8") as text:
        text.write(f"# Region file format: DS9 version 4.1\n# {provenance['creator']}\nicrs\n")
        for batch in with_numbers(results).to_batches(BATCH_ROWS):
            for row in batch.to_pylist():
                if row["ra_deg"] is None or row["group_id"] in drawn:
                    continue
                if row["group_id"] is not None:
                    drawn.add(row["group_id"])
                text.write(_region(row) + "\n")


def _region(row: dict[str, Any]) -> str:
    """Ranked results may lack some columns."""
    ra = row.get("source_ra_deg") or row["ra_deg"]
    dec = row.get("source_dec_deg") or row["dec_deg"]
    label = _label(row)
    if not row["label"]:
        text = _quoted(row.get("final_label") or row["status"])
        return f"point({ra:.6f},{dec:.6f}) # point=x color=red text={text}"
    if label.casefold() in _NOT_REAL:
        colour = "red"
    else:
        colour = "green" if row["status"] == Status.OK else "yellow"
    text = _quoted(f"{row.get('source_name', '')} {label}")
    if row["size_arcsec"] is None:
        return f"point({ra:.6f},{dec:.6f}) # point=circle color={colour} text={text}"
    length = max(row.get("las_arcsec") or 0, row["size_arcsec"])
    width = length * (row.get("axis_ratio") or 1)
    angle_from_west = (row.get("pa_deg") or 0) + 90
    shape = f'{length / 2:.1f}",{width / 2:.1f}",{angle_from_west:.1f}'
    dash = " dash=1" if row.get("size_is_limit") else ""
    return f"ellipse({ra:.6f},{dec:.6f},{shape}) # color={colour}{dash} text={text}"


def _label(row: dict[str, Any]) -> str:
    """The final label overrules both the model's class and the flag of an artefact."""
    if final := row.get("final_label"):
        return str(final)
    return Flag.ARTEFACT if Flag.ARTEFACT in (row["flags"] or "") else row["label"]


def _quoted(text: object) -> str:
    """DS9 has no way to quote a brace, and a semicolon would end the region."""
    return "{" + re.sub(r"[{};\s]+", " ", str(text)) + "}"
