import shutil
import socket
import time
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from benchmarks.loopback import Reply, cutout_at, sky
from radioclf import Classifier, Network, Position, RadioclfError
from radioclf.images.cache import Cache
from radioclf.remote import http
from tests.helpers import (
    ERROR_PAGE,
    HERE,
    NO_DATA,
    as_bytes,
    catalogue_of,
    field,
    finish,
    read_csv,
    start,
)

GOOD = cutout_at(HERE, "Bent")


def classify(position=HERE, **network):
    return Classifier(network=Network(**network), nvss=False).classify_position(*position)


def cached():
    return Cache(Network().cache_dir).usage()[0]


def altered(region, value, **cards):
    hdu = field()
    hdu.data[region] = value
    hdu.header.update(cards)
    return as_bytes(hdu)


NO_PIXELS = {"SV_ERROR": "No valid pixels found in mosaicker"}
REPLIES = {
    "covered": (GOOD, "ok"),
    "empty sky": (cutout_at(HERE, None), "no_source"),
    "zeros far away": (altered(np.s_[:40], 0), "ok"),
    "zeros near by": (altered(np.s_[:130], 0), "fetch_failed"),
    "NaN near by": (altered(np.s_[:130], np.nan), "uncertain"),
    "zeros over the centre": (altered(np.s_[:170], 0), "fetch_failed"),
    "null image": (altered(np.s_[:], 0, **NO_PIXELS), "fetch_failed"),
    "all NaN": (altered(np.s_[:], np.nan), "fetch_failed"),
    "pixels and an error": (altered(np.s_[:1], 0, **NO_PIXELS), "fetch_failed"),
    "nodata: empty": (b"", "fetch_failed"),
    "nodata: header only": (as_bytes(fits.PrimaryHDU()), "fetch_failed"),
    "nodata: no coordinates": (as_bytes(fits.PrimaryHDU(np.zeros((300, 300)))), "fetch_failed"),
    "nodata: elsewhere": (cutout_at(Position(180.01, 30), "Bent"), "fetch_failed"),
    "nodata: HTML": (b"<html>Not found</html>", "fetch_failed"),
    "wrong size": (as_bytes(field(side=100)), "fetch_failed"),
    "error page": (ERROR_PAGE, "fetch_failed"),
    "cut short": (GOOD[:200_000], "fetch_failed"),
    "cut in the header": (GOOD[:1000], "fetch_failed"),
    "shorter than promised": (
        Reply(GOOD[:9000], headers={"Content-Length": len(GOOD)}),
        "fetch_failed",
    ),
    "too large": (GOOD * 25, "fetch_failed"),
    **{f"HTTP {code}": (Reply(GOOD, code), "fetch_failed") for code in (404, 429, 500, 503)},
}


@pytest.mark.parametrize("name", REPLIES)
def test_each_skyview_reply_gets_its_status_and_only_images_are_cached(serve, name):
    reply, status = REPLIES[name]
    serve("SKYVIEW", reply)
    result = classify()
    assert result.status == status, result.message
    assert bool(result.label) == (status in ("ok", "uncertain"))
    assert cached() == (status in ("ok", "uncertain", "no_source"))


@pytest.mark.parametrize(
    "reply", [Reply(GOOD, delay=5), Reply(GOOD, trickle=True)], ids=["stall", "trickle"]
)
def test_a_slow_reply_meets_the_deadline(serve, reply):
    serve("SKYVIEW", reply)
    started = time.monotonic()
    assert "no complete reply in 0.3 s" in classify(timeout=0.3).message
    assert time.monotonic() - started < 4


def test_one_request_gets_a_cutout_and_none_gets_it_again(serve):
    skyview = serve("SKYVIEW", sky)
    position = Position(187.277915, -0.00001)
    assert classify(position) == classify(position) == classify(position, offline=True)
    (request,) = skyview.requests
    assert request.fields["Position"] == "187.277915,-0.000010"
    assert request.headers["User-Agent"].startswith("radioclf/")


def test_the_cutout_server_is_the_fallback(serve, data):
    serve("SKYVIEW", ERROR_PAGE)
    first = serve("FIRST", (data / "recorded/firstcutout_5arcmin_J105007+304037.fits").read_bytes())
    result = classify(Position(162.5303, 30.6771))
    assert (result.image_source, result.peak_mjy) == (
        "FIRST cutout server",
        pytest.approx(7.0, 0.03),
    )
    assert first.requests[0].fields["RA"] == "10.83535333 +30.6771000"


def test_a_recorded_skyview_reply_classifies_as_its_file_does(serve, data):
    path = data / "recorded/skyview_first_3C194.fits"
    serve("SKYVIEW", path.read_bytes())
    result = classify(Position(122.515, 42.4678))
    assert result.label == "FRII"
    assert result.probabilities == Classifier().classify_image(path).probabilities


def test_no_coverage_needs_evidence(serve):
    skyview = serve("SKYVIEW", b"")
    assert classify(Position(80, -60)).status == "no_coverage"
    assert not skyview.requests
    serve("FIRST", b"<html>Down for maintenance</html>")
    assert classify().status == "fetch_failed"
    serve("FIRST", NO_DATA)
    assert classify().status == "no_coverage"


def test_a_blank_from_skyview_is_not_the_last_word(serve):
    serve("SKYVIEW", REPLIES["null image"][0])
    serve("FIRST", sky)
    assert classify().label


HALF_BLANK = REPLIES["zeros near by"][0]
BLANK = REPLIES["null image"][0]


@pytest.mark.parametrize(
    ("skyview", "fallback", "status", "source"),
    [
        (BLANK, NO_DATA, "no_coverage", ""),
        (BLANK, REPLIES["all NaN"][0], "no_coverage", ""),
        (ERROR_PAGE, REPLIES["all NaN"][0], "fetch_failed", ""),
        (ERROR_PAGE, HALF_BLANK, "fetch_failed", ""),
        (HALF_BLANK, GOOD, "ok", "FIRST cutout server"),
        (HALF_BLANK, HALF_BLANK, "uncertain", "SkyView"),
        (HALF_BLANK, NO_DATA, "uncertain", "SkyView"),
        (HALF_BLANK, as_bytes(field(side=60)), "uncertain", "SkyView"),
    ],
    ids=range(8),
)
def test_missing_sky_takes_the_word_of_both_servers(serve, skyview, fallback, status, source):
    serve("SKYVIEW", skyview)
    serve("FIRST", fallback)
    result = classify()
    assert (result.status, result.image_source) == (status, source)
    if source:
        serve("SKYVIEW", ERROR_PAGE)
        serve("FIRST", ERROR_PAGE)
        assert classify(offline=True) == classify() == result


def test_a_half_blank_image_is_not_cached_for_good(serve):
    serve("SKYVIEW", HALF_BLANK)
    serve("FIRST", HALF_BLANK)
    assert "partly_blank" in classify().flags
    skyview = serve("SKYVIEW", GOOD)
    assert classify().status == classify().status == classify(offline=True).status == "ok"
    assert len(skyview.requests) == 1


def test_a_half_blank_image_that_an_earlier_release_cached(serve):
    Cache(Network().cache_dir).put(f"{HERE.slug}_skyview", HALF_BLANK)
    assert "partly_blank" in classify(offline=True).flags
    assert classify().status == "fetch_failed"
    serve("SKYVIEW", GOOD)
    assert classify().status == "ok"


def test_gaps_in_the_survey_are_not_taken_for_an_outage(serve):
    serve("SKYVIEW", lambda request: sky(request) if request.position.dec_deg > 30 else b"")
    serve("FIRST", NO_DATA)
    classifier = Classifier()
    gaps = classifier.classify_catalogue(catalogue_of((150 + n, 20) for n in range(40)))
    assert set(gaps.table["status"]) == {"no_coverage"}
    assert classifier.classify_position(180, 31).image_source == "SkyView"


def test_retry_after_is_kept_to(serve):
    replies = iter([Reply(status=429, headers={"Retry-After": "1"}), GOOD])
    skyview = serve("SKYVIEW", lambda _: next(replies))
    assert classify().label
    assert skyview.requests[1].at - skyview.requests[0].at >= 1


def test_a_very_long_retry_after_ends_the_attempts(serve):
    skyview = serve("SKYVIEW", Reply(status=503, headers={"Retry-After": "7200"}))
    assert classify().status == "fetch_failed"
    assert len(skyview.requests) == 1


def test_connections_are_used_and_bounded(serve, cli):
    skyview = serve("SKYVIEW", lambda request: Reply(sky(request), delay=0.1))
    catalogue = catalogue_of((150 + n / 10, 20) for n in range(24))
    assert cli("classify", catalogue, "--connections", 3).code == 0
    assert skyview.most_in_flight == 3


def test_a_service_that_is_down_is_left_alone_and_no_row_is_lost(serve, cli):
    skyview = serve("SKYVIEW", Reply(status=503))
    outcome = cli(
        "classify", catalogue_of((150 + n / 100, 20) for n in range(1000)), "-o", "out.csv"
    )
    assert outcome.code == 1
    assert len(skyview.requests) < 40
    assert [row["status"] for row in read_csv("out.csv")] == ["fetch_failed"] * 1000


def test_a_host_that_never_accepts_is_given_up_on_before_the_deadline(monkeypatch):
    monkeypatch.setattr(http, "CONNECT_TIMEOUT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full:
        address = full.getsockname()
        with socket.create_connection(address):
            result = classify(skyview_url=f"http://127.0.0.1:{address[1]}/", timeout=20)
    assert "SkyView: no connection" in result.message


def test_with_no_network_the_command_fails_quickly_and_helps():
    started = time.monotonic()
    outcome = finish(start("classify", "--ra", 180, "--dec", 30))
    assert time.monotonic() - started < 20
    assert outcome.code == 1
    assert "--images" in outcome.err
    assert "radioclf demo" in outcome.err


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:5000], lambda b: b[:180_000] + b"x" + b[180_001:]]
)
def test_a_corrupt_cache_entry_is_fetched_again(serve, damage):
    skyview = serve("SKYVIEW", GOOD)
    before = classify()
    (entry,) = Path("cache").rglob("*.fits.gz")
    entry.write_bytes(damage(entry.read_bytes()))
    assert classify() == before == classify()
    assert len(skyview.requests) == 2


def test_a_cache_that_cannot_be_written_costs_only_speed(serve, cli):
    serve("SKYVIEW", sky)
    Path("cache").touch()
    outcome = cli("classify", catalogue_of([(150, 20), (151, 20)]), "--json")
    assert all(row["label"] for row in outcome.rows)
    assert outcome.err.count("not being cached") == 1


def test_the_cache_can_be_seen_capped_and_cleared(serve, cli):
    serve("SKYVIEW", sky)
    cli("classify", catalogue_of((150 + n, 20) for n in range(6)), "--no-nvss")
    assert "6 cutouts" in cli("cache").out
    assert "2 cutouts" in cli("cache", "--limit", "1MB").out
    cli("classify", catalogue_of((160 + n, 20) for n in range(6)))
    assert cached() == 2
    assert "0 cutouts" in cli("cache", "--clear").out
    assert cli("cache", "--limit", "lots").code == 2


@pytest.mark.parametrize("text", ["my notes\n", "5\n"])
def test_a_users_file_named_limit_is_neither_read_nor_replaced(cli, text):
    Path("cache").mkdir()
    Path("cache/limit").write_text(text)
    assert "at most 10.0 GB" in cli("cache").out
    assert "at most 1.0 MB" in cli("cache", "--limit", "1MB").out
    assert Path("cache/limit").read_text() == text


def test_a_new_limit_overrides_that_of_an_earlier_release(cli):
    Path("cache").mkdir()
    Path("cache/limit").write_text("2000000000")
    assert "at most 2.0 GB" in cli("cache").out
    cli("cache", "--limit", "1MB")
    assert "at most 1.0 MB" in cli("cache").out


def test_fetched_cutouts_classify_alike_with_no_network(serve, cli):
    skyview = serve("SKYVIEW", sky)
    catalogue = catalogue_of([(150.1, 20), (150.12, 20), (151.3, -0.5), (80, -60), ("x", 1)])
    online = cli("classify", catalogue, "--no-nvss", "--json").rows
    outcome = cli("fetch", catalogue, "-o", "cutouts")
    assert outcome.code == 0
    assert "row 4: no_coverage" in outcome.out
    assert "row 5: bad_input" in outcome.out

    shutil.rmtree("cache")
    assert cli("fetch", catalogue, "-o", "cutouts").code == 0
    local = cli("classify", catalogue, "--images", "cutouts", "--json").rows
    assert len(skyview.requests) == 3
    for column in ("status", "label", "p_bent", "peak_mjy"):
        assert [row[column] for row in local] == [row[column] for row in online]


def test_a_name_is_resolved_and_shown(serve, cli, data):
    sesame = serve("SESAME", (data / "recorded/sesame_NGC3642.txt").read_bytes())
    serve("SKYVIEW", sky)
    assert (
        "NGC 3642 & [b]: RA 170.57506, Dec +59.07424"
        in cli("classify", "--name", "NGC 3642 & [b]").out
    )
    assert sesame.requests[0].path.endswith("/SNV?NGC%203642%20%26%20%5Bb%5D")


def test_an_unknown_name_differs_from_an_outage(serve):
    with pytest.raises(RadioclfError, match="out of reach"):
        Classifier().classify_name("3C 194")
    serve("SESAME", b"# nonesuch\t#Q1\n#! *** Nothing found ***\n")
    with pytest.raises(RadioclfError, match="not known"):
        Classifier().classify_name("nonesuch")
