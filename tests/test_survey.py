"""One galaxy, one answer: across the subimages of a mosaic, overlapping tiles and downloads."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from astropy.io import fits
from astropy.nddata import Cutout2D
from astropy.wcs import WCS
from scipy import ndimage

from radioclf import Classifier, Position, RadioclfError
from radioclf.images import subimages
from radioclf.images.in_memory import first_header
from radioclf.runs import schedule
from radioclf.simulation.sky import SHAPES, SimulatedSource, simulate_field
from radioclf.sky.matching import SkyIndex
from radioclf.sources import segmentation
from tests.helpers import as_bytes, catalogue_of, field, read_csv, saved

CENTRE = Position(180.0, 60.0)
# The middle row and column lie along the seams between the mosaic's four subimages.
SOURCES = [
    SimulatedSource(list(SHAPES)[n % 4], CENTRE.moved(500 * complex(*cell) + 2), 20, 70, 40 * n)
    for n, cell in enumerate(product((-1, 0, 1), repeat=2), 2)
]
ANSWER = ["group_id", "source_name", "status", "label", "confidence", "flux_mjy", "las_arcsec"]


@pytest.fixture(autouse=True)
def small_subimages(monkeypatch):
    monkeypatch.setattr(subimages, "CELL_PIXELS", 800)


@pytest.fixture(scope="module")
def mosaic():
    return simulate_field(CENTRE, SOURCES, 900)


def assert_each_once(results):
    table = results.table[results.table["flux_mjy"] > 2]
    rows = SkyIndex(np.column_stack([table["ra_deg"], table["dec_deg"]])).nearest(
        [source.position for source in SOURCES], 20
    )
    assert sorted(rows) == list(range(len(table)))
    assert list(table["label"][rows]) == [source.label for source in SOURCES]
    assert "truncated" not in " ".join(table["flags"])
    points = [
        (row, source)
        for row, source in zip(table[rows], SOURCES, strict=True)
        if source.label == "Compact"
    ]
    assert all(
        source.position.arcsec_to((row["ra_deg"], row["dec_deg"])) < 0.3 for row, source in points
    )
    return table


def tiles(mosaic):
    """Four that overlap by 7', each with noise of its own."""
    Path("tiles").mkdir()
    for number, middle in enumerate(product((283, 616), repeat=2)):
        tile = Cutout2D(
            simulate_field(CENTRE, SOURCES, 900, number + 1).data, middle, 567, WCS(mosaic.header)
        )
        header = mosaic.header.copy()
        header.update(tile.wcs.to_header())
        fits.writeto(f"tiles/{number}.fits", tile.data, header)
    return "tiles"


def plate_carree(mosaic):
    """Turned, with other pixels, in a projection that is far from flat at this declination."""
    header = first_header(Position(180, 0), (1100, 1900))
    header.update(CTYPE1="RA---CAR", CTYPE2="DEC--CAR", CDELT2=1.5 / 3600, CRPIX2=550 - 60 * 2400)
    sky = WCS(header).pixel_to_world_values(*np.indices((1100, 1900))[::-1])
    columns, rows = WCS(mosaic.header).world_to_pixel_values(*sky)
    return saved(fits.PrimaryHDU(ndimage.map_coordinates(mosaic.data, [rows, columns]), header))


@pytest.mark.parametrize("form", [saved, tiles, plate_carree])
def test_each_source_is_listed_once_and_its_rows_get_its_answer(mosaic, form):
    classifier = Classifier(images=form(mosaic))
    listed = assert_each_once(classifier.survey())
    for source in SOURCES[::4]:
        lobe = 33 * np.exp(1j * np.radians(180 - source.angle_deg))
        positions = [source.position.moved(step * lobe) for step in (-1, 0, 1)]
        answers = classifier.classify_catalogue(catalogue_of(positions)).arrow.select(ANSWER)
        assert answers.to_pylist() == answers.to_pylist()[:1] * 3
        if form is saved:
            assert answers["group_id"][0].as_py() in listed["group_id"]


def test_the_size_of_the_subimages_changes_no_source(mosaic, monkeypatch):
    whole = assert_each_once(Classifier(images=saved(mosaic)).survey())
    monkeypatch.setattr(subimages, "CELL_PIXELS", 230)
    cut = assert_each_once(Classifier(images="image.fits").survey())
    assert sorted(cut["group_id"]) == sorted(whole["group_id"])


def test_a_stopped_survey_goes_on_and_workers_change_nothing(mosaic, cli, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    one_by_one = schedule.Schedule(
        chunk_tasks=1, threads=1, processes=1, most_chunks=9, tasks_per_process=1
    )
    monkeypatch.setattr(schedule.Schedule, "for_subimages", lambda *_: one_by_one)
    classifier = Classifier(images=tiles(mosaic))
    whole = classifier.survey("whole.csv")
    with pytest.raises(KeyboardInterrupt):
        classifier.survey("resumed.csv", interrupt)
    assert 0 < classifier.survey("resumed.csv").classified < whole.classified
    monkeypatch.setattr(
        schedule.Schedule, "for_subimages", lambda *_: replace(one_by_one, processes=2)
    )
    assert cli("survey", "tiles", "-o", "workers.csv").code == 0
    assert read_csv("resumed.csv") == read_csv("workers.csv") == read_csv("whole.csv")


def test_masks_and_components_cost_no_second_search_also_in_workers_or_after_a_stop(
    mosaic, monkeypatch
):
    def interrupt(done, total):
        raise KeyboardInterrupt

    def written(name, progress=None):
        classifier.survey(f"{name}.csv", progress, components=f"{name}-parts.csv", masks=name)
        masks = [fits.getdata(path).tolist() for path in sorted(Path(name).glob("*.fits"))]
        return read_csv(f"{name}.csv"), read_csv(f"{name}-parts.csv"), masks

    one_by_one = schedule.Schedule(
        chunk_tasks=1, threads=1, processes=1, most_chunks=9, tasks_per_process=1
    )
    monkeypatch.setattr(schedule.Schedule, "for_subimages", lambda *_: one_by_one)
    searches = Mock(wraps=segmentation.associate)
    monkeypatch.setattr(segmentation, "associate", searches)
    classifier = Classifier(images=tiles(mosaic))
    rows, parts, masks = whole = written("whole")
    assert searches.call_count == len(masks) == 4
    numbers = set(range(1, len(rows) + 1))
    assert {int(part["segment"]) for part in parts} == set(np.unique(masks)) - {0} == numbers

    classifier = Classifier(images="tiles")
    with pytest.raises(KeyboardInterrupt):
        written("resumed", interrupt)
    classifier = Classifier(images="tiles")
    assert written("resumed") == whole
    assert searches.call_count == 8

    # Progress that was kept without them cannot serve.
    with pytest.raises(KeyboardInterrupt):
        classifier.survey("added.csv", interrupt)
    assert written("added") == whole

    in_two = replace(one_by_one, processes=2)
    monkeypatch.setattr(schedule.Schedule, "for_subimages", lambda *_: in_two)
    assert written("workers") == whole


def test_report_and_ds9_take_a_survey(cli, demo):
    for output in ("found.csv", "found.reg", "found.reg"):
        assert cli("survey", demo.field, "-o", output).code == 0
    assert cli("report", "found.csv").code == 0
    rows = read_csv("found.csv")
    again = cli("classify", "found.reg", "--images", demo.field, "--json").rows
    assert [str(row["group_id"]) for row in again] == [row["group_id"] for row in rows]
    assert f"text={{{rows[0]['source_name']} Compact}}" in Path("found.reg").read_text()
    cli("classify", demo.catalogue, "--images", demo.field, "-o", "rows.reg")
    shapes = [line.split("(")[0] for line in Path("rows.reg").read_text().splitlines()[3:]]
    assert len(rows) == 12
    assert shapes == ["ellipse"] * 12 + ["point"] * 2


def test_empty_sky_is_an_empty_table_and_an_unusable_image_is_named(cli):
    blank = field()
    clipped = field(position=Position(10, 30))
    blank.data[:] = np.nan
    clipped.data = clipped.data.clip(0)
    outcome = cli(
        "survey",
        saved(field(None, side=100)),
        saved(blank, "b.fits"),
        saved(clipped, "c.fits"),
        "--json",
    )
    assert (outcome.code, outcome.rows) == (1, [])
    assert "lost its noise" in outcome.err
    assert cli("survey", "c.fits").code == 1
    with pytest.raises(RadioclfError, match="needs images"):
        Classifier().survey()


def test_a_survey_with_an_image_gone_writes_nothing(mosaic):
    classifier = Classifier(images=tiles(mosaic))
    Path("tiles/2.fits").rename("away")
    with pytest.raises(RadioclfError, match="again"):
        classifier.survey("found.csv")
    assert not Path("found.csv").exists()
    Path("away").rename("tiles/2.fits")
    assert_each_once(classifier.survey("found.csv"))


def test_downloaded_rows_on_one_source_share_its_answer(serve, cli):
    def answer(request):
        seed = round(1e4 * request.position.ra_deg)
        return as_bytes(simulate_field(request.position, SOURCES[:1], seed=seed))

    skyview = serve("SKYVIEW", answer)
    positions = [SOURCES[0].position.moved(step * (1 - 5.7j)) for step in (-6, -1, 0, 6)]
    rows = cli("classify", catalogue_of(positions), "--json").rows
    assert len({tuple(row[name] for name in ANSWER) for row in rows}) == 1
    assert (rows[0]["label"], len({row["offset_arcsec"] for row in rows})) == ("FRII", 4)
    assert sum(not request.is_for_nvss for request in skyview.requests) == 4

    cli("fetch", "catalogue.csv", "-o", "cutouts")
    assert len({row["group_id"] for row in cli("classify", "cutouts", "--json").rows}) == 1
