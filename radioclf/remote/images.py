"""A survey's cutouts from the cache, else from the first of its servers that has them."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import BadReply, FetchFailed, NoCoverage
from radioclf.images.cache import Cache
from radioclf.images.cutout import Cutout
from radioclf.remote import servers
from radioclf.remote.servers import Image
from radioclf.remote.service import Service
from radioclf.settings import Network
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sky.survey import CADC, FIRST, FIRST_SERVER, LOFAR, SKYVIEW, Survey

if TYPE_CHECKING:
    from radioclf.remote.http import Session

MAX_REPLY_BYTES = 8 * 2**20

_CONFIRMED = "_edge"
"""Ends the cache key of an image with zeros that the other server could not better."""


class RemoteImages:
    """Safe to call from many threads, which share one limit on connections."""

    has_fixed_subimages = False

    def __init__(self, network: Network, survey: Survey, scale: int = 1) -> None:
        """Its cutouts are `scale` times as wide as the survey's usual ones."""
        self.paths: list[str] = []
        self.network = network
        self.survey = survey
        self._scale = scale
        self._side = scale * survey.cutout_pixels
        # Spare threads keep every connection busy while others measure their cutout or back off.
        self.concurrency = 1 if network.offline else 3 * network.connections
        self.cache = Cache(network.cache_dir)
        self._connections = threading.BoundedSemaphore(network.connections)
        routes = {
            SKYVIEW: (servers.ask_skyview, network.skyview_url),
            FIRST_SERVER: (servers.ask_first_server, network.first_url),
            CADC: (servers.ask_cadc, network.cadc_url),
            LOFAR: (servers.ask_lofar, network.lotss_url),
        }
        self._servers = {Service(name): routes[name] for name in survey.services}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.network, self.survey, self._scale)

    @cached_property
    def wider(self) -> "RemoteImages":
        """For giants. It shares the limit on connections, and what is known of the servers."""
        wider = RemoteImages(self.network, self.survey, 2 * self._scale)
        wider._servers = self._servers
        wider._connections = self._connections
        return wider

    def of_survey(self, survey: Survey) -> "RemoteImages":
        """It shares the cache and connections, but a server may fail for one survey alone."""
        other = RemoteImages(self.network, survey)
        other._connections = self._connections
        other.cache = self.cache
        return other

    def fingerprint(self) -> str:
        return self.survey.name

    def cutout(self, position: Position) -> Cutout:
        _, cutout = self.fetch(position)
        return cutout

    def reading_order(self, coordinates: Coordinates) -> NDArray[np.intp]:
        """Neighbours together, since they share the server's tiles."""
        ra, dec = coordinates.T
        return np.lexsort((dec, np.floor(4 * ra), np.floor(dec))).argsort()

    def fetch(self, position: Position) -> tuple[bytes, Cutout]:
        """The FITS file as its server sent it, and the cutout in it."""
        if not self.survey.may_cover(position):
            raise NoCoverage(f"the position is outside the area that {self.survey.name} surveyed")
        stored = None
        for stored in self._cached(position):
            if not stored.is_doubtful:
                return stored.body, stored.cutout
        # An image with zeros is asked for again whenever it can be, in case they were a fault.
        if self.network.offline:
            image = next(self._cached(position, _CONFIRMED), stored)
            if not image:
                raise FetchFailed("offline, and the cutout is not in the cache")
        else:
            try:
                image = self._download(position)
            except FetchFailed:
                if not (image := next(self._cached(position, _CONFIRMED), None)):
                    raise
        return image.body, image.cutout

    @cached_property
    def _session(self) -> "Session":
        """Made late, since a cached cutout should not wait for the HTTP libraries to load."""
        from radioclf.remote.http import Session

        return Session(self.network.timeout, MAX_REPLY_BYTES)

    def _key(self, position: Position, server: str) -> str:
        """Every release must give the same, or what earlier ones cached is lost."""
        first_word, *_ = server.split()
        words = [position.slug, first_word]
        if self.survey != FIRST:
            words.append(self.survey.name)
        if self._scale > 1:
            words.append(f"x{self._scale}")
        return "_".join(words).lower()

    def _cached(self, position: Position, suffix: str = "") -> Iterator[Image]:
        for service in self._servers:
            if body := self.cache.get(self._key(position, service.name) + suffix):
                with suppress(BadReply, NoCoverage):
                    yield servers.read_reply(body, position, service.name, self.survey, self._side)

    def _download(self, position: Position) -> Image:
        """Missing sky may be one server's passing fault, so it takes the word of all."""
        partial_images: list[Image] = []
        findings = []
        has_failed = False
        for service in self._servers:
            try:
                image = service.call(partial(self._ask, service, position))
            except servers.SurveyEndsHere:
                if partial_images:
                    break
                for other in self._servers:
                    other.excuse()
                raise
            except NoCoverage:
                findings.append(f"{service.name}: the image is blank at this position")
            except BadReply as failure:
                findings.append(f"{service.name}: {failure}")
                has_failed = True
            else:
                is_fuller = all(_fill(image) > _fill(other) for other in partial_images)
                if not image.is_doubtful and (is_fuller or _fill(image) == 1):
                    self.cache.put(self._key(position, service.name), image.body)
                    return image
                findings.append(f"{service.name}: part of the image is blank")
                partial_images.append(image)
        if has_failed:
            raise FetchFailed("; ".join(findings))
        if not partial_images:
            if self.survey.services == (SKYVIEW,):
                raise FetchFailed(f"{findings[0]}, where {self.survey.name} should have data")
            raise NoCoverage("every server's image is blank at this position")
        image = max(partial_images, key=_fill)
        self.cache.put(self._key(position, image.cutout.source) + _CONFIRMED, image.body)
        return image

    def _ask(self, service: Service, position: Position) -> Image:
        ask, url = self._servers[service]
        with self._connections:
            service.wait_for_turn()
            body = ask(self._session, url, position, self.survey, self._side)
        return servers.read_reply(body, position, service.name, self.survey, self._side)


def _fill(image: Image) -> float:
    """Rounded, since the two servers' grids differ by a fraction of a pixel."""
    return round(image.cutout.filled(servers.NEAR_PIXELS), 2)
