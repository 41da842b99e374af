"""Cores and hosts. The galaxies and their optical neighbours are simulated."""

import email
import io

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import votable
from astropy.table import Table, vstack

import radioclf
from benchmarks.loopback import Reply
from radioclf import Classifier, Flag, Position
from radioclf.remote import xmatch
from radioclf.simulation.sky import SimulatedSource, simulate_field
from radioclf.sky import tangent
from tests.helpers import HERE, XY, field, made_up_results, planted, read_csv, saved, written


@pytest.fixture(scope="module")
def found(demo):
    return Classifier(images=demo.field).classify_catalogue(demo.catalogue)


@pytest.fixture
def optical(found):
    """A bright host on each of the first 11 galaxies, among 3,000 objects a square degree."""
    found.write("results.csv")
    random = np.random.default_rng(0)
    places = tangent.coordinates_of(random.uniform(-900, 900, (750, 2)) @ (1, 1j), HERE)
    galaxies = np.column_stack([found["ra_deg"], found["dec_deg"]])[:12]
    is_clear = [abs(tangent.offsets_of(galaxies, tuple(one))).min() > 20 for one in places]
    table = Table(np.vstack([galaxies[:11], places[is_clear]]), names=("ra", "dec"))
    table["name"] = [f"G{number:04}" for number in range(len(table))]
    table["r"] = np.append(np.full(11, 17), random.uniform(19, 22, len(table) - 11)).round(2)
    table["z"] = 0.1
    table.write("optical.csv")
    return table


def run(cli, *options, catalogue="optical.csv"):
    return cli("hosts", "results.csv", "--catalogue", catalogue, *options, "-o", "hosts.csv")


def core_offset(result, place=HERE):
    return Position(result.core_ra_deg, result.core_dec_deg).arcsec_to(place)


@pytest.mark.parametrize("label", ["Compact", "FRI", "FRII", "Bent"])
def test_the_core_is_found_wherever_the_image_is_centred(label):
    offsets = []
    for step in (0, 70 + 40j):
        source = SimulatedSource(label, HERE, peak_mjy=40)
        image = saved(simulate_field(HERE.moved(step), [source]), f"{step}.fits")
        result = Classifier(images=image).classify(HERE)
        offsets.append(core_offset(result))
        assert offsets[-1] < min(3, 2 * result.core_err_arcsec)
    assert offsets[0] == pytest.approx(offsets[1], abs=1)


def test_a_core_off_the_middle_is_preferred_and_measured():
    lobes = (abs(XY + 30) < 6) | (abs(XY - 50) < 6)
    hdu = planted(lobes, 20)
    hdu.data += field("Compact", peak_mjy=5).data - field(None).data
    result = Classifier().classify_image(hdu)
    assert (result.components, result.centre.arcsec_to(HERE) > 6) == (3, True)
    assert core_offset(result) < 1
    assert result.core_flux_mjy == pytest.approx(5, rel=0.1)
    assert Classifier().classify_image(planted(lobes, 20)).core_flux_mjy is None


def test_a_bystander_within_a_galaxy_gets_no_power():
    image = saved(field("FRII", size_arcsec=120, angle_deg=0, peak_mjy=40))
    places = [HERE, HERE.moved(60), HERE.moved(22 + 9j)]
    table = Table(rows=[(*one, 0.1) for one in places], names=("ra", "dec", "z"))
    rows = list(Classifier(images=image).classify_catalogue(table, redshift="z"))
    assert [Flag.OFF_CENTRE in row.flags for row in rows] == [False, False, True]
    assert [bool(row.power_w_hz or row.size_kpc) for row in rows] == [True, True, False]


def test_hosts_keep_every_row_and_column_and_add_the_hosts_own(cli, optical):
    outcome = run(cli, "--magnitude", "r", "--redshift", "z")
    rows = read_csv("hosts.csv")
    before = read_csv("results.csv")
    assert [{name: row[name] for name in before[0]} for row in rows] == before
    assert [row["host_id"] for row in rows] == [*optical["name"][:11], "", "", ""]
    assert [row["host_status"] for row in rows] == ["likely"] * 11 + ["none", "", ""]
    assert {(row["host_r"], row["host_z"]) for row in rows[:11]} == {("17.0", "0.1")}
    assert "likely host: 11." in outcome.err
    assert "No likely host: 1." in outcome.err

    given = Table.read("results.csv")["ra", "dec"][:11]
    given["z"] = 0.1
    direct = Classifier(images=before[0]["image_source"]).classify_catalogue(given, redshift="z")
    assert [float(row["power_w_hz"]) for row in rows[:11]] == pytest.approx(direct["power_w_hz"])
    assert rows[11]["power_w_hz"] == rows[11]["size_kpc"] == ""
    assert cli("report", "hosts.csv", "-o", "page.html").code == 0
    assert cli("report", "hosts.csv", "-o", "figure.pdf").code == 0


def test_a_second_run_replaces_the_first_ones_columns(optical):
    first = radioclf.hosts("results.csv", optical, redshift="z")
    again = radioclf.hosts(first.to_pandas(), optical["ra", "dec", "name", "z"], redshift="z")
    assert set(first.table.colnames) - set(again.table.colnames) == {"host_r"}
    assert set(again.table.colnames) <= set(first.table.colnames)


def test_of_two_objects_as_near_the_one_like_other_hosts_wins(found, optical):
    core = Position(found[11].core_ra_deg, found[11].core_dec_deg)
    optical.add_row((*core.moved(1), "faint", 21.5, 0.1))
    optical.add_row((*core.moved(-1), "bright", 17, 0.1))
    assert radioclf.hosts(found, optical)[11].host_status == "doubtful"
    row = radioclf.hosts(found, optical, magnitude="r")[11]
    assert (row.host_id, row.host2_id, row.host_status) == ("bright", "faint", "likely")


@pytest.mark.parametrize(
    ("column", "value", "option", "words"),
    [
        ("dec", -30.0, (), "does not cover the sources"),
        ("r", "bright", ("--magnitude", "r"), "holds text, such as 'bright'"),
        ("r", 99.0, ("--magnitude", "r"), "holds no magnitudes"),
        ("z", -99.0, ("--redshift", "z"), "holds no redshifts, only such values as -99"),
        ("z", 0.1, ("--redshift", "zspec"), "zspec"),
    ],
)
def test_a_catalogue_that_cannot_serve_is_refused(cli, optical, column, value, option, words):
    optical.replace_column(column, [value] * len(optical))
    optical.write("optical.csv", overwrite=True)
    outcome = run(cli, *option)
    assert (bool(outcome.code), words in outcome.err) == (True, True), outcome.err


def test_a_stand_in_for_a_redshift_gives_no_power(cli, optical):
    optical["z"][3] = -99
    optical.write("optical.csv", overwrite=True)
    assert "get no power: 1." in run(cli, "--redshift", "z").err
    powers = [bool(row["power_w_hz"]) for row in read_csv("hosts.csv")[2:5]]
    assert powers == [True, False, True]


def test_objects_with_no_position_are_counted_and_left_out(cli, optical):
    optical["dec"][0] = np.nan
    optical.write("optical.csv", overwrite=True)
    assert "left out: 1. In row 1," in " ".join(run(cli, "--magnitude", "r").err.split())
    assert [row["host_id"] for row in read_csv("hosts.csv")[:2]] == ["", "G0001"]


def test_an_unknown_survey_is_refused_with_the_choices(cli, optical):
    assert "none of allwise, sdss" in run(cli, catalogue="wise").err


def test_the_catalogue_is_not_written_over(cli, optical):
    arguments = "results.csv", "--catalogue", "optical.csv", "-o", "optical.csv", "--overwrite"
    assert cli("hosts", *arguments).code
    assert Table.read("optical.csv").colnames == optical.colnames


def matching(objects):
    """Answer as XMatch does: a row for each pair."""

    def answer(request):
        head = f"Content-Type: {request.headers['Content-Type']}\n\n"
        parts = email.message_from_string(head + request.body).get_payload()
        form = {one.get_param("name", header="content-disposition"): one for one in parts}
        asked = Table.read(form["cat1"].get_payload(), format="ascii.csv")
        here = SkyCoord(*asked.columns.values(), unit="deg")
        there = SkyCoord(objects.columns[0], objects.columns[1], unit="deg")
        arcsec = here[:, None].separation(there).arcsec
        own, other = np.nonzero(arcsec < float(form["distMaxArcsec"].get_payload()))
        reply = objects[other]
        stream = io.BytesIO()
        reply.add_columns([arcsec[own, other]], [0], ["angDist"])
        reply.add_columns(list(asked[own].columns.values()), [1, 1])
        votable.from_table(reply).to_xml(stream)
        return stream.getvalue()

    return answer


def test_allwise_comes_in_batches_one_at_a_time_and_is_cached(cli, optical, serve, monkeypatch):
    monkeypatch.setattr(xmatch, "BATCH_POSITIONS", 5)
    optical.rename_columns(["ra", "dec", "name", "r"], ["RAJ2000", "DEJ2000", "AllWISE", "W1mag"])
    server = serve("XMATCH", matching(optical))
    for offline in ((), ("--offline",)):
        assert run(cli, "--magnitude", "W1mag", *offline, catalogue="AllWISE").code == 0
        assert [row["host_id"] for row in read_csv("hosts.csv")[:11]] == list(
            optical[:11]["AllWISE"]
        )
    assert (len(server.requests), server.most_in_flight) == (3, 1)
    assert "vizier:II/328/allwise" in server.requests[0].body


def test_sdss_keeps_its_long_ids_and_only_its_primary_objects_and_good_spectra(cli, optical, serve):
    optical.rename_columns(["ra", "dec", "z"], ["RA_ICRS", "DE_ICRS", "zsp"])
    optical["objID"] = 1237648720693755918 + np.arange(len(optical))
    optical["mode"], optical["f_zsp"] = 1, 4 * (np.arange(len(optical)) == 1)
    optical.remove_column("name")
    optical.add_row({**optical[0], "objID": 5, "mode": 2})
    serve("XMATCH", matching(optical))
    assert run(cli, "--redshift", "zsp", catalogue="sdss").code == 0
    first, second, *_ = read_csv("hosts.csv")
    assert (first["host_id"], first["host_status"]) == ("1237648720693755918", "likely")
    assert (bool(first["power_w_hz"]), bool(second["power_w_hz"])) == (True, False)


@pytest.mark.parametrize(
    ("reply", "requests", "words"),
    [(Reply(status=403), 1, "banned"), (b"<html>Oops</html>", 3, "run the same command again")],
)
def test_a_failing_service_is_no_lack_of_hosts(cli, optical, serve, reply, requests, words):
    server = serve("XMATCH", reply)
    kept = written("mine", "other.csv")
    outcome = run(cli, catalogue="allwise")
    assert (outcome.code, len(server.requests), words in outcome.err) == (1, requests, True)
    assert not kept.with_name("hosts.csv").exists()


def test_an_object_that_is_listed_twice_is_no_rival_to_itself(found, optical):
    repeats = optical[:11].copy()
    repeats["ra"] += 0.05 / 3600
    optical["z"][:11] = np.nan
    rows = radioclf.hosts(found, vstack([optical, optical, repeats]), redshift="z")[:11]
    assert {(row.host_status, row.z_used) for row in rows} == {("likely", 0.1)}
    assert list(rows["host_id"]) == list(optical["name"][:11])


def test_a_name_that_many_objects_share_is_no_id(found, optical):
    optical.rename_column("name", "OBJID")
    optical.add_column("1800p300", 0, "BRICKNAME")
    assert radioclf.hosts(found, optical)[0].host_id == "G0000"
    optical["OBJID"] = np.arange(len(optical)) % 50
    assert radioclf.hosts(found, optical)[1].host_id == "2"


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".ecsv", ".parquet"])
def test_arrays_stay_arrays_where_a_row_has_no_host(found, optical, suffix):
    optical["fluxes"] = np.arange(3.0 * len(optical)).reshape(-1, 3)
    optical["counts"] = np.ones((len(optical), 2), int)
    for table in (
        radioclf.hosts(found, optical, f"a{suffix}").table,
        radioclf.export(f"a{suffix}").table,
    ):
        assert table["host_fluxes"][1].tolist() == [3, 4, 5]
        assert np.isnan(np.ma.filled(table["host_fluxes"][11], np.nan)).all()
        assert table["host_counts"][:12].tolist() == [[1, 1]] * 11 + [[None, None]]


def test_a_bright_host_is_found_behind_many_fainter_objects_that_lie_nearer():
    random = np.random.default_rng(0)
    count = 200
    table = made_up_results(np.full(count, 2), recall=1)
    table["las_arcsec"] = 100.0
    table["pa_deg"] = 90.0
    table["core_err_arcsec"] = 10.0
    table["core_ra_deg"], table["core_dec_deg"] = table["ra_deg"], table["dec_deg"]
    offsets = random.uniform(-60, 60, (count, 300, 2))
    offsets[:, 0] = random.normal(0, (12, 5), (count, 2))
    places = np.column_stack([table["ra_deg"], table["dec_deg"]])[:, None] + offsets / 3600
    deep = Table(places.reshape(-1, 2), names=("ra", "dec"))
    is_host = np.arange(len(deep)) % 300 == 0
    deep["r"] = np.where(
        is_host, random.uniform(16, 18, len(deep)), random.uniform(20, 26, len(deep))
    )
    ids = radioclf.hosts(table, deep, magnitude="r")["host_id"]
    assert np.mean(ids == (1 + np.flatnonzero(is_host)).astype(str)) > 0.95
