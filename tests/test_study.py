"""The manual's worked study on real fields, and the choices that `export` gives."""

import re
import shlex
import shutil
import subprocess
from collections import Counter
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from astropy import cosmology
from astropy.table import Table

import radioclf
from radioclf import Classifier, RadioclfError
from radioclf.publishing.methods import bibtex
from tests.helpers import finish, read_csv, start, written
from tests.test_cds import compiled, needs_pdflatex
from tests.test_tables_readers import by_stilts, under_its_description

MANUAL = Path(__file__).parents[1] / "docs/study.md"
FIGURES = ("power_size", "fractions", "sizes_bends")


@pytest.fixture(scope="module")
def study(data, tmp_path_factory):
    """The folder in which the manual's commands have run, on the first rows that have images."""
    folder = tmp_path_factory.mktemp("study")
    lines = (data / "catalogs/mrt-table3.txt").read_text().splitlines(keepends=True)
    first_row = next(number for number, line in enumerate(lines) if line.startswith("J"))
    (folder / "mrt-table3.txt").write_text("".join(lines[: first_row + 350]))
    images = ("first_sky/fields", "first_raw", "other_surveys/nvss")
    commands = re.findall(r"^radioclf (.*)", MANUAL.read_text(), re.M)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(MANUAL.parents[1]))
        patch.setenv("RADIOCLF_CACHE_DIR", str(folder / "cache"))
        patch.setenv("RADIOCLF_OFFLINE", "1")
        for command in map(shlex.split, commands):
            if command[0] == "classify":
                command += [word for one in images for word in ("--images", data / one)]
            outcome = finish(start(*command))
            assert outcome.code == 0, outcome.err
            if command[0] == "report":
                row = next(row for row in read_csv("results.csv") if row["label"] == "Bent")
                place = f"{row['ra_deg']},{row['dec_deg']}"
                written(f"ra_deg,dec_deg,reviewed_label\n{place},FRI\n", "decisions.csv")
    return folder


@pytest.fixture(scope="module")
def final(study):
    return radioclf.export(study / "results.csv", decisions=study / "decisions.csv")


def cds_table(study):
    return Table.read(study / "catalogue.dat", format="ascii.cds", readme=str(study / "ReadMe"))


def test_astropy_reads_every_value_of_the_standard_table(study, final):
    table = cds_table(study)
    rows = list(final)
    assert len(table.colnames) < 30
    assert (table["RAdeg"].unit, table["Stot"].unit, table["P1.4"].unit) == ("deg", "mJy", "W/Hz")

    def column(label):
        return [None if cell == "" else cell for cell in table[label].tolist()]

    same = {"RAdeg": "source_ra_deg", "DEdeg": "source_dec_deg", "Class": "final_label"}
    same |= {"Name": "Name", "Stot": "total_flux_mjy", "z": "z_used", "P1.4": "power_w_hz"}
    for label, name in same.items():
        assert column(label) == [row.cells[name] for row in rows], label
    assert column("l_Stot") == [">" if row.flux_is_limit else None for row in rows]
    assert column("e_Stot") == [None if r.flux_is_limit else r.total_flux_err_mjy for r in rows]
    for row, sign, size in zip(rows, column("l_LAS"), column("LAS"), strict=True):
        if row.las_arcsec:
            assert (sign, size) == (">" if row.size_is_limit else None, row.las_arcsec)
        else:
            assert (sign, size) in ((None, None), ("<", row.las_limit_arcsec))
    assert Counter(column("q_Class"))["reviewed"] == 1
    assert {"NVSS", "image"} == set(column("r_Stot"))


@pytest.mark.skipif(not shutil.which("stilts"), reason="needs STILTS")
def test_stilts_reads_the_same(study):
    table = cds_table(study)
    ((columns, fields),) = by_stilts([under_its_description(study / "catalogue.dat")])
    assert [field.get("name") for field in fields] == table.colnames
    for theirs, ours in zip(columns, table.itercols(), strict=True):
        if ours.dtype.kind == "f":
            values = [float(cell or "nan") for cell in theirs]
            assert values == pytest.approx(np.ma.filled(ours, np.nan), rel=1e-6, nan_ok=True)
        else:
            assert [cell or "" for cell in theirs] == [cell or "" for cell in ours.tolist()]


def test_the_paragraphs_counts_are_the_tables_and_its_citations_have_entries(study, final):
    table = cds_table(study)
    text = (study / "catalogue.methods.txt").read_text()
    total, counts = re.search(r"catalogue has (\d+) sources: (.*?)\.", text).groups()
    stated = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", counts)}
    assert (int(total), stated) == (len(table), Counter(table["Class"]))
    assert stated["Unclassified"] > 0
    known = sum("in_training" in row.flags for row in final)
    for words in (
        f"trained on {known} of the {len(table)} sources",
        f"total flux of {np.sum(table['r_Stot'] == 'NVSS')} sources is from NVSS",
        f"flux of {np.ma.count(table['l_Stot'])} sources, and the size of",
        f"the input list for {np.ma.count(table['z'])} sources",
        "400 curated test galaxies",
    ):
        assert words in text
    keys = re.findall(r"@\w+\{(\w+),", (study / "catalogue.methods.bib").read_text())
    assert keys == [
        "radioclf",
        "Becker1995",
        "Condon1998",
        "Griese2022",
        "Samudre2020",
        "Planck2020",
    ]
    fractions = radioclf.evaluate(study / "results.csv", study / "decisions.csv")["fractions"]
    finals = {name: one["final"] for name, one in fractions["classes"].items() if one["final"]}
    assert finals == stated


@needs_pdflatex
def test_the_latex_table_fits_alone_and_in_a_paper(study, final):
    shutil.copy(study / "fr.tex", "fr.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "fr.tex"]
    alone = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in alone + compiled(r"\input{fr.tex}")
    lines = Path("fr.tex").read_text().partition(r"\endlastfoot")[2].splitlines()
    printed = {line.split(" & ")[0].replace("$-$", "-"): line for line in lines if " & " in line}
    chosen = [row for row in final if row.final_label in ("FRI", "FRII")]
    assert list(printed) == [row.Name for row in chosen]
    for row in chosen:
        flux, size, _, _, power = printed[row.Name].split(" & ")[4:]
        assert (r"\geq" in flux, r"\geq" in size) == (row.flux_is_limit, row.size_is_limit)
        if row.power_w_hz:
            value = float(re.search(r"[\d.]+", power)[0])
            assert value == pytest.approx(np.log10(row.power_w_hz), abs=0.05)


def test_the_figures_are_vectors_and_no_file_names_a_folder(study, data):
    for name in FIGURES:
        content = (study / f"fr.{name}.pdf").read_bytes()
        assert (content[:4], b"/Image " in content.replace(b"/ImageB", b"")) == (b"%PDF", False)
    radioclf.export(study / "results.csv", "all.mrt", columns="all", figures=False)
    assert "image_source" in Path("all.mrt").read_text()
    published = ("ReadMe", "catalogue.dat", "fr.tex", "fr.methods.txt")
    for path in (Path("all.mrt"), *(study / name for name in published)):
        assert not any(folder in path.read_text() for folder in (data.name + "/", str(study)))


def test_only_keeps_some_galaxies_and_lists_the_others(cli, study, final):
    only = ("--only", "STATUS=OK", "--only", "final_label=fri,FRII", "--only", "size_is_limit=0")
    given = (study / "results.csv", "--decisions", study / "decisions.csv", "--no-figures")
    done = cli("export", *given, *only, "--columns", "name, final_label", "-o", "some.csv")
    wanted = [
        {"Name": row.Name, "final_label": row.final_label}
        for row in final
        if row.status == "ok" and row.final_label in ("FRI", "FRII") and not row.size_is_limit
    ]
    assert read_csv("some.csv") == wanted
    assert f"Of {len(final)} galaxies, we list those with STATUS OK and" in done.err
    left_out = Counter(row["left_out_as"] for row in read_csv("some.left_out.csv"))
    assert (left_out["not_chosen"], left_out.total()) == (
        len(final) - len(wanted),
        350 - len(wanted),
    )
    assert not list(Path().glob("*.pdf"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"only": "status"}, "COLUMN=VALUE"),
        ({"only": "final_label=FR3"}, "It holds: Bent"),
        ({"only": {"status": "ok", "final_label": "Unclassified"}}, "no galaxy has status ok and"),
        ({"only": ["status=ok", "decided_by=model, uncertain"]}, "no galaxy has status ok and"),
        ({"columns": "final_lable"}, "perhaps final_label"),
        ({"columns": "all"}, "too wide for a page"),
        ({"cosmology": "Planck99"}, "choose from WMAP1"),
    ],
)
def test_a_choice_that_cannot_be_met_writes_nothing(final, options, words):
    with pytest.raises(RadioclfError, match=words):
        radioclf.export(final, "final.tex", **options)
    assert not list(Path().glob("final*"))


def test_chosen_columns_keep_their_limits(final):
    radioclf.export(final, "some.mrt", columns=["source_name", "power_w_hz"], figures=False)
    table = Table.read("some.mrt", format="ascii.mrt")
    assert table.colnames == ["source_name", "l_power_w_hz", "power_w_hz"]


@pytest.mark.parametrize("name", cosmology.available)
def test_a_cosmology_gives_astropys_sizes_and_is_kept(demo, name):
    table = Table.read(demo.catalogue)[3:6]
    table["z"] = 0.8
    results = Classifier(images=demo.field).classify_catalogue(table, redshift="z")
    again = radioclf.export(radioclf.export(results, cosmology=name.lower()))
    scale = getattr(cosmology, name).kpc_proper_per_arcmin(0.8).value / 60
    assert again[0].size_kpc == pytest.approx(again[0].las_arcsec * scale, rel=1e-3)
    assert (again.provenance["cosmo"], f"astropy's {name} " in again.methods) == (name, True)
    assert again.bibtex.count("@article") == bibtex("Becker, White & Helfand 1995").count("@") + 1


def test_a_figure_that_an_export_no_longer_has_is_removed(final, demo):
    radioclf.export(final, "final.csv")
    radioclf.export(Classifier(images=demo.field).survey(), "final.csv")
    assert sorted(path.name for path in Path().glob("*.pdf")) == [
        "final.fractions.pdf",
        "final.sizes_bends.pdf",
    ]
