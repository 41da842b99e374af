"""Retrying a service politely, and leaving it alone when it is down."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from radioclf.errors import BadReply, NoCoverage, Refused
from radioclf.settings import CONNECT_TIMEOUT_S

if TYPE_CHECKING:
    from tenacity import RetryCallState

log = logging.getLogger(__name__)

FIRST_WAIT_S = 0.25
FAILURES_UNTIL_DOWN = 20
REST_S = 300.0

_MOST_ATTEMPTS = 6
# A service that has never answered is more likely out of reach than flaky.
_ATTEMPTS_IF_SILENT = 3
_ATTEMPTS_IF_SILENT_AND_SLOW = 2
_NOTABLE_WAIT_S = 10

T = TypeVar("T")


class Service:
    """What all threads have learnt about one service's health."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._has_answered = False
        self._failures = 0
        self._last_failure = BadReply("")
        self._failed_at = 0.0
        self._quiet_until = 0.0

    def call(self, request: Callable[[], T]) -> T:
        """The first attempt that does not raise `BadReply`, or the last one's error.

        A request that is `Refused` is not sent again.
        """
        import tenacity  # A run on local files should not wait for it.

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            stop=self._has_tried_enough,
            wait=tenacity.wait_exponential(FIRST_WAIT_S) + tenacity.wait_random(0, FIRST_WAIT_S),
            reraise=True,
        )
        return retrying(self._attempt, request)

    def wait_for_turn(self) -> None:
        """Keep to the service's Retry-After, or raise `BadReply` at once if it is left alone."""
        while not self._is_resting:
            pause = self._quiet_until - time.monotonic()
            if pause <= 0:
                return
            time.sleep(pause)
        last = self._last_failure
        if isinstance(last, Refused):
            raise Refused(f"refuses every request ({last})", last.status)
        raise BadReply(f"seems to be down ({last})")

    def excuse(self) -> None:
        """Forget the latest failures: they were its way of saying that it has no data."""
        self._failures = 0

    def _attempt(self, request: Callable[[], T]) -> T:
        self.wait_for_turn()
        try:
            answer = request()
        except NoCoverage:
            self.excuse()
            raise
        except BadReply as failure:
            # To refuse one request says nothing of the next.
            is_of_one_request = isinstance(failure, Refused) and not failure.is_ban
            if not self._is_resting and not is_of_one_request:
                self._record(failure)
            raise
        self._has_answered = True
        self._failures = 0
        return answer

    def _may_pass(self, error: BaseException) -> bool:
        is_passing = isinstance(error, BadReply) and not isinstance(error, Refused)
        return is_passing and not self._is_resting

    def _has_tried_enough(self, state: "RetryCallState") -> bool:
        if self._has_answered:
            return state.attempt_number >= _MOST_ATTEMPTS
        if (state.seconds_since_start or 0) < CONNECT_TIMEOUT_S:
            return state.attempt_number >= _ATTEMPTS_IF_SILENT
        return state.attempt_number >= _ATTEMPTS_IF_SILENT_AND_SLOW

    @property
    def _is_resting(self) -> bool:
        now = time.monotonic()
        keeps_failing = self._failures >= FAILURES_UNTIL_DOWN and now < self._failed_at + REST_S
        return keeps_failing or self._quiet_until > now + REST_S

    def _record(self, failure: BadReply) -> None:
        self._failures += 1
        self._last_failure = failure
        self._failed_at = time.monotonic()
        self._quiet_until = max(self._quiet_until, self._failed_at + failure.retry_after)
        if failure.retry_after >= _NOTABLE_WAIT_S:
            log.warning("%s asks for no requests for %.0f s.", self.name, failure.retry_after)
