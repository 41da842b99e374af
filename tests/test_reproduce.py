"""The commands, from start to end, at the smoke profile."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from radioclf.errors import UsageError
from tests.helpers import field, saved
from tests.networks import InProcess
from training import reproduce
from training.becker import summary
from training.data import griese
from training.jobs import runner
from training.publish import publish, with_results

DOCS = Path(__file__).parents[1] / "docs"
# The whole of `smoke` takes minutes, so these are its cheapest networks.
BECKER = ["MCRG", "CNs"]
FATEHI = ["cifar10-vgg", "MCRG", "default"]


@pytest.fixture(scope="module")
def smoke(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("smoke")
    with patch.object(runner, "training_pool", InProcess):
        becker, fatehi = reproduce.Paper
        reproduce.reproduce(becker, out=out / becker, arch=BECKER, jobs=1)
        # Its few steps would not reach most galaxies, and preparing them is the slow part.
        with patch.object(
            griese, "training_galaxies", return_value=griese.training_galaxies()[::6]
        ):
            reproduce.reproduce(fatehi, out=out / fatehi, arch=FATEHI, jobs=1)
    return out


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_becker_makes_every_table_and_figure_and_says_how(smoke):
    found = results(smoke / "becker")
    page = (smoke / "becker/report.html").read_text()
    assert set(found["ranking"]) == set(BECKER)
    assert "1,219 of MLRG&#39;s 1,328 sources and 721 of" in page
    for name in (*(f"Figure {n}." for n in range(3, 12)), "Table 9.", "Table A1.", "Table A2."):
        assert name in page
    assert page.count("<table>") == page.count("Profile: smoke. Departures from the paper: Griese")
    assert len(list(smoke.glob("becker/figures/*.png"))) == 9


def test_fatehi_runs_pairs_and_radio_galaxies(smoke):
    found = results(smoke / "fatehi")
    page = (smoke / "fatehi/report.html").read_text()
    assert (list(found["pairs"]), list(found["radio"])) == (FATEHI[:1], FATEHI[1:])
    assert "Table 4.1." in page


def test_the_exported_models_classify(smoke, cli):
    folders = sorted(smoke.glob("*/models/*"))
    image = saved(field())
    assert [folder.name for folder in folders[:4]] == ["cns", "ena", "mcrg", "skaai-net"]
    assert folders[4].name.startswith("gfnn-")
    for folder in folders:
        (row,) = cli("classify", image, "--model", folder, "--json").rows
        assert row["model"].startswith(f"{folder.name}@")
        assert row["label"]
        assert cli("models", folder, "--verify").code == 0


@pytest.mark.parametrize(("paper", "row"), [("becker", "SimpleNet"), ("fatehi", "VGG on CIFAR-10")])
def test_publishing_a_run_writes_the_manuals_tables(smoke, paper, row):
    docs = Path(shutil.copytree(DOCS, "docs"))
    publish(smoke / paper, docs)
    page = (docs / f"{paper}.md").read_text()
    stored = (docs / f"{paper}.json").read_text()
    assert "from the `smoke` profile with 1 " in page
    assert f"\n| {row} | " in page
    assert with_results(page, json.loads(stored)) == page
    assert with_results(page.replace(f"| {row} | ", f"| {row} | 9"), json.loads(stored)) == page


@pytest.mark.parametrize(("paper", "seeds"), [("becker", 3), ("fatehi", 5)])
def test_the_manuals_tables_are_those_of_a_whole_stored_run(paper, seeds):
    page = (DOCS / f"{paper}.md").read_text()
    stored = (DOCS / f"{paper}.json").read_text()
    found = json.loads(stored)
    assert (found["profile"], len(found["seeds"])) == ("cpu", seeds)
    assert with_results(page, found) == page


@pytest.mark.parametrize(
    ("ena", "here", "verdict"),
    [
        ([0.69, 0.68, 0.67], "+2.0 ± 1.0", "Seen with every seed"),
        ([0.64, 0.71, 0.69], "+2.0 ± 3.6", "Unsettled: seen with 2 of 3 seeds"),
        ([0.71, 0.72, 0.73], "−2.0 ± 1.0", "Seen with no seed"),
        ([0.5], "+20.0", "Unsettled: seen with the one seed"),
    ],
)
def test_a_verdict_follows_from_the_seeds(smoke, ena, here, verdict):
    found = results(smoke / "becker")
    ensembles = found["experiments"]["murg"]["ensembles"]
    ensembles["SKN"]["murg"]["mpca_of_each"] = [0.7] * len(ena)
    ensembles["ENA"]["murg"]["mpca_of_each"] = ena
    rows = summary.findings(found).rows
    assert ("SKAAI Net beats ENA", f"Its lead is {here} points", verdict) in rows
    assert rows[0][2] == "Not testable without the rest of MURG"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"paper": reproduce.Paper.BECKER, "arch": ["lenet"]}, "choose from ALN"),
        ({"arch": ["RGZ"]}, "needs a paper"),
        ({"seeds": ["one"]}, "whole numbers"),
    ],
)
def test_wrong_usage_is_explained(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        reproduce.reproduce(**arguments)


def test_the_paper_profile_does_not_start_without_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    command = [sys.executable, "-m", "training.reproduce", "becker", "--profile", "paper"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "--allow-cpu" in done.stderr) == (2, True)
    assert not Path("runs").exists()
