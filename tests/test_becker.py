import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import Mock

import keras
import numpy as np
import pytest
from scipy import ndimage, sparse

from catalogs import CLASSES, ma
from export.checkpoint import Checkpoint
from radioclf import Classifier, Position, RadioclfError
from radioclf.model.preprocessing import becker
from radioclf.model.reference import reference_cutouts
from radioclf.sky.matching import SkyIndex
from radioclf.sky.survey import FIRST
from tests.helpers import as_bytes, field, saved
from tests.networks import InProcess
from training.becker import plan, protocol, splits
from training.becker.batches import Batches
from training.becker.profiles import PROFILES, SEEDS, Timing
from training.becker.ranking import best_on_validation
from training.becker.reproduce import reproduce
from training.becker.samples import Sample
from training.data import griese
from training.jobs import runner
from training.networks.architectures import ARCHITECTURES
from training.networks.normalisation import measure_normalisation
from training.reproduction.request import Request


def sample_of(positions, labels, images=None):
    images = sparse.csr_array((len(labels), 300**2), dtype="f4") if images is None else images
    return Sample(images, np.array(labels), list(positions), np.zeros(len(labels), bool), "", "")


def sizes(split):
    return {part: list(counts.values()) for part, counts in split.counts.items()}


@pytest.fixture(scope="module")
def catalogues(data):
    return [sample_of(*list(zip(*sources, strict=True))[1:]) for sources in (ma.mlrg(), ma.murg())]


def test_the_samples_have_table_6s_counts(catalogues):
    assert [list(sample.counts.values()) for sample in catalogues] == [
        [405, 187, 430, 306],
        [6093, 5039, 2072, 889],
    ]
    # The first row of Table 4, whose RA is printed in hours.
    assert catalogues[0].positions[0] == pytest.approx((15 * 0.05854, 0.46558), abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_splits_are_tables_7_and_8_with_no_position_in_two_parts(catalogues, seed):
    overfit = splits.overfit(*catalogues, seed)
    random = splits.murg_random(catalogues[1], seed)
    unshared = overfit.tests["murg_unshared"]
    assert sizes(overfit) == {
        "train": [80] * 4,
        "valid": [60] * 4,
        "mlrg": [265, 47, 290, 166],
        "murg": [6093, 5039, 2072, 889],
        "murg_unshared": list(unshared.counts.values()),
    }
    assert sizes(random) == {
        "train": [250] * 4,
        "valid": [100] * 4,
        "murg": [5743, 4689, 1722, 539],
    }
    # 88 of MLRG's sources, of which MURG lists one twice.
    assert 14093 - len(unshared) == 89
    for parts in (
        [overfit.train, overfit.valid, overfit.tests["mlrg"], unshared],
        [random.train, random.valid, random.tests["murg"]],
    ):
        for index, part in enumerate(parts):
            others = [position for other in parts[:index] for position in other.positions]
            assert (SkyIndex(others).nearest(part.positions) < 0).all()


def test_out_of_reach_the_griese_images_stand_in_and_their_test_set_is_not_trained_on(data):
    made = plan.Plan.make(Request("paper", Path("out")))
    assert (made.stands_in, len(made.mlrg), len(made.murg)) == (True, 1219, 721)
    held_out = [galaxy.position for galaxy in griese.held_out_galaxies()]
    for experiment in plan.EXPERIMENTS:
        split = made.split(experiment, SEEDS[1])
        assert (SkyIndex(held_out).nearest(split.train.positions + split.valid.positions) < 0).all()
    assert sizes(made.split("overfit", SEEDS[1]))["train"] == [80] * 4


def test_an_epoch_is_every_bilinear_rotation_of_every_source_once():
    images = [becker.thresholded(cutout)[..., 0] for cutout in reference_cutouts(FIRST)[:4]]
    flat = sparse.csr_array(np.reshape(images, (4, -1)))
    batches = Batches(sample_of([None] * 4, range(4), flat), 99, rotations=24)
    inputs, labels = map(
        np.concatenate, zip(*(batches[n] for n in range(len(batches))), strict=True)
    )
    assert Counter(labels) == dict.fromkeys(range(4), 24)
    for angle in range(0, 360, 15):
        turned = ndimage.rotate(images[3], angle, reshape=False, order=1)[100:199, 100:199]
        gaps = abs(inputs[labels == 3, :, :, 0] - turned).max(axis=(1, 2))
        assert np.count_nonzero(gaps < 1e-5) == 1


def test_the_papers_preprocessing():
    hdu = field()
    hdu.data[:20] = np.nan
    expected = np.nan_to_num(hdu.data.astype(float))
    expected = (expected - expected.min()) / (expected.max() - expected.min())
    expected[expected < expected.mean() + 3 * expected.std()] = 0
    actual = becker.thresholded(Classifier().cutout(saved(hdu)))
    np.testing.assert_allclose(actual[..., 0], expected, atol=1e-6)


def test_the_last_bits_of_the_noise_do_not_rescale_an_image():
    for cutout in reference_cutouts(FIRST):
        images = []
        for step in range(20):
            vars(cutout)["rms"] = 1 + step * 1e-13
            images.append(becker.clipped_and_thresholded(cutout))
        assert all(np.array_equal(image, images[0]) for image in images)


def test_the_griese_clip_changes_no_griese_image(data):
    for galaxy in griese.training_galaxies()[::40]:
        clipped = becker.clipped_and_thresholded(galaxy.cutout)
        np.testing.assert_array_equal(clipped, becker.thresholded(galaxy.cutout))


@pytest.mark.parametrize(
    ("entropy", "accuracy", "converged"),
    [
        ([1.0] * 8 + [0.6] * 8, 0.8, True),
        (list(np.linspace(1.3, 0.6, 16)), 0.8, False),
        ([1.38] * 16, 0.25, False),
        ([0.6] * 4, 0.8, False),
    ],
    ids=["settled", "still falling", "at chance", "cut short"],
)
def test_convergence(entropy, accuracy, converged):
    history = {"val_cross_entropy": entropy, "val_accuracy": [accuracy] * len(entropy)}
    assert protocol.has_converged(history) == converged


def reference_sample():
    images = [becker.thresholded(cutout).ravel() for cutout in reference_cutouts(FIRST)[:4]]
    return sample_of([Position(0, 0)] * 4, range(4), sparse.csr_array(np.array(images)))


def test_the_learning_rate_falls_as_with_the_authors_callback():
    callback = keras.callbacks.ReduceLROnPlateau(
        factor=0.5, patience=3, min_delta=0.001, mode="min"
    )
    callback.set_model(Mock(optimizer=keras.optimizers.SGD(1.0)))
    losses = np.random.default_rng(0).normal(-0.0003, 0.001, 60).cumsum().tolist()
    for epoch, loss in enumerate(losses):
        callback.on_epoch_end(epoch, {"val_loss": loss})
        rate = protocol.learning_rate(1.0, losses[: epoch + 1])
        assert rate == callback.model.optimizer.learning_rate.numpy()
    assert rate < 0.1


def test_batch_normalisation_is_scored_with_the_statistics_that_it_trains_with():
    network = ARCHITECTURES["H"].build(64)
    batches = Batches(reference_sample(), 64, rotations=16)
    inputs = [batches[0][0], batches[1][0]]
    convolution, first = network.layers[1:3]
    momentum = first.momentum
    measure_normalisation(network, inputs)
    variances = [np.var(convolution(batch), axis=(0, 1, 2), dtype=float) for batch in inputs]
    # Keras sums 93,000 values in single precision, which is out by up to 0.1% for random weights.
    np.testing.assert_allclose(first.moving_variance, np.mean(variances, axis=0), rtol=3e-3)
    assert first.momentum == momentum


def test_a_network_that_learnt_in_bfloat16_is_kept_in_single_precision():
    split = splits.Split(reference_sample(), reference_sample(), {})
    (_, plain), (network, mixed) = (
        protocol.fit("", "CNs", protocol.Budget(32, 4, 1, bfloat16), split, 0, folder)
        for bfloat16 in (False, True)
        for folder in [Path(mkdtemp(dir="."))]
    )
    assert {layer.compute_dtype for layer in network.layers} == {"float32"}
    assert mixed["val_loss"] != plain["val_loss"]
    assert mixed["val_loss"] == pytest.approx(plain["val_loss"], rel=0.05)


def test_a_stopped_network_loses_at_most_an_epoch_and_ends_at_its_best(monkeypatch):
    sample = reference_sample()
    budget = protocol.Budget(48, epochs=3)
    # With the labels turned round, learning makes validation worse.
    split = splits.Split(sample, replace(sample, labels=np.roll(sample.labels, 1)), {})

    def fit(folder):
        folder.mkdir(exist_ok=True)
        return protocol.fit("", "CNs", budget, split, 0, folder)

    whole, history = fit(Path("whole"))
    monkeypatch.setattr(protocol.log, "info", Mock(side_effect=[None, KeyboardInterrupt, None]))
    with pytest.raises(KeyboardInterrupt):
        fit(Path("stopped"))
    resumed, resumed_history = fit(Path("stopped"))
    assert resumed_history == history
    assert all(map(np.array_equal, whole.get_weights(), resumed.get_weights()))
    resumed.compile(loss="sparse_categorical_crossentropy")
    loss = resumed.evaluate(Batches(split.valid, 48, 24), verbose=0)
    assert loss == pytest.approx(min(history["val_loss"]))
    assert loss < history["val_loss"][-1]


def test_the_top_four_are_chosen_on_validation():
    def network(right):
        parts = {"valid": right, "murg": 8 - right}
        truth = np.arange(8) % 4
        return Mock(
            right=right,
            predictions=lambda part: (
                truth,
                np.eye(4)[(truth + (np.arange(8) >= parts[part])) % 4],
            ),
        )

    chosen = best_on_validation(map(network, (3, 8, 1, 5, 2, 6)))
    assert [one.right for one in chosen] == [8, 6, 5, 3]


def test_the_paper_profile_goes_from_skyview_to_a_report_before_any_export(serve, monkeypatch):
    """With 48 simulated sources in place of the catalogues, and an epoch of a small crop."""
    sources = [ma.Source(f"S{n}", Position(180 + n / 4, 30), n % 4) for n in range(48)]
    label_at = {source.position: CLASSES[source.label] for source in sources}
    skyview = serve("SKYVIEW", lambda ask: as_bytes(field(label_at[ask.position], ask.position)))
    monkeypatch.setattr(ma, "mlrg", lambda: sources[:24])
    monkeypatch.setattr(ma, "murg", lambda: sources[20:])
    small = {"default": protocol.Budget(32, epochs=1), "timing": Timing(2, 4)}
    monkeypatch.setitem(PROFILES, "paper", replace(PROFILES["paper"], **small))
    monkeypatch.setattr(runner, "training_pool", InProcess)
    request = Request("paper", Path("out"), architectures=["mcrg"], seeds=[1], train_only=True)

    reproduce(request)
    assert sorted(path.name for path in Path("out").iterdir()) == ["murg", "overfit"]
    assert Checkpoint(Path("out/murg/MCRG-1")).settings["preprocessing"] == "becker-1"

    # A second run fetches and trains nothing.
    monkeypatch.setattr(protocol, "fit", Mock(side_effect=AssertionError))
    monkeypatch.setattr(
        "training.becker.reproduce.export_checkpoints", Mock(side_effect=MemoryError)
    )
    with pytest.raises(MemoryError):
        reproduce(replace(request, train_only=False))
    assert len(skyview.requests) == 48
    assert "Table 9." in Path("out/report.html").read_text()
    results = json.loads(Path("out/results.json").read_text())
    assert "Griese images for SkyView's" not in results["departures"]
    assert sum(results["experiments"]["overfit"]["sources"]["murg_unshared"].values()) == 24
    assert not results["experiments"]["murg"]["networks"]["MCRG"]["converged"]
    assert results["ranking"]["MCRG"]["overall_rank"] == 0

    monkeypatch.setitem(PROFILES, "paper", replace(PROFILES["paper"], default=protocol.Budget()))
    with pytest.raises(RadioclfError, match="other settings"):
        reproduce(request)
