"""HTTP with a deadline for the whole exchange and a limit on the reply's size."""

import html
import io
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import requests
import urllib3
from requests.adapters import HTTPAdapter

from radioclf import __version__
from radioclf.errors import BadReply, Refused
from radioclf.settings import CONNECT_TIMEOUT_S, MAX_CONNECTIONS

USER_AGENT = f"radioclf/{__version__} (classifier of radio sources)"

# Timeout, too early, and too many requests.
_PASSING_CLIENT_ERRORS = (408, 425, 429)
_ERROR_PAGE_BYTES = 2**14
_PIECE_BYTES = 2**18
_REASON_CHARACTERS = 200
_VOTABLE_ERROR = re.compile(r"<INFO\b[^>]*\bvalue=.ERROR\b[^>]*>(.*?)</INFO>", re.DOTALL)
_MARKUP = re.compile(r"<(head|style|script)\b.*?</\1>|<!\[CDATA\[|]]>|<[^<>]*>", re.DOTALL)

T = TypeVar("T")


class Session(requests.Session):
    """A session whose every request ends in time, with status 200, or raises `BadReply`."""

    def __init__(self, timeout: float, max_bytes: int) -> None:
        super().__init__()
        self.headers["User-Agent"] = USER_AGENT
        self._timeout = timeout
        self._max_bytes = max_bytes
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(pool_maxsize=MAX_CONNECTIONS))

    def request(self, method: Any, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        options |= {"stream": True, "timeout": (CONNECT_TIMEOUT_S, self._timeout)}
        try:
            return within(self._timeout, lambda: self._exchange(method, url, options))
        except requests.ConnectTimeout:
            raise BadReply("no connection") from None
        except (TimeoutError, requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise BadReply(f"no complete reply in {self._timeout:g} s") from None
        except requests.exceptions.SSLError:
            raise BadReply("no secure connection") from None
        except requests.ConnectionError:
            raise BadReply("no connection") from None
        except urllib3.exceptions.HTTPError:
            raise BadReply("the reply was cut short") from None
        except requests.RequestException as error:
            raise BadReply(str(error)) from None

    def _exchange(self, method: str, url: str, options: dict[str, Any]) -> requests.Response:
        deadline = time.monotonic() + self._timeout
        with super().request(method, url, **options) as reply:
            if reply.status_code != 200:
                raise _failure(reply)
            body = bytearray()
            while piece := reply.raw.read1(_PIECE_BYTES, decode_content=True):
                body += piece
                if len(body) > self._max_bytes:
                    raise BadReply(f"the reply is over the limit of {self._max_bytes >> 20} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError
        reply.raw = urllib3.HTTPResponse(io.BytesIO(body), preload_content=False)
        return reply


def within(seconds: float, call: Callable[[], T]) -> T:
    """The call's result, or `TimeoutError`.

    A socket's timeout restarts with every byte and does not cover name look-ups, so only
    waiting from another thread gives a true deadline.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _failure(reply: requests.Response) -> BadReply:
    status = reply.status_code
    if not 400 <= status < 500 or status in _PASSING_CLIENT_ERRORS:
        return BadReply(f"HTTP {status}", _retry_after(reply))
    page = reply.raw.read(_ERROR_PAGE_BYTES, decode_content=True)
    reason = _stated_reason(page.decode(errors="replace"))
    return Refused(f"HTTP {status}: {reason}" if reason else f"HTTP {status}", status, page)


def _stated_reason(page: str) -> str:
    """Take the service's own words out of a VOTable, a web page or plain text."""
    stated = _VOTABLE_ERROR.search(page)
    words = html.unescape(_MARKUP.sub(" ", stated[1] if stated else page)).split()
    return " ".join(filter(str.isprintable, words))[:_REASON_CHARACTERS]


def _retry_after(reply: requests.Response) -> float:
    try:
        return urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0
