"""A model folder of any release gives the labels that its own release gave, on real galaxies.

``released/real_labels.csv`` has what each release's code said of the 170 MiraBest cutouts, in the
order of their names: a letter for each, with ``a`` for the card's first class and ``-`` for none.
``released/cards`` has the shipped cards whose weights are still in this repository. None of 0.2.0's
are, so its ``mcrgnet`` card was given today's weights, and 0.2.0 was run with those.
"""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
from astropy.table import Table

from export.graphs.graph import network_in
from radioclf import Classifier, Position, RadioclfError
from radioclf.model.card import shipped_models
from radioclf.model.inputs import CENTRINGS
from radioclf.model.model import Model
from radioclf.results.reading import read_results
from radioclf.sky.matching import SkyIndex
from tests.helpers import HERE, PROBABILITY_COLUMNS, field, made_up_results, read_csv, saved

RELEASED = Path(__file__).parent / "released"
LABELS = read_csv(RELEASED / "real_labels.csv")
CARDS = sorted({row["card"] for row in LABELS})


def shipped_as(name):
    """Where the network that had this name in 0.4.0 is now."""
    folders = shipped_models(earlier=True)
    return folders.get(f"0.4.0/{name}", folders[name])


def folder_of(card):
    """Put a stored card beside the network that it names.

    Most of those are now inside a shipped model's file. Taken out again, they are not the same
    bytes, so it is the card's reference outputs that show them to be the same network.
    """
    stored = json.loads((RELEASED / card).read_text())
    files = (path.read_bytes() for path in RELEASED.glob("*/*/model.onnx"))
    samples = {sha256(weights).hexdigest(): weights for weights in files}
    if not (weights := samples.get(stored["sha256"])):
        weights = network_in((shipped_as(stored["name"]) / "model.onnx").read_bytes())
    Path("stored").mkdir()
    Path("stored/card.json").write_text(
        json.dumps(stored | {"sha256": sha256(weights).hexdigest()})
    )
    Path("stored/model.onnx").write_bytes(weights)
    return "stored"


@cache
def brightest_components(data):
    """The FIRST catalogue's brightest row within 1' of each galaxy, which is often on a lobe."""
    components = Table.read(data / "first_sky/components.csv")
    sky = SkyIndex(np.column_stack([components["ra"], components["dec"]]))
    fields = sorted(read_csv(data / "first_raw/index.csv"), key=lambda row: row["file"])
    brightest = []
    for row in fields:
        if row["file"].startswith("mirabest"):
            near = sky.around(Position(float(row["ra"]), float(row["dec"])), 60)
            brightest.append(max(sorted(near), key=components["Fint"].__getitem__))
    return components[brightest]["ra", "dec"]


@pytest.mark.parametrize("then", LABELS, ids=lambda row: f"{row['card']}-{row['asked_by']}")
def test_it_gives_its_own_releases_label_to_95_percent_of_real_galaxies(data, then):
    images = data / "first_raw/mirabest"
    classifier = Classifier(folder_of(then["card"]), images=images)
    if then["asked_by"] == "file":
        results = classifier.classify_images(images)
    else:
        results = classifier.classify_catalogue(brightest_components(data))
    letters = dict(zip(classifier.model.card.classes, ascii_lowercase, strict=False))
    now = [letters.get(label, "-") for label in results.arrow["label"].to_pylist()]
    assert np.mean([a == b for a, b in zip(now, then["labels"], strict=True)]) >= 0.95


@pytest.mark.parametrize("card", [card for card in CARDS if card != "cards/0.2.0-mcrgnet.json"])
def test_it_gives_the_reference_outputs_in_its_card(card):
    assert Model(folder_of(card)).verify() < 1e-3


def test_a_model_that_was_centred_on_each_row_still_is():
    classifier = Classifier(folder_of("cards/0.3.0-rgz.json"), images=saved(field("FRI")))
    positions = [HERE.moved(step) for step in (0, 12, -12)]
    together = classifier.classify_catalogue(Table(rows=positions, names=("ra", "dec"))).table
    alone = [classifier.classify(position).p_fri for position in positions]
    assert list(together["p_fri"]) == alone
    assert (len(set(alone)), len(set(together["group_id"]))) == (3, 1)


@pytest.mark.parametrize("name", ["convxpress", "mcrgnet", "rgz", "skaai"])
def test_beckers_models_of_0_4_0_give_all_rows_on_a_source_one_answer(name):
    folder = folder_of(f"cards/0.4.0-{name}.json")
    classifier = Classifier(folder, images=saved(field("FRI", angle_deg=0)))
    answers = [classifier.classify(HERE.moved(step)).probabilities for step in (0, 12, -25)]
    assert answers == answers[:1] * 3
    assert answers[0]


def test_verify_notices_a_change_in_a_stored_models_centring(monkeypatch):
    folder = folder_of("cards/0.4.0-rgz.json")
    peaks = CENTRINGS["central-peak-1"]
    monkeypatch.setitem(CENTRINGS, "central-peak-1", lambda *given: peaks(*given) + 3)
    with pytest.raises(RadioclfError, match="away from those in its card"):
        Model(folder).verify()


@pytest.mark.parametrize("card", sorted(RELEASED.glob("cards/0.4.0-*")), ids=lambda path: path.stem)
def test_results_of_0_4_0_name_a_model_that_still_ships(card):
    stored = json.loads(card.read_text())
    results = made_up_results(np.arange(8) % 4)
    results.replace_column("model", [f"{stored['name']}@{stored['sha256'][:8]}"] * 8)
    assert read_results(results).folder == shipped_as(stored["name"])


@pytest.mark.parametrize("name", ["default", "ensemble"])
def test_a_file_that_gained_its_calibration_keeps_its_answers(data, name):
    card = f"cards/0.4.0-{name}.json"
    files = sorted(data.glob("first_raw/mirabest/*.fits"))[::4]
    models = (folder_of(card), f"0.4.0/{name}")
    then, now = (Classifier(one).classify_images(files).table for one in models)
    assert list(now["status"]) == list(then["status"])
    for column in PROBABILITY_COLUMNS:
        # They are rounded to four decimals.
        np.testing.assert_allclose(now[column], then[column], atol=1.1e-4)
