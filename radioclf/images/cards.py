"""Looking up header cards that may be missing, empty or of the wrong type."""

from collections.abc import Mapping
from typing import Any

Header = Mapping[str, Any]
"""astropy's, or a `PlainHdu`'s."""


class Cards:
    """The cards of several headers, of which the first to have a keyword counts."""

    def __init__(self, *headers: Header) -> None:
        # astropy is slow to find that a keyword is missing.
        self._holders = {keyword: header for header in reversed(headers) for keyword in header}

    def __contains__(self, keyword: str) -> bool:
        return keyword in self._holders

    def text(self, keyword: str) -> str:
        value = self._holders[keyword][keyword] if keyword in self._holders else None
        return "" if value is None else str(value).strip()

    def number(self, keyword: str, default: float = 0.0) -> float:
        try:
            return float(self.text(keyword)) if keyword in self._holders else default
        except ValueError:
            return default

    def on_axis(self, kind: str | tuple[str, ...]) -> tuple[float, str] | None:
        """The value and unit at the first pixel of the axis, past the sky's two, of this kind."""
        for axis in "3456":
            if self.text(f"CTYPE{axis}").upper().startswith(kind):
                step = self.number(f"CD{axis}_{axis}", self.number(f"CDELT{axis}", 1))
                offset = step * (1 - self.number(f"CRPIX{axis}", 1))
                return self.number(f"CRVAL{axis}") + offset, self.text(f"CUNIT{axis}")
        return None
