"""A model folder of any release gives the labels that its own release gave, on real galaxies.

``released/real_labels.csv`` has what each release's code said of the 170 MiraBest cutouts, in the
order of their names: a letter for each, with ``a`` for the card's first class and ``-`` for none.
``released/cards`` has the shipped cards whose weights are still in this repository. None of 0.2.0's
are, so its ``mcrgnet`` card was given today's weights, and 0.2.0 was run with those.
"""

import json
import shutil
from functools import cache
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
from astropy.table import Table

from radioclf import Classifier, Position
from radioclf.model.card import shipped_models
from radioclf.model.model import Model
from radioclf.sky.matching import SkyIndex
from tests.helpers import HERE, field, read_csv, saved

RELEASED = Path(__file__).parent / "released"
LABELS = read_csv(RELEASED / "real_labels.csv")
CARDS = sorted({row["card"] for row in LABELS})


def folder_of(card):
    """Put a stored card beside the weights that it names."""
    wanted = json.loads((RELEASED / card).read_text())["sha256"]
    samples = [path.parent for path in RELEASED.glob("*/*/card.json")]
    weights = {
        json.loads((folder / "card.json").read_text())["sha256"]: folder / "model.onnx"
        for folder in (*samples, *shipped_models().values())
    }
    Path("stored").mkdir()
    shutil.copy(RELEASED / card, "stored/card.json")
    shutil.copy(weights[wanted], "stored/model.onnx")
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
