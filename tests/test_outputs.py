"""No file of the user's is lost, and no finished result."""

import os
import shutil
from pathlib import Path

import pytest
from astropy.table import Table

from benchmarks.loopback import sky
from radioclf import Classifier, RadioclfError
from tests.helpers import HERE, catalogue_of, field, read_csv, saved, written


def test_a_forgotten_name_does_not_cost_the_first_image(cli):
    images = [saved(field(), name) for name in ("a.fits", "b.fits", "c.fits")]
    before = images[0].read_bytes()
    for command in (
        ("classify", "-o", *images),
        ("classify", "-o", *images[:2]),
        ("survey", "-o", *images),
    ):
        outcome = cli(*command)
        assert (outcome.code, "--overwrite" in outcome.err) == (2, True)
    assert images[0].read_bytes() == before
    assert cli("classify", "--overwrite", "-o", *images).code == 0
    assert len(Table.read("a.fits")) == 2


def test_results_are_never_written_over_their_own_inputs():
    image = saved(field())
    catalogue = catalogue_of([HERE])
    by_position = Classifier(images=image).classify_catalogue(catalogue)
    for results, path in (
        (by_position, image),
        (by_position, catalogue),
        (Classifier().classify_images(image), image),
    ):
        with pytest.raises(RadioclfError, match="is an input"):
            results.write(path, overwrite=True)


@pytest.mark.parametrize("what", [["catalogue.csv"], ["150", "20"]], ids=["many", "one"])
def test_an_outage_does_not_replace_finished_results(cli, serve, what):
    catalogue_of([(150, 20), (151, 20)])
    serve("SKYVIEW", sky)
    assert cli("classify", *what, "-o", "out.csv").code == 0
    finished = read_csv("out.csv")
    cli("cache", "--clear")
    serve("SKYVIEW", b"")
    for _ in range(2):
        outcome = cli("classify", *what, "-o", "out.csv")
        assert (outcome.code, "left as it was" in outcome.err) == (1, True)
        assert read_csv("out.csv") == finished


def test_an_unfinished_output_grows_with_each_attempt(cli, serve):
    catalogue = catalogue_of((150 + n, 20) for n in range(3))
    for up_to in (150.5, 151.5):
        serve("SKYVIEW", lambda ask, up_to=up_to: sky(ask) if ask.position.ra_deg < up_to else b"")
        assert cli("classify", catalogue, "-o", "out.csv").code == 1
        assert sum(bool(row["label"]) for row in read_csv("out.csv")) == int(up_to) - 149


def test_rows_on_a_disk_that_dropped_out_are_done_again():
    classifier = Classifier(images=saved(field()))
    catalogue = catalogue_of([HERE])
    os.rename("image.fits", "away")
    lost = classifier.classify_catalogue(catalogue, "out.csv")
    assert (lost.failures, lost.table["status"][0]) == (1, "bad_input")
    os.rename("away", "image.fits")
    assert classifier.classify_catalogue(catalogue, "out.csv").table["label"][0] == "Bent"


def test_a_table_that_the_format_cannot_hold_is_refused_before_any_row(cli, serve):
    skyview = serve("SKYVIEW", sky)
    names = ",".join(f"c{n}" for n in range(980))
    outcome = cli("classify", written(f"ra,dec,{names}\n150,20{',1' * 980}\n"), "-o", "out.fits")
    assert (outcome.code, skyview.requests) == (1, [])
    assert "Parquet" in outcome.err
    assert not list(Path().glob("*out.fits*"))


def annotate(path):
    if path.suffix in (".reg", ".html", ".pdf", ".png"):
        path.write_bytes(path.read_bytes() + b"circle(180,30,0.01)\n")
        return
    form = {".vot": "votable", ".tsv": "ascii.tab"}.get(path.suffix)
    table = Table.read(path, format=form)
    table["my_class"] = "mine"
    table.write(str(path), format=form, overwrite=True)


WRITERS = {
    **{f"r.{suffix}": "survey image.fits -o" for suffix in ("csv", "ecsv", "fits", "vot", "reg")},
    "r.parquet": "classify catalogue.csv --images image.fits -o",
    "one.tsv": "classify image.fits -o",
    "ranked.csv": "similar results.csv --odd -o",
    "report.html": "report results.csv -o",
    "paper.pdf": "report results.csv --pictures 1 -o",
    "source.png": "classify image.fits --plot",
    "scores.png": "evaluate results.csv --truth simulated_as --plot",
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_its_own_output_until_somebody_changes_it(cli, demo, name):
    saved(field()), catalogue_of([HERE])
    cli("classify", demo.catalogue, "--images", demo.field, "-o", "results.csv")
    command = WRITERS[name].split()
    path = Path(name)
    assert cli(*command, path).code == cli(*command, path).code == 0
    annotate(path)
    mine = path.read_bytes()
    for changed in (path, Path(shutil.copy(path, f"my_{name}"))):
        outcome = cli(*command, changed)
        assert (outcome.code, "--overwrite" in outcome.err, changed.read_bytes()) == (2, True, mine)
    assert cli(*command, path, "--overwrite").code == cli(*command, path).code == 0
    assert path.read_bytes() != mine


def test_an_output_is_refused_before_any_download(cli, serve):
    skyview = serve("SKYVIEW", sky)
    cli("classify", catalogue_of([(150, 20)]), "--no-nvss", "-o", "results.csv")
    cli("cache", "--clear")
    Path("cutouts").mkdir()
    mine = ["report.html", "mine.png", "cutouts/FIRST_150.000000+20.000000.fits"]
    for name in mine:
        written("mine", name)
    for command in ("report results.csv", "classify 150 20 --plot mine.png", "fetch catalogue.csv"):
        assert cli(*command.split()).code == 2
    assert (len(skyview.requests), {Path(name).read_text() for name in mine}) == (1, {"mine"})
    assert cli("fetch", "catalogue.csv", "--overwrite").code == 0
    assert Classifier().classify_image(mine[2]).label


def test_the_demo_can_be_run_again_but_spares_what_was_changed(cli):
    assert cli("demo").code == cli("demo").code == 0
    annotate(labels := Path("radioclf-demo/simulated_labels.csv"))
    assert (cli("demo").code, "my_class" in labels.read_text()) == (2, True)
    assert cli("demo", "--overwrite").code == 0


def test_a_survey_may_write_among_its_images_again(cli):
    saved(field())
    assert cli("survey", ".", "-o", "found.fits").code == 0
    assert cli("survey", ".", "-o", "found.fits").code == 0
