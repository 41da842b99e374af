"""Retrying a service politely, and leaving it alone when it is down."""

import logging
import random
import time
from collections.abc import Callable
from typing import TypeVar

from radioclf.errors import BadReply, NoCoverage
from radioclf.settings import CONNECT_TIMEOUT_S

log = logging.getLogger(__name__)

FIRST_WAIT_S = 0.25
FAILURES_UNTIL_DOWN = 20
REST_S = 300.0

T = TypeVar("T")


class Service:
    """What all threads have learnt about one service's health."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._has_answered = False
        self._failures = 0
        self._last_failure = ""
        self._failed_at = 0.0
        self._quiet_until = 0.0

    def call(self, request: Callable[[], T]) -> T:
        """The first attempt that does not raise `BadReply`, or the last one's error."""
        attempt, started = 0, time.monotonic()
        while True:
            try:
                self.wait_for_turn()
                answer = request()
            except NoCoverage:
                self.excuse()
                raise
            except BadReply as failure:
                if self._is_down:
                    raise
                self._record(failure)
                attempt += 1
                if attempt >= self._attempts(time.monotonic() - started) or self._is_down:
                    raise
                time.sleep(FIRST_WAIT_S * 2 ** (attempt - 1) * random.uniform(0.7, 1.3))
            else:
                self._has_answered, self._failures = True, 0
                return answer

    def wait_for_turn(self) -> None:
        """Keep to the service's Retry-After, or raise `BadReply` at once if it is down."""
        while not self._is_down:
            pause = self._quiet_until - time.monotonic()
            if pause <= 0:
                return
            time.sleep(pause)
        raise BadReply(f"seems to be down ({self._last_failure})")

    def excuse(self) -> None:
        """Forget the latest failures: they were its way of saying that it has no data."""
        self._failures = 0

    @property
    def _is_down(self) -> bool:
        now = time.monotonic()
        keeps_failing = self._failures >= FAILURES_UNTIL_DOWN and now < self._failed_at + REST_S
        return keeps_failing or self._quiet_until > now + REST_S

    def _attempts(self, spent_s: float) -> int:
        """A service that has never answered is more likely out of reach than flaky."""
        if self._has_answered:
            return 6
        return 3 if spent_s < CONNECT_TIMEOUT_S else 2

    def _record(self, failure: BadReply) -> None:
        self._failures += 1
        self._last_failure, self._failed_at = str(failure), time.monotonic()
        self._quiet_until = max(self._quiet_until, self._failed_at + failure.retry_after)
        if failure.retry_after >= 10:
            log.warning("%s asks for no requests for %.0f s.", self.name, failure.retry_after)
