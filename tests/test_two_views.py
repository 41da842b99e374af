"""The second opinion of ``default``: from all the sky round a source's core."""

from dataclasses import replace

import numpy as np
import pytest

from radioclf import Classifier, Flag
from radioclf.model.inputs import inputs_for
from radioclf.model.preprocessing import own_view
from radioclf.target import Target
from tests.helpers import XY, field, planted, saved

SKY = np.s_[..., own_view.SHAPE[2] :]


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


def input_of(classifier, path):
    source = classifier.pipeline.lookup.source(Target.of_file(path))
    (shown,) = inputs_for(source, classifier.model.card)
    return shown


def test_a_point_has_one_opinion(classifier):
    point = input_of(classifier, saved(planted(abs(XY - 0.9 - 0.9j) < 1, 5)))
    assert not classifier.model.preprocess([point])[SKY].any()
    own, sky = classifier.model.classify([point]).opinions[0]
    assert own.tolist() == sky.tolist()


def test_an_answer_does_not_depend_on_whether_its_batch_has_a_sky_view(classifier):
    points = [
        input_of(classifier, saved(planted(abs(XY - 0.9 - 0.9j) < 1, peak), f"{peak}.fits"))
        for peak in (2, 5, 50)
    ]
    double = input_of(classifier, saved(field("FRII")))
    assert [one.sky is None for one in (*points, double)] == [True, True, True, False]
    apart = [classifier.model.classify(batch).probabilities for batch in (points, [double])]
    together = classifier.model.classify([*points, double]).probabilities
    np.testing.assert_allclose(together, np.vstack(apart), atol=1e-5)


def test_a_lobe_that_the_finder_lost_is_still_in_the_sky_view(classifier):
    whole = input_of(classifier, saved(field("FRII", angle_deg=90)))
    is_kept = whole.own.xy.real + whole.own.xy.imag > 0
    assert 0.3 < is_kept.mean() < 0.7
    halved = replace(whole, own=whole.own.where(is_kept))
    answer = classifier.model.classify([whole, halved])
    frii = classifier.model.card.classes.index("FRII")
    assert (answer.opinions.argmax(axis=2) == frii).tolist() == [[True, True], [False, True]]
    is_sure = answer.probabilities.max(axis=1) > classifier.model.card.threshold
    assert is_sure.tolist() == [True, False]


def test_the_sky_view_is_the_same_for_any_turn_or_mirror(classifier):
    hdu = field("Bent", angle_deg=25)
    views = []
    for pixels in (hdu.data, np.rot90(hdu.data), hdu.data[::-1]):
        hdu.data = pixels.copy()
        shown = input_of(classifier, saved(hdu, f"{len(views)}.fits"))
        views += [classifier.model.preprocess([shown])[SKY]]
    assert views[0].max() > 5
    np.testing.assert_allclose(views[1:], views[:1] * 2, atol=0.01)


def test_real_galaxies_whose_views_differ_are_for_review(classifier, data):
    files = sorted(data.glob("first_raw/mirabest/*.fits"))
    results = list(map(classifier.classify_image, files))
    flagged = {n: one for n, one in enumerate(results) if Flag.VIEWS_DIFFER in one.flags}
    assert 0 < len(flagged) < len(files) / 5
    for number, result in flagged.items():
        opinions = classifier.model.classify([input_of(classifier, files[number])]).opinions[0]
        own, sky = (classifier.model.card.classes[n] for n in opinions.argmax(axis=1))
        assert own != sky
        assert f"look {own}, but all the sky round its core looks {sky}" in result.message
        assert result.status == "uncertain"
