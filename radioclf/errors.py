"""The two ways in which things go wrong: for the whole run, or for one row."""

from radioclf.positions import Position
from radioclf.result import Status


class RadioclfError(Exception):
    """The run cannot be done. The message says why, and is fit to show to the user."""


class UsageError(RadioclfError, ValueError):
    """An argument makes no sense, alone or with the others."""


class Unclassifiable(Exception):
    """One row gets no class. It ends with this `status` and message, and the run goes on."""

    status: Status
    position: Position | None = None
    """Where an image is, if that came out before the trouble did."""


class BadInput(Unclassifiable):
    status = Status.BAD_INPUT


class NoCoverage(Unclassifiable):
    status = Status.NO_COVERAGE


class FetchFailed(Unclassifiable):
    status = Status.FETCH_FAILED
