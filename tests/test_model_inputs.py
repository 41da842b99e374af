"""A stored model sees what it was trained on, however the catalogue's sources are found."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from radioclf import Classifier, RadioclfError
from radioclf.images.fits_file import central_cutout
from radioclf.model import inputs
from radioclf.model.model import Model
from radioclf.model.preprocessing.steps import PREPROCESSING
from radioclf.sources import finder, measurements
from radioclf.sources.background import Sky
from radioclf.sources.measurements import measure
from radioclf.sources.segmentation import Segmentation
from radioclf.target import Target
from tests.helpers import field, saved

ADAPTED = Path(__file__).parent / "released/0.3.0/shapes"


def seen_by(model, skies, settings):
    """By brightest peak, each source's size and all that the model is given of it."""
    segmentation = Segmentation(skies, settings)
    sources = measure(segmentation, np.flatnonzero(segmentation.is_listed))
    shown, _ = inputs.inputs_for(sources, model.card, with_shapes=True)
    arrays = model.preprocess(shown)
    return {
        group: (size, (array.tobytes(), one.shape.tolist(), one.neighbours.tolist()))
        for group, size, one, array in zip(
            sources["group_id"], sources["las_arcsec"], shown, arrays, strict=True
        )
    }


@pytest.mark.parametrize("name", ["default", "rgz", ADAPTED])
@pytest.mark.parametrize("least", [0.2, 0.9])
def test_retuning_association_moves_no_input(data, name, least):
    files = sorted(data.glob("first_raw/frdeep/*"))[:40]
    model, skies = Model(name), [Sky.of(central_cutout(path)) for path in files]
    before = seen_by(model, skies, finder.CATALOGUE_FINDER)
    after = seen_by(model, skies, replace(finder.CATALOGUE_FINDER, min_association=least))
    both = before.keys() & after.keys()
    assert sum(before[group][0] != after[group][0] for group in both) >= 3
    assert all(before[group][1] == after[group][1] for group in both)


def test_a_source_that_the_model_sees_otherwise_keeps_its_answer_and_is_flagged(monkeypatch):
    image, classifier = saved(field("FRII", size_arcsec=120)), Classifier(ADAPTED)
    whole = classifier.classify_image(image)
    monkeypatch.setattr(
        finder, "CATALOGUE_FINDER", replace(finder.CATALOGUE_FINDER, min_association=1)
    )
    apart = Classifier(ADAPTED, images=image).survey().table
    lobe = apart[apart["flux_mjy"].argmax()]
    assert (lobe["las_arcsec"] < whole.las_arcsec / 2, lobe["p_tailed"]) == (True, whole.p_tailed)
    assert "the model takes other components for the source" in lobe["message"]


def test_a_head_does_not_read_the_catalogues_measurements(monkeypatch):
    def other_shapes(sources, segments):
        measure_shapes(sources, segments)
        sources["las_arcsec"] *= 2
        sources["bend_deg"][:] = 170

    classifier, measure_shapes = Classifier(ADAPTED), measurements._add_ridge
    before = classifier.classify_image(field("FRI"))
    monkeypatch.setattr(measurements, "_add_ridge", other_shapes)
    after = classifier.classify_image(field("FRI"))
    assert (after.bend_deg, after.probabilities) == (170, before.probabilities)


@pytest.mark.parametrize(
    ("model", "steps", "name", "changed"),
    [
        (ADAPTED, PREPROCESSING, "posed-views-2", lambda old: lambda *given: 0.8 * old(*given)),
        ("default", PREPROCESSING, "own-view-1", lambda old: lambda *given: 0.8 * old(*given)),
        ("rgz", inputs.CENTRINGS, "central-peak-1", lambda old: lambda found: old(found) + 3),
        ("default", finder.FINDERS, "islands-2", lambda old: replace(old, min_association=1)),
    ],
)
def test_verify_notices_a_change_in_any_step_that_classify_takes(
    monkeypatch, model, steps, name, changed
):
    image = field("FRII", size_arcsec=120)
    before = Classifier(model).classify_image(image).probabilities
    monkeypatch.setitem(steps, name, changed(steps[name]))
    assert Classifier(model).classify_image(image).probabilities != before
    with pytest.raises(RadioclfError, match="away from those in its card"):
        Model(model).verify()


def changed_card(**fields):
    path = Path(shutil.copytree(ADAPTED, "mine"), "card.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    return "mine"


@pytest.mark.parametrize("step", ["resampling", "finder", "centring", "shape", "preprocessing"])
def test_a_step_from_a_later_release_is_refused(step):
    with pytest.raises(RadioclfError, match=f"needs {step} 'new-9': upgrade"):
        Model(changed_card(**{step: "new-9"}))


def test_a_model_may_take_other_pixels():
    classifier = Classifier(changed_card(pixel_arcsec=1.35))
    source = classifier.pipeline.lookup.source(Target.of_file(saved(field("FRII"))))
    (shown,), _ = inputs.inputs_for(source, classifier.model.card, with_shapes=False)
    np.testing.assert_allclose(abs(shown.cutout.to_sky), 1.35 * np.eye(2))
    assert classifier.classify_image("image.fits").label == "straight"
