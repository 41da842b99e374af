import time
from pathlib import Path

import keras
import numpy as np
import pytest

from radioclf import RadioclfError
from training.fatehi import images, networks, published
from training.fatehi.pairs import PAIRS
from training.fatehi.plan import Plan
from training.fatehi.race import Contender, race
from training.fatehi.results import compare
from training.request import Request


@pytest.mark.parametrize("pair", PAIRS)
def test_a_pair_has_table_3_3s_parameters_and_differs_in_its_first_layer(pair):
    task, family = PAIRS[pair]
    baseline, gfnn = (
        networks.build(networks.TASKS[task], family, fixed) for fixed in (False, True)
    )
    counts = [sum(np.prod(w.shape) for w in one.trainable_weights) for one in (baseline, gfnn)]
    assert counts == pytest.approx([row.learnable for row in published.TABLES[pair]], rel=0.005)
    assert counts[0] - counts[1] == 1344
    ours, theirs = ([(type(x), x.output.shape) for x in one.layers[2:]] for one in (baseline, gfnn))
    assert ours == theirs
    assert sum(kind is keras.layers.Add for kind, _ in ours) == (6 if family == "resnet" else 0)


def test_a_race_alternates_and_counts_compilation_apart():
    turns = []

    class Slowed(Contender):
        def step(self, batch):
            turns.append(self.network.name)
            return super().step(batch)

    def contender(name, delay):
        network = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, "softmax")], name=name)
        one, train = Slowed(network, keras.optimizers.SGD()), network.train_on_batch
        delays = iter([1, *[delay] * 5])
        network.train_on_batch = lambda *batch: time.sleep(next(delays)) or train(*batch)
        return one

    batches = [(np.eye(2, dtype="f4"), np.arange(2))] * 3
    pair = {"baseline": contender("b", 0.3), "gfnn": contender("g", 0.1)}
    found = compare([race("", pair, 2, lambda: batches, lambda: batches) | {"data": ""}])
    assert "".join(turns) == "gbbg" * 3
    assert found["gfnn"]["compile_seconds"] > 1 > found["gfnn"]["tot_tr_ti"] > 0.5
    assert found["faster"] > 0.75


def test_the_comparison_of_a_pair():
    def run(seconds, accuracy):
        zeros = dict.fromkeys(("ep_tr_ls_ti", "ep_tr_ls_vl"), (0, 0, 0))
        scores = {"ep_tr_ti": seconds, "ep_tr_ac_vl": accuracy, "ep_tr_ac_tr": [0.9] * 3}
        return zeros | scores | {"learnable": 1, "compile_seconds": 9}

    one = {"baseline": run([7, 7, 7], [0.5, 0.7, 0.8]), "gfnn": run([5, 4, 3], [0.2, 0.4, 0.6])}
    found = compare([one | {"data": ""}])
    assert (found["faster"], found["target"]) == (0.75, 0.6)
    assert found["faster_range"] == pytest.approx([0.4, 4 / 3])
    assert [found[role]["seconds_to_target"] for role in one] == [14, 12]
    assert found["gfnn"]["overfit_gap"] == pytest.approx(0.3)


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
    epoch = imagenet.epoch(np.random.default_rng(0))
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
