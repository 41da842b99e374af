from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import keras
import numpy as np
import pytest

from radioclf import RadioclfError
from tests.networks import shapes_only
from training.fatehi import images, networks, published, summary
from training.fatehi import race as racing
from training.fatehi.pairs import PAIRS
from training.fatehi.plan import Plan
from training.fatehi.race import Contender, race
from training.fatehi.results import compare
from training.jobs.backend import start_afresh
from training.reproduction.request import Request


@pytest.mark.parametrize("pair", PAIRS)
def test_a_pair_has_table_3_3s_parameters_and_differs_in_its_first_layer(pair):
    task, family = PAIRS[pair]
    with shapes_only():
        baseline, gfnn = (
            networks.build(networks.TASKS[task], family, fixed) for fixed in (False, True)
        )
    counts = [sum(np.prod(w.shape) for w in one.trainable_weights) for one in (baseline, gfnn)]
    assert counts == pytest.approx([row.learnable for row in published.TABLES[pair]], rel=0.005)
    assert counts[0] - counts[1] == 1344
    ours, theirs = ([(type(x), x.output.shape) for x in one.layers[2:]] for one in (baseline, gfnn))
    assert ours == theirs
    assert sum(kind is keras.layers.Add for kind, _ in ours) == (6 if family == "resnet" else 0)


def test_a_race_alternates_and_counts_compilation_apart(monkeypatch):
    turns = []
    clock = [0]
    monkeypatch.setattr(racing, "time", SimpleNamespace(perf_counter=lambda: sum(clock)))

    def contender(name, seconds):
        network = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, "softmax")])
        one = Contender(network, keras.optimizers.SGD())
        train = network.train_on_batch

        def step(*batch):
            clock.append(seconds if name in turns else 100)
            turns.append(name)
            return train(*batch)

        network.train_on_batch = step
        return one

    batches = [(np.eye(2, dtype="f4"), np.arange(2))] * 3
    pair = {"baseline": contender("b", 3), "gfnn": contender("g", 1)}
    found = race("", pair, 2, lambda _: batches, lambda: batches, Path())
    assert "".join(turns) == "gbbg" * 3
    assert (found["gfnn"]["compile_seconds"], found["gfnn"]["ep_tr_ti"]) == (100, [2, 3])
    assert found["baseline"]["ep_tr_ti"] == [6, 9]


def test_a_stopped_race_goes_on_from_its_last_epoch(monkeypatch):
    def run(folder):
        start_afresh(0)
        pair = {role: Contender(network(), keras.optimizers.Adam()) for role in ("one", "other")}
        folder.mkdir(exist_ok=True)
        record = race("", pair, 2, batches, lambda: batches(9), folder)
        return [record[role][name] for role in pair for name in ("ep_tr_ls_ti", "ep_tr_ls_vl")]

    def network():
        hidden = [keras.layers.Dropout(0.5), keras.layers.BatchNormalization()]
        return keras.Sequential([keras.Input((8,)), *hidden, keras.layers.Dense(2, "softmax")])

    def batches(epoch):
        asked.append(epoch)
        return [(np.random.default_rng(epoch).random((4, 8), "f4"), np.arange(4) % 2)] * 2

    asked = []
    whole = run(Path("whole"))
    with monkeypatch.context() as patch:
        patch.setattr(racing.log, "info", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            run(Path("stopped"))
    asked.clear()
    assert run(Path("stopped")) == whole
    assert 0 not in asked


def raced(baseline, gfnn):
    """Each is its epochs' seconds and validation accuracies."""
    return {"data": "", "machine": ""} | {
        role: {"ep_tr_ti": seconds, "ep_tr_ac_vl": accuracy, "ep_tr_ac_tr": [0.9] * 3}
        for role, (seconds, accuracy) in (("baseline", baseline), ("gfnn", gfnn))
    }


def test_the_comparison_of_a_pair():
    found = compare([raced(([7, 7, 7], [0.5, 0.7, 0.8]), ([5, 4, 3], [0.2, 0.4, 0.6]))])
    assert summary.figures({"cifar10-vgg": found}).rows == [
        [
            *("VGG on CIFAR-10", "3", "75.0 (the author's: 75.5)", "80.0 / 60.0", "−20.0"),
            *("14 / 12", "10.0 / 30.0"),
        ]
    ]


def test_an_answer_needs_a_difference_that_stands_out_from_the_repeats():
    races = [
        raced(([7, 7, 7], [0.1, 0.2, 0.6]), ([5, 5, seconds], [0.1, 0.2, accuracy]))
        for seconds, accuracy in ((5.0, 0.61), (5.1, 0.7), (4.9, 0.62))
    ]
    faster, more_accurate, *_ = summary.answers({"MCRG": compare(races)}).rows
    assert (faster[1:], more_accurate[1:]) == (["1", "0", "0"], ["0", "0", "1"])
    assert summary.answers({"MCRG": compare(races[:1])}).rows[0][1:] == ["0", "0", "1"]


def test_imagenet_is_streamed_from_the_users_copy():
    """In its published layout, with random pixels."""
    Path("copy/train").mkdir(parents=True)
    pixels = np.random.default_rng(0).integers(256, size=(32, 64, 64, 3), dtype=np.uint8)
    rows = pixels.transpose(0, 3, 1, 2).reshape(32, -1)
    for number, name in enumerate(
        ("train/train_data_batch_1", "train/train_data_batch_2", "val_data")
    ):
        np.savez(f"copy/{name}.npz", data=rows, labels=np.full(32, number + 1))
    imagenet = images.load("imagenet", None, Path("copy"))
    np.testing.assert_allclose(next(imagenet.validation())[0], pixels / 255, atol=1e-6)
    epoch = imagenet.epoch(0, 0)
    first = int(next(epoch)[1][0])
    np.savez(f"copy/train/train_data_batch_{2 - first}.npz", data=rows, labels=np.full(32, 8))
    assert [set(labels) for _, labels in epoch] == [{7}]


def test_without_stored_subsets_they_are_drawn_from_cifar_and_imagenet_is_left_out(monkeypatch):
    monkeypatch.setenv("RADIOCLF_DATA", "empty")
    part = np.zeros((200, 32, 32, 3), np.uint8), np.arange(200)[:, None] // 20
    monkeypatch.setattr(keras.datasets.cifar10, "load_data", lambda: (part, part))
    subset = images.load("cifar10", (50, 20), None)
    assert np.bincount(subset.shards[0]().labels).tolist() == [5] * 10
    assert Plan.make(Request("cpu", Path())).skipped == ["imagenet-vgg", "imagenet-resnet"]
    with pytest.raises(RadioclfError, match="--imagenet"):
        Plan.make(Request("paper", Path()))
