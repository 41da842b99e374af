"""The ways in which things go wrong: for the whole run, for one row, or for one request."""

import warnings
from collections.abc import Mapping
from typing import Any

from radioclf.sky.positions import Position
from radioclf.sky.survey import Survey
from radioclf.status import Status


class RadioclfError(Exception):
    """The run cannot be done. The message says why, and is fit to show to the user."""


class UsageError(RadioclfError, ValueError):
    """An argument makes no sense, alone or with the others."""


class Unclassifiable(Exception):
    """One row gets no class. It ends with this `status` and message, and the run goes on."""

    status: Status
    is_final = True
    """False if the same command might do better when it is run again."""
    position: Position | None = None
    """Where an image is, if that came out before the trouble did."""
    cells: Mapping[str, Any] = {}
    """What is known of the row all the same, by column."""
    survey: Survey | None = None
    """That of the image, if it was searched."""


class NoSource(Unclassifiable):
    status = Status.NO_SOURCE


class BadInput(Unclassifiable):
    status = Status.BAD_INPUT


class NoImage(BadInput):
    """A FITS file holds a table, and so no sky."""


class ReadFailed(BadInput):
    """The disk failed, or a file went missing or changed under us."""

    is_final = False


class NoCoverage(Unclassifiable):
    status = Status.NO_COVERAGE


class FetchFailed(Unclassifiable):
    status = Status.FETCH_FAILED
    is_final = False


class BadReply(Exception):
    """A request brought nothing usable. `retry_after` is how long the server asks us to wait."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(BadReply):
    """The service is up, and would turn the same request down again.

    `status` is the HTTP status, and `page` the start of the reply.
    """

    def __init__(self, reason: str, status: int, page: bytes = b"") -> None:
        super().__init__(reason)
        self.status = status
        self.page = page

    @property
    def is_ban(self) -> bool:
        """Whether it objects to who asks, and not to what is asked."""
        return self.status in (401, 403)


def ignore_astropy_warnings() -> None:
    """Real headers often break the FITS standard. Where it matters, the row's status says so."""
    warnings.filterwarnings("ignore", module="astropy")
