"""The CDS's format and LaTeX, as `export` writes them. test_tables_readers.py has any table."""

import re
import shutil
import subprocess
import sys
import unicodedata
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from astropy.table import Table

import radioclf
from radioclf import Classifier, ColumnChoice, RadioclfError
from radioclf.tables.read import read_table
from tests.helpers import HERE, field, saved, written

needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


@pytest.fixture(scope="module")
def classifier(demo):
    return Classifier(images=demo.field)


@pytest.fixture
def results_with(classifier, demo):
    """Classify the demo's first sources, with these columns of the user's."""

    def classify(**columns):
        rows = len(next(iter(columns.values()), "abc"))
        given = Table.read(demo.catalogue)["ra", "dec"][:rows]
        given.add_columns(list(columns.values()), [0] * len(columns), list(columns))
        return classifier.classify_catalogue(given)

    return classify


export_whole = partial(radioclf.export, columns="all", figures=False)


def read(name):
    if name.endswith(".dat"):
        return Table.read(name, format="ascii.cds", readme="ReadMe")
    return Table.read(name, format="ascii.mrt")


@pytest.mark.parametrize("name", ["final.mrt", "final.dat"])
def test_empty_columns_shift_nothing_and_no_value_is_rounded(results_with, name):
    values = {"value": [1e-5, 0.123456789, 1234.5678], "power": [5.28e24, 1.23456789e-30, 0.0]}
    final = export_whole(results_with(nothing=[np.nan] * 3, **values), name)
    back = read(name)
    assert back["nothing"].mask.all()
    assert {one: list(back[one]) for one in values} == values
    for column in ("source_ra_deg", "source_dec_deg", "final_label", "decided_by"):
        assert list(back[column]) == list(final[column])
    assert (back["flux_mjy"].unit, back["peak_mjy"].unit) == ("mJy", "mJy")
    assert "mJy/beam" in back["peak_mjy"].description


def test_the_parts_of_a_position_are_columns_like_any_other():
    catalogue = written("Name,RAh,RAm,RAs,DE-,DEd,DEm,DEs\nA,12,0,0.00,+,30,0,0.0\n")
    export_whole(Classifier(images=saved(field())).classify_catalogue(catalogue), "final.mrt")
    assert list(read("final.mrt")[0])[:8] == ["A", 12, 0, 0, "+", 30, 0, 0]
    assert Path("final.mrt").read_text().count(" DE- ") == 1


@pytest.mark.parametrize("name", ["final.mrt", "final.dat"])
def test_any_text_is_ascii_in_the_file_and_itself_again_in_radioclf(results_with, name, caplog):
    notes = ["α−1\nZoë", '{"a":["\\u00e9","\\""]} é', " 𝛼" + "x" * 9000]
    final = export_whole(results_with(note=notes), name)
    assert r"\uXXXX for other characters in note" in caplog.text
    assert Path(name).read_bytes().isascii()
    assert read(name)["note"][0] == r"\u03b1\u22121\u000aZo\u00eb"
    assert list(read(name)["final_label"]) == list(final["final_label"])
    assert read_table(Path(name), ColumnChoice()).table["note"].to_pylist() == notes
    again = radioclf.export(name)
    for column in ("note", "flux_mjy", "final_label"):
        assert list(again[column]) == list(final[column])


def test_a_description_is_never_taken_for_a_column_or_a_null(results_with):
    explanations = ["?=1 or not", "from " + " 12 I2 m x" * 20, "[0/1] " + "------- " * 20]
    columns = {f"c{n}": Table.Column([1, 2], description=one) for n, one in enumerate(explanations)}
    final = export_whole(results_with(**columns), "final.dat")
    back = read("final.dat")
    printed = final.arrow.drop_columns(["decision_record", "left_out_record"])
    assert back.colnames == printed.column_names
    assert [back[name].tolist() for name in columns] == [[1, 2]] * 3


def test_a_table_that_would_be_misread_replaces_nothing(results_with, monkeypatch):
    from radioclf.tables.cds import columns

    export_whole(results_with(), "final.dat")
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    exact = columns._fixed_point
    monkeypatch.setattr(columns, "_fixed_point", lambda values: exact(pa.compute.round(values)))
    with pytest.raises(RadioclfError, match="values of value would change"):
        export_whole(results_with(value=[0.25]), "final.dat")
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def file_summary():
    lines = re.findall(r"^(\S+\.dat) +(\d+) +(\d+)", Path("ReadMe").read_text("latin-1"), re.M)
    return [(name, int(length), int(records)) for name, length, records in lines]


def true_summary(*names):
    rows = {name: Path(name).read_text().splitlines() for name in names}
    return [(name, len(rows[name][0]), len(rows[name])) for name in names]


def test_one_readme_describes_each_table_of_its_folder(results_with):
    export_whole(results_with(a=[1, 2]), "one.dat")
    export_whole(results_with(b=["x", "y", "z"]), "two.dat")
    export_whole(results_with(c=[0.5]), "one.dat")
    assert (list(read("one.dat")["c"]), list(read("two.dat")["b"])) == ([0.5], ["x", "y", "z"])
    assert file_summary() == true_summary("one.dat", "two.dat")
    readme = Path("ReadMe").read_text()
    assert re.findall(r"catalogue has (\d)", " ".join(readme.split())) == ["1", "3"]
    assert max(map(len, readme.splitlines())) <= 80
    export_whole(results_with(c=[0.5]), "one.dat")
    assert Path("ReadMe").read_text() == readme


def test_what_the_user_wrote_in_a_readme_is_kept_and_stays_theirs(results_with):
    results = results_with()
    export_whole(results, "one.dat")
    readme = Path("ReadMe")
    mine = readme.read_bytes().replace(b"Authors", b"M\xfcller A.").replace(b"Class to", b"Mine to")
    readme.write_bytes(mine)
    with pytest.raises(RadioclfError, match="--overwrite"):
        export_whole(results, "two.dat")
    assert readme.read_bytes() == mine
    export_whole(results, "two.dat", overwrite=True)
    assert set(mine.splitlines()) <= set(readme.read_bytes().splitlines())
    with pytest.raises(RadioclfError, match="--overwrite"):
        export_whole(results, "one.dat")


RULE = "-" * 80
THEIR_README = f"""Title: Mine
{"=" * 80}
Byte-by-byte Description of file: {{}}
{RULE}
 Bytes Format Units  Label     Explanations
{RULE}
 1- 3  I3     deg    RAdeg     RA
 5- 6  I2     deg    DEdeg     Dec
{RULE}
Notes: My notes.
{RULE}
"""


@pytest.mark.parametrize("names", ["old.dat", "old.dat final.dat", "*.dat"])
def test_another_tables_readme_still_describes_it(results_with, names):
    written(THEIR_README.format(names), "ReadMe")
    written(f"{HERE.ra_deg:.0f} {HERE.dec_deg:.0f}\n", "old.dat")
    export_whole(results_with(a=[7]), "final.dat", overwrite=True)
    assert (list(read("old.dat")[0]), list(read("final.dat")["a"])) == ([180, 30], [7])
    assert "My notes." in Path("ReadMe").read_text()
    assert file_summary()[-1:] == true_summary("final.dat")


def test_a_name_that_a_readme_cannot_hold_is_refused(results_with):
    with pytest.raises(RadioclfError, match="a ReadMe cannot name"):
        export_whole(results_with(), "my table.dat")
    assert not list(Path().glob("*.dat"))


def compiled(text):
    """Give pdflatex's log, from a document with the narrow line of a plain article."""
    start = r"\documentclass{article}\usepackage{longtable}\begin{document}"
    written(rf"{start}{text}\end{{document}}", "paper.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return done.stdout


@needs_pdflatex
def test_pdflatex_sets_names_in_any_script(results_with):
    names = ["α Test_1 1157−30", "Zoë Łąka", "Иванов 中文", "W" * 60]
    radioclf.export(results_with(name=names), "final.tex")
    assert "Overfull" not in compiled(r"\input{final.tex}")
    radioclf.export(results_with(name=names[:3]), "final.tex")
    text = Path("final.tex").read_text()
    assert r"$\alpha$ Test\_1 1157$-$30 &" in text
    assert r"Zo\"{e} \L{}aka &" in text
    assert "Ivanov" in text


@needs_pdflatex
def test_no_character_stops_pdflatex():
    from radioclf.tables.tex import as_tex

    codes = [*range(0x600), *range(0x1E00, 0x2300), *range(0x2300, sys.maxunicode, 997)]
    characters = [chr(code) for code in codes if unicodedata.category(chr(code)) != "Cs"]
    text = "\n".join(map(as_tex, characters))
    assert text.isascii()
    compiled(text)
