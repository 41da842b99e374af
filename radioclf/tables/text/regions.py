"""DS9 region files, as a table with a row for each shape's centre."""

import re
from collections.abc import Iterable

import pyarrow as pa

from radioclf.tables.arrow import Sheet, described, from_rows

_FRAMES = {
    "icrs": "icrs",
    "fk5": "fk5",
    "j2000": "fk5",
    "fk4": "fk4",
    "b1950": "fk4",
    "galactic": "galactic",
}
_OTHER_SYSTEMS = re.compile(r"image|physical|linear|amplifier|detector|ecliptic|wcs[a-z]?")
_CENTRED = {"circle", "ellipse", "box", "point", "text", "annulus", "panda", "epanda", "bpanda"}
_SHAPE = re.compile(
    r"(?P<sign>[+-]?)\s*(?P<kind>[a-z]+)(?: point)?[\s(]+(?P<numbers>[^)]*)\)?.*", re.IGNORECASE
)
_TEXT = re.compile(r"""\btext\s*=\s*(?:\{(.*?)\}|"(.*?)"|'(.*?)')""")
# A semicolon ends a command, unless it is in a label.
_COMMAND = re.compile(r"""(?:\{[^}]*\}|(?<==)"[^"]*"|(?<==)'[^']*'|[^;])+""")
# DS9 saves these behind a #, to hide them from programs that know only the older shapes.
_HIDDEN = re.compile(r"#\s*(?=(text|vector|ruler|compass|projection|segment)\(\s*[-+\d])")
_COLUMNS = ("name", "ra", "dec", "frame", "shape")


def is_regions(head: list[str]) -> bool:
    return any(line.startswith("# Region file format: DS9") for line in head[:5])


def _uncommented(line: str) -> str:
    line = _HIDDEN.sub("", line, count=1).lstrip()
    return "" if line.startswith("#") else line


def read_regions(lines: Iterable[str]) -> Sheet:
    rows: list[tuple[str, ...]] = []
    problems = {}
    system = "physical"
    for number, line in enumerate(lines, 1):
        for command in _COMMAND.findall(_uncommented(line)):
            geometry = command.partition("#")[0].strip()
            if geometry.lower() in _FRAMES or _OTHER_SYSTEMS.fullmatch(geometry.lower()):
                system = geometry.lower()
            elif geometry and not geometry.lower().startswith(("global", "tile")):
                if not (shape := _SHAPE.fullmatch(geometry)):
                    raise ValueError(f"line {number} is not a DS9 region")
                if system not in _FRAMES:
                    raise ValueError(
                        f"line {number} is in {system} coordinates: save the regions as ICRS or FK5"
                    )
                kind = "point" if " point" in geometry else shape["kind"].lower()
                if shape["sign"] == "-":
                    problems[len(rows)] = "the region is marked as excluded"
                elif kind not in _CENTRED:
                    problems[len(rows)] = f"a {kind} region has no centre"
                ra, *others = re.split(r"[\s,]+", shape["numbers"].strip())
                dec = next(iter(others), "")
                label = _TEXT.search(command)
                name = "".join(label.groups("")) if label else ""
                rows.append((name, ra, dec, _FRAMES[system], kind))
    schema = pa.schema(
        described(name, pa.string(), untyped=name in ("ra", "dec")) for name in _COLUMNS
    )
    return Sheet(from_rows(rows, schema), problems)
