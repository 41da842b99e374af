"""The ways in which people write the classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from radioclf.errors import UsageError
from radioclf.results.record import NOT_REAL

_SPELLINGS = {
    "Compact": "compact compactsource fr0 fro point pointsource pointlike unresolved",
    "FRI": "fri fr1 i typei fanaroffrileyi fanaroffriley1",
    "FRII": "frii fr2 ii typeii fanaroffrileyii fanaroffriley2",
    "Bent": "bent benttail benttailed bt wat nat ht headtail wideangletail wideangletailed "
    "narrowangletail narrowangletailed",
    NOT_REAL: "artefact artifact notreal",
    "": "? na n/a #n/a nan none null unknown unclassified",
}
_CLASS_OF = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_CODE = re.compile(r"[+-]?\d")
# As in FR-II, Compact. or a bare dash. The sign of A- and the dash in 1-2 mean something.
_SEPARATORS = re.compile(r"(?<=[^\W\d])[._-]+(?=\w)|(?<=\d)[._-]+(?=[^\W\d])|[._]+$|^[._-]+$")
# What programs write for an empty cell. Words such as None may well be a class of the user's own.
_NO_LABEL = {"", "?", "na", "n/a", "#n/a", "nan"}


def read_labels(
    cells: Sequence[str], codes: Mapping[str, str], classes: Sequence[str]
) -> list[str]:
    """Each cell as one of `classes`, as "" if it has no label, or else as it was written.

    `codes` gives the meaning of the user's own. Numbers need it: 1 is FRI in one catalogue, and
    Compact in the next.
    """
    class_of = spellings_of(classes)
    meanings = {_key(code): meaning for code, meaning in codes.items()}
    written = {cell: meanings.get(_key(cell), cell) for cell in set(cells)}
    unknown = {cell: text for cell, text in written.items() if _key(text) not in class_of}
    if unexplained := sorted(cell for cell, text in unknown.items() if _CODE.match(_key(text))):
        raise UsageError(
            f"numeric labels differ between catalogues, so say what {', '.join(unexplained[:8])} "
            "mean, as in --truth-map 1=Compact,2=FRI,3=FRII,4=Bent"
        )
    read = {
        cell: text if text in classes else _key(text) and class_of.get(_key(text), text)
        for cell, text in written.items()
    }
    return [read[cell] for cell in cells]


def own_labels(cells: Sequence[str], codes: Mapping[str, str]) -> list[str]:
    """Each cell as a class of the user's own, in its commonest spelling, or "" for no label."""
    meanings = {_key(code): meaning for code, meaning in codes.items()}
    counts = Counter(cells)
    written = {cell: " ".join(meanings.get(_key(cell), cell).split()) for cell in counts}

    def kind(text: str) -> str:
        # WAT and NAT are both Bent, but only to a model that cannot tell them apart.
        key = _key(text)
        usual = _CLASS_OF.get(key)
        return usual if usual in ("FRI", "FRII") else "" if key in _NO_LABEL else key

    names = {"": ""}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        names.setdefault(kind(written[cell]), written[cell])
    return [names[kind(written[cell])] for cell in cells]


def spellings_of(classes: Sequence[str]) -> dict[str, str]:
    """The class, or "" for no label, that each word means in lower case and without spaces."""
    usual = {word: name for word, name in _CLASS_OF.items() if name in ("", NOT_REAL, *classes)}
    return usual | {_key(name): name for name in classes}


def other_name(classes: Sequence[str]) -> str:
    """What a source is called that is in none of the classes."""
    names = ("Other", *("None of these" + "*" * stars for stars in range(len(classes))))
    return next(name for name in names if _key(name) not in map(_key, classes))


def parse_codes(text: str) -> dict[str, str]:
    """Read ``1=Compact,2=FRI``."""
    pairs = [item.partition("=") for item in re.split("[,;]", text) if item.strip()]
    if not all(code.strip() and equals and "=" not in name for code, equals, name in pairs):
        raise UsageError("--truth-map takes pairs with commas between, as in 1=Compact,2=FRI")
    return {code.strip(): name.strip() for code, _, name in pairs}


def _key(text: str) -> str:
    text = unicodedata.normalize("NFKC", str(text)).casefold()
    with suppress(ValueError):
        return f"{float(text):.15g}"
    return _SEPARATORS.sub("", re.sub(r"[\s\u200b]", "", re.sub("[‐-―−]", "-", text)))
