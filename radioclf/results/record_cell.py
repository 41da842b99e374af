"""A `Record` as JSON, in a cell of the column ``decision_record``."""

import json
from datetime import UTC, datetime
from typing import Any

from radioclf.results.record import Decision, Edit, Record, Seen
from radioclf.sky.positions import Position

Stored = dict[str, Any]


def record_cell(record: Record) -> str:
    """Write it, or nothing if it is empty."""
    stored = {
        "labels": list(map(_stored_label, record.labels)),
        "edits": list(map(_stored_edit, record.edits)),
        "was": record.was,
        "joined": record.joined,
        "note": record.note,
    }
    filled = {key: value for key, value in stored.items() if value}
    return as_json(filled) if filled else ""


def parse_record(cell: str, row: int) -> Record:
    """Raises `ValueError`."""
    try:
        stored = json.loads(cell)
        labels = enumerate(stored.get("labels", ()))
        return Record(
            labels=tuple(_label(one, row, rank) for rank, one in labels),
            edits=tuple(_edit(one, row) for one in stored.get("edits", ())),
            was=_position(stored["was"]) if "was" in stored else None,
            joined=tuple(map(_position, stored.get("joined", ()))),
            note=str(stored.get("note", "")),
        )
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"cannot read {cell[:60]!r}") from error


def as_json(value: Any) -> str:
    """In ASCII and on one line, which every table format can hold."""
    return json.dumps(value, separators=(",", ":"))


def milliseconds(text: str) -> int:
    """Read an ISO time, in UTC unless it says otherwise. Anything else is no time, or 0."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return 0
    return round(1000 * time.replace(tzinfo=time.tzinfo or UTC).timestamp())


def _stored_label(one: Decision) -> Stored:
    optional = {"sample": one.sample, "unnamed": not one.named, "on_lobe": one.is_on_lobe}
    stated = {key: value for key, value in optional.items() if value}
    return {"label": one.label} | _signature(one) | stated


def _stored_edit(one: Edit) -> Stored:
    return {"edit": one.action, "part": one.part, "on": one.on} | _signature(one)


def _signature(one: Decision | Edit) -> Stored:
    stored: Stored = {"by": one.reviewer}
    if one.time:
        stored["at"] = _iso(one.time)
    if one.seen is not None:
        stored["seen"] = list(map(_iso, one.seen))
    return stored


def _label(stored: Stored, row: int, rank: int) -> Decision:
    time = milliseconds(stored.get("at", ""))
    return Decision(
        row=row,
        label=str(stored["label"]),
        sample=str(stored.get("sample", "")),
        time=time,
        origin=f"the table ({stored['by']})",
        reviewer=str(stored["by"]),
        named=not stored.get("unnamed"),
        rank=0 if time else rank,
        seen=_seen(stored),
        is_on_lobe=bool(stored.get("on_lobe")),
    )


def _edit(stored: Stored, row: int) -> Edit:
    return Edit(
        time=milliseconds(stored.get("at", "")),
        reviewer=str(stored["by"]),
        row=row,
        action=str(stored["edit"]),
        part=_position(stored["part"]),
        on=_position(stored["on"]),
        seen=_seen(stored),
    )


def _seen(stored: Stored) -> Seen:
    return tuple(map(milliseconds, stored["seen"])) if "seen" in stored else None


def _position(stored: list[float]) -> Position:
    return Position(*map(float, stored))


def _iso(time: int) -> str:
    text = datetime.fromtimestamp(time / 1000, UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")
