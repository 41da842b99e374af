"""How a GPU is fed, with the CPU standing in for it in this process alone."""

import numpy as np
import pytest

from radioclf import Classifier, RadioclfError, benchmark
from radioclf.model import runtime
from radioclf.model.model import Model
from tests.helpers import field, saved


@pytest.fixture
def gpu(monkeypatch):
    """The devices on which a model was loaded, and the size of each batch that one ran."""
    seen = {"devices": [], "batches": []}
    open_session = runtime.open_session

    def on_cpu(weights, gpu, threads, device=0):
        session = open_session(weights, False, threads)
        if gpu:
            seen["devices"].append(device)
            run = session.run
            session.run = lambda names, inputs: counted(inputs) or run(names, inputs)
        return session

    def counted(inputs):
        seen["batches"] += map(len, inputs.values())

    monkeypatch.setattr(runtime, "open_session", on_cpu)
    return seen


@pytest.mark.parametrize(
    ("count", "most", "batches"),
    [(1, 512, [16]), (127, 512, [128]), (700, 512, [512, 256]), (25, 10, [10, 10, 10])],
)
def test_batches_have_few_shapes_and_give_the_same_answers(gpu, count, most, batches):
    inputs = np.random.default_rng(0).random((count, *Model().card.input_shape), np.float32)
    found = Model(gpu=True, gpu_batch=most).cnn.once(inputs)["probabilities"]
    np.testing.assert_allclose(found, Model().cnn.once(inputs)["probabilities"], atol=1e-6)
    assert gpu["batches"] == batches


@pytest.mark.parametrize("labels_only", [False, True])
def test_one_process_holds_the_model_for_all_the_workers(gpu, labels_only):
    files = [saved(field(label, side=100), f"{label}.fits") for label in ("FRII", "Bent")] * 400
    options = {"labels_only": labels_only, "workers": 2}
    on_gpu = Classifier(gpu=True, device=1, batch_size=128, **options).classify_images(files)
    assert gpu["devices"] == [1]
    assert len(files) <= sum(gpu["batches"]) < 1.2 * len(files)
    assert max(gpu["batches"]) == 128
    alone = Classifier(labels_only=labels_only).classify_images(files[:2])
    assert list(on_gpu["label"]) == list(alone["label"]) * 400
    np.testing.assert_allclose(on_gpu["confidence"], list(alone["confidence"]) * 400, atol=1.1e-4)


def test_a_network_that_fails_ends_the_run_and_leaves_no_worker_waiting(gpu, monkeypatch):
    classifier = Classifier(gpu=True, workers=2)
    monkeypatch.setattr(classifier.model.cnn, "once", lambda _: 1 / 0)
    with pytest.raises(RadioclfError, match="the network failed"):
        classifier.classify_images([saved(field(side=100))] * 800)


def test_a_device_needs_a_gpu(cli):
    assert "give it with --gpu" in cli("classify", saved(field()), "--device", 1).err


def test_the_benchmark_gives_both_devices_and_says_which_to_use(gpu, cli, monkeypatch):
    def seconds(classifier, _scratch, _files, *options):
        return 1 if classifier.model.gpu == ("--labels-only" in options) else 2

    monkeypatch.setattr(benchmark, "_command_seconds", seconds)
    shown = cli("benchmark", "--gpu", "--count", 4, "--runs", 2, "--images", saved(field())).out
    words = " ".join(shown.split())
    assert "Labels only, the whole command 4 2 images/s" in words
    assert "For the whole job, leave out --gpu" in words
    assert "For labels only, use --gpu: it runs at 2.00 times" in words
    assert "Quoted" in words
