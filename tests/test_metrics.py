import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics as reference

from catalogs import CLASSES
from radioclf.model import metrics
from radioclf.model.calibration import choose_threshold, fit_calibration
from radioclf.model.probabilities import calibrate

random = np.random.default_rng(0)
CALIBRATED = softmax(3 * random.normal(size=(20_000, 4)), axis=1)
TRUTH = random.multinomial(1, CALIBRATED).argmax(axis=1)
PREDICTED = CALIBRATED.argmax(axis=1)


def test_scores_agree_with_scikit_learn():
    for ours, theirs in [
        (metrics.accuracy, reference.accuracy_score(TRUTH, PREDICTED)),
        (metrics.mpca, reference.balanced_accuracy_score(TRUTH, PREDICTED)),
        (metrics.brier, reference.brier_score_loss(TRUTH, CALIBRATED)),
        (metrics.confusion, reference.confusion_matrix(TRUTH, PREDICTED)),
    ]:
        assert ours(TRUTH, CALIBRATED) == pytest.approx(theirs)


def test_a_source_with_no_class_is_a_miss():
    assert metrics.accuracy(np.array([0, 0]), np.array([[1, 0, 0, 0], [0, 0, 0, 0]])) == 0.5


def test_intervals_agree_with_scipy():
    right = metrics.is_right(TRUTH[:400], CALIBRATED[:400])
    wilson = binomtest(right.sum(), 400).proportion_ci(method="wilson")
    assert metrics.proportion(right)["interval"] == pytest.approx(wilson, abs=1e-4)
    assert metrics.interval(metrics.accuracy, TRUTH[:400], CALIBRATED[:400]) == pytest.approx(
        wilson, abs=0.01
    )


@pytest.mark.parametrize("size", [60, 400])
def test_the_interval_of_a_paired_difference_holds_it_as_often_as_it_says(size):
    # Both right, only the first, only the second, neither.
    draws = np.random.default_rng(0).choice(4, (1000, size), p=[0.7, 0.12, 0.07, 0.11])
    runs = [metrics.paired(draw < 2, draw % 2 == 0)["difference_interval"] for draw in draws]
    assert 0.93 <= np.mean([low <= 0.05 <= high for low, high in runs]) <= 0.97


def test_calibration_undoes_overconfidence():
    overconfident = calibrate(CALIBRATED, 0.5, [0, 1, 0, -1])
    fitted = fit_calibration(TRUTH, overconfident)
    assert fitted["temperature"] == pytest.approx(2, rel=0.05)
    assert metrics.calibration_error(TRUTH, overconfident) > 0.08
    assert metrics.calibration_error(TRUTH, calibrate(overconfident, **fitted)) < 0.015


def test_the_threshold_table_counts_what_is_accepted():
    threshold = choose_threshold(TRUTH, CALIBRATED)
    row = metrics.at_threshold(TRUTH, CALIBRATED, threshold, CLASSES)
    kept = CALIBRATED.max(axis=1) >= threshold
    assert (
        metrics.at_threshold(TRUTH, CALIBRATED, threshold - 0.01, CLASSES)["accuracy"]
        < 0.93
        <= row["accuracy"]
    )
    purity = reference.precision_score(TRUTH[kept], PREDICTED[kept], average=None)
    completeness = reference.recall_score(
        TRUTH, np.where(kept, PREDICTED, 9), labels=range(4), average=None
    )
    assert list(row["purity"].values()) == pytest.approx(purity, abs=1e-4)
    assert list(row["completeness"].values()) == pytest.approx(completeness, abs=1e-4)
