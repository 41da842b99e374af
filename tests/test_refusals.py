"""A request that a service turns down is sent once, and reported in the service's own words."""

import numpy as np
import pytest

from benchmarks.loopback import Reply, sky
from radioclf import Classifier, Network, Position, RadioclfError, search_first
from radioclf.remote.xmatch import HOST_SURVEYS, objects_round
from tests.helpers import HERE, catalogue_of

REASON = "No such table & no other"
PAGES = {
    "votable": '<VOTABLE><INFO name="QUERY" value="x">SELECT</INFO>'
    '<INFO name="QUERY_STATUS" value="ERROR">No such table &amp; no other</INFO></VOTABLE>',
    "html": "<html><head><style>p {}</style></head><p>No such\n<b>table</b> &amp; no other</html>",
    "text": REASON,
}


def by_xmatch():
    objects_round(np.array([HERE]), HOST_SURVEYS["allwise"], Network(), None)


def by_cutout(survey):
    result = Classifier(survey=survey).classify(HERE)
    assert result.status == "fetch_failed"
    raise RadioclfError(result.message)


ASKERS = {
    "XMATCH": by_xmatch,
    "SESAME": lambda: Classifier().classify_name("3C 194"),
    "TAP": lambda: search_first(HERE, 0.1),
    "VIZIER": lambda: search_first(HERE, 0.1),
    "SKYVIEW": lambda: by_cutout("nvss"),
    "FIRST": lambda: by_cutout("first"),
    "CADC": lambda: by_cutout("vlass"),
    "LOTSS": lambda: by_cutout("lotss"),
}


@pytest.mark.parametrize(("status", "page"), [(400, "votable"), (404, "html"), (413, "text")])
@pytest.mark.parametrize("service", ASKERS)
def test_a_refusal_is_not_retried_or_called_an_outage(serve, service, status, page):
    refusal = Reply(PAGES[page].encode(), status)
    servers = {name: serve(name, refusal) for name in ASKERS}
    with pytest.raises(RadioclfError, match=f"HTTP {status}: {REASON}") as caught:
        ASKERS[service]()
    assert "down" not in str(caught.value)
    assert "out of reach" not in str(caught.value)
    is_sporadic = (service, status) == ("SKYVIEW", 404)
    assert len(servers[service].requests) == (3 if is_sporadic else 1)


@pytest.mark.parametrize("status", [404, 408, 429, 503])
def test_a_passing_fault_is_retried(serve, status):
    faults = [Reply(status=status)] * 2
    serve("SKYVIEW", lambda request: faults.pop() if faults else sky(request))
    assert Classifier().classify(HERE).image_source == "SkyView"


def test_refusing_some_positions_does_not_stop_the_rest(serve):
    def answer(request):
        return sky(request) if request.position.dec_deg > 30 else Reply(status=400)

    serve("SKYVIEW", answer)
    classifier = Classifier()
    classifier.classify_catalogue(catalogue_of((150 + n, 20) for n in range(40)))
    assert classifier.classify(Position(180, 31)).image_source == "SkyView"


def test_a_service_that_bans_us_is_left_alone(serve):
    skyview = serve("SKYVIEW", Reply(b"Banned", 403))
    results = Classifier().classify_catalogue(catalogue_of((150 + n / 10, 20) for n in range(200)))
    assert len(skyview.requests) < 40
    assert all("HTTP 403: Banned" in message for message in results["message"])
    assert not any("SkyView: seems to be down" in message for message in results["message"])
