"""What the user says about a catalogue."""

from dataclasses import dataclass

from radioclf.errors import UsageError
from radioclf.sky.angles import RaUnit
from radioclf.sky.frames import Frame


@dataclass(frozen=True)
class ColumnChoice:
    """Whatever is left out is worked out from the table.

    Attributes
    ----------
    ra_unit
        ``deg`` or ``hour``.
    frame
        ``icrs``, ``fk5``, ``fk4``, ``galactic``, or an equinox such as ``B1900``.
    format
        The file's format, by any name that astropy's ``Table.read`` knows, or ``ds9``.
    """

    ra: str | None = None
    dec: str | None = None
    ra_unit: RaUnit | str | None = None
    frame: str | None = None
    format: str | None = None

    def __post_init__(self) -> None:
        for name, word in vars(self).items():
            if not isinstance(word, str | None):
                raise UsageError(f"{name} must be text, not {word!r}")
        # Both raise on a word that they do not know.
        _ = self.known_unit, self.known_frame

    @property
    def known_unit(self) -> RaUnit | None:
        try:
            return RaUnit(self.ra_unit) if self.ra_unit else None
        except ValueError:
            raise UsageError(f"the RA's unit must be deg or hour, not {self.ra_unit!r}") from None

    @property
    def known_frame(self) -> Frame | None:
        try:
            return Frame.parse(self.frame) if self.frame else None
        except ValueError as error:
            raise UsageError(f"the frame {error}") from None
