"""A model is given the catalogue's source, by the steps that its card names."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from radioclf import Classifier, Position, RadioclfError, adapt
from radioclf.model import inputs
from radioclf.model.model import Model
from radioclf.model.preprocessing.steps import PREPROCESSING
from radioclf.sources import finder, measurements, segmentation
from radioclf.target import Target
from tests.helpers import field, saved

RELEASED = Path(__file__).parent / "released"
ADAPTED = RELEASED / "0.3.0/shapes"


@pytest.mark.parametrize("name", ["default", "rgz", ADAPTED])
def test_a_model_is_given_the_source_that_the_catalogue_lists(monkeypatch, name):
    image = saved(field("FRII", size_arcsec=120))
    whole = Classifier(name).classify_image(image)
    apart = replace(finder.CATALOGUE_FINDER, min_association=1)
    monkeypatch.setattr(finder, "CATALOGUE_FINDER", apart)
    classifier = Classifier(name, images=image)
    parts = classifier.survey().table
    lobe = parts[parts["flux_mjy"].argmax()]
    assert lobe["las_arcsec"] < whole.las_arcsec / 2
    source = classifier.pipeline.lookup.source(Target(Position(lobe["ra_deg"], lobe["dec_deg"])))
    (shown,) = inputs.inputs_for(source, classifier.model.card)
    if shown.own:
        assert np.ptp(abs(shown.own.xy - shown.own.xy[0])) * 1.8 < whole.las_arcsec / 2
    else:
        assert shown.cutout.position.arcsec_to((lobe["ra_deg"], lobe["dec_deg"])) < 10


@pytest.mark.parametrize("name", ["default", "rgz", ADAPTED])
@pytest.mark.parametrize("beam", [None, 8])
def test_no_model_has_an_image_searched_again(monkeypatch, name, beam):
    searches = Mock(wraps=segmentation.associate)
    monkeypatch.setattr(segmentation, "associate", searches)
    assert Classifier(name, beam=beam).classify_image(field("FRII")).label
    assert searches.call_count == 1


def test_the_finder_that_a_card_names_is_only_a_record():
    renamed = Classifier(changed_card(RELEASED / "0.4.0/shapes", finder="islands-9"))
    stored = Classifier(RELEASED / "0.4.0/shapes")
    assert renamed.classify_image(field()) == stored.classify_image(field())


@pytest.mark.parametrize("parent", ["default", "stored"])
def test_a_new_head_takes_the_size_and_bend_of_the_table(demo, parent):
    shutil.copytree(RELEASED / "0.4.0/shapes", "stored")
    shutil.copy(RELEASED / "cards/0.4.0-default.json", "stored/card.json")
    adapt(demo.labels, "shape", "mine", images=demo.labelled_field, model=parent)
    classifier = Classifier("mine")
    row = classifier.classify_image(saved(field("Bent")))
    source = classifier.pipeline.lookup.source(Target.of_file(Path("image.fits")))
    (shown,) = inputs.inputs_for(source, classifier.model.card)
    size, _, ratio, bend, _ = shown.shape
    measured = (10 * np.expm1(size), ratio, 90 * bend)
    assert measured == pytest.approx((row.las_arcsec, row.axis_ratio, row.bend_deg))


@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_a_stored_head_keeps_the_size_and_bend_that_it_was_fitted_to(monkeypatch, release):
    def other_shapes(sources, segments):
        measure_shapes(sources, segments)
        sources.extent_arcsec *= 2
        sources.bend_deg[:] = 170

    classifier = Classifier(RELEASED / release / "shapes")
    measure_shapes = measurements._add_ridge
    before = classifier.classify_image(field("FRI"))
    monkeypatch.setattr(measurements, "_add_ridge", other_shapes)
    after = classifier.classify_image(field("FRI"))
    assert (after.bend_deg, after.probabilities) == (170, before.probabilities)


@pytest.mark.parametrize(
    ("model", "steps", "name", "changed"),
    [
        (ADAPTED, PREPROCESSING, "posed-views-2", lambda old: lambda *given: 0.8 * old(*given)),
        ("default", PREPROCESSING, "two-views-1", lambda old: lambda *given: 0.8 * old(*given)),
        ("rgz", inputs.CENTRINGS, "position-1", lambda old: lambda *given: old(*given) + 3),
        ("default", vars(finder), "CATALOGUE_FINDER", lambda old: replace(old, min_association=1)),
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


def changed_card(folder=ADAPTED, **fields):
    path = Path(shutil.copytree(folder, "mine"), "card.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    return "mine"


@pytest.mark.parametrize("step", ["resampling", "centring", "shape", "preprocessing"])
def test_a_step_from_a_later_release_is_refused(step):
    with pytest.raises(RadioclfError, match=f"needs {step} 'new-9': upgrade"):
        Model(changed_card(**{step: "new-9"}))


def test_a_model_may_take_other_pixels():
    classifier = Classifier(changed_card(pixel_arcsec=1.35))
    source = classifier.pipeline.lookup.source(Target.of_file(saved(field("FRII"))))
    (shown,) = inputs.inputs_for(source, classifier.model.card)
    np.testing.assert_allclose(abs(shown.cutout.to_sky), 1.35 * np.eye(2))
    assert classifier.classify_image("image.fits").label == "straight"
