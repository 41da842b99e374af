import io

import pytest
from astropy.io import votable
from astropy.table import Table

from benchmarks.loopback import Reply, sky
from tests.helpers import read_csv, written

CONE = ("search", "--ra", "150", "--dec", "-0.5", "--radius", "6arcmin")
ROWS = {
    "FIRST": ["J100000.0-003000", "J100012.0-003000"],
    "RAJ2000": [150.0, 150.05],
    "DEJ2000": [-0.5, -0.5],
    "p(S)": [0.014, 0.86],
}


def reply(columns=ROWS, rows=2, status="OK"):
    document = votable.from_table(Table(columns)[:rows])
    document.resources[0].infos.append(votable.tree.Info(name="QUERY_STATUS", value=status))
    stream = io.BytesIO()
    document.to_xml(stream)
    return stream.getvalue()


def test_a_cone_feeds_classify_which_flags_the_sidelobe(serve, cli):
    tap = serve("TAP", reply())
    serve("SKYVIEW", sky)
    assert cli(*CONE, "-o", "found.csv").code == 0
    assert "CIRCLE('ICRS', 150.0000000, -0.5000000, 0.1000000)" in tap.requests[0].fields["QUERY"]
    real, sidelobe = cli("classify", "found.csv", "--json").rows
    assert (real["status"], real["ra_deg"]) == ("ok", 150)
    assert (sidelobe["status"], sidelobe["flags"]) == ("uncertain", "sidelobe")


def test_a_box_may_cross_zero_hours(serve, cli):
    tap = serve("TAP", reply())
    cli("search", "--ra", "0.1", "--dec", "0", "--box", "1", "30arcmin")
    query = tap.requests[0].fields["QUERY"]
    assert "(RAJ2000 >= 359.6000000 OR RAJ2000 <= 0.6000000)" in query
    assert "BETWEEN -0.2500000 AND 0.2500000" in query


def test_empty_sky_is_a_result(serve, cli):
    serve("TAP", reply(rows=0))
    outcome = cli(*CONE)
    assert (outcome.code, outcome.out) == (0, "FIRST,RAJ2000,DEJ2000,p(S)\n")


@pytest.mark.parametrize(("status", "max_rows"), [("OVERFLOW", 100), ("OK", 1)])
def test_overflow_is_reported_and_writes_nothing(serve, cli, tmp_path, status, max_rows):
    serve("TAP", reply(status=status))
    outcome = cli(*CONE, "--max-rows", max_rows, "-o", "found.csv")
    assert outcome.code == 1
    assert "overflow" in outcome.err
    assert not (tmp_path / "found.csv").exists()


@pytest.mark.parametrize(
    "answer",
    [reply(status="ERROR"), reply()[:700], b"<html>", b"", Reply(status=503)],
    ids=range(5),
)
def test_an_outage_is_never_an_empty_result(serve, cli, answer):
    serve("TAP", answer)
    serve("VIZIER", answer)
    outcome = cli(*CONE)
    assert (outcome.code, outcome.out) == (1, "")
    assert "down or out of reach" in outcome.err


def test_recorded_replies(serve, cli, data):
    down = (data / "recorded/vizier_database_down.xml").read_bytes()
    serve("TAP", down)
    serve("VIZIER", down)
    assert "down or out of reach" in cli(*CONE).err
    serve("TAP", (data / "recorded/heasarc_tap_first_3C273.xml").read_bytes())
    assert cli(*CONE, "--json").rows[0]["name"] == "FIRST J122906.7+020308"


def test_vizier_is_the_fallback_and_gives_degrees(serve, cli):
    sexagesimal = {"RAJ2000": ["10 00 00.0", "10 00 12.0"], "DEJ2000": ["-00 30 00"] * 2}
    decimal = {"_RAJ2000": ROWS["RAJ2000"], "_DEJ2000": ROWS["DEJ2000"]}
    vizier = serve("VIZIER", reply(decimal | ROWS | sexagesimal))
    assert cli("search", "--ra", 150, "--dec", -0.5, "--box", 0.09, 1, "-o", "found.csv").code == 0
    assert [(row["RAJ2000"], row["p(S)"]) for row in read_csv("found.csv")] == [("150", "0.014")]
    assert "-out.max=100001" in vizier.requests[0].body


@pytest.mark.parametrize("suffix", ["csv", "tsv", "ecsv", "fits", "vot", "parquet"])
def test_it_replaces_its_own_table_and_no_other_unless_told_to(serve, cli, suffix):
    tap = serve("TAP", reply())
    path = written("ra,dec\n1,2\n", f"found.{suffix}")
    assert "--overwrite" in cli(*CONE, "-o", path).err
    assert (path.read_text(), tap.requests) == ("ra,dec\n1,2\n", [])
    assert cli(*CONE, "-o", path, "--overwrite").code == 0
    assert cli(*CONE, "-o", path).code == 0
