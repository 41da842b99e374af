import json
import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import keras
import numpy as np
import pytest

import catalogs
from export.checkpoint import Checkpoint
from export.graphs import sky_views
from export.graphs.frame import framed
from export.onnx import ExportError, check_parity, convert, outputs_of
from radioclf import Classifier, RadioclfError
from radioclf.images.noise import noise_rms
from radioclf.model import runtime
from radioclf.model.card import shipped_models
from radioclf.model.frame import frames_of
from radioclf.model.model import Model
from radioclf.model.preprocessing import own_view
from radioclf.sky.matching import SkyIndex
from radioclf.sources import cores
from radioclf.sources.finder import CATALOGUE_FINDER
from radioclf.sources.odds import OddsRule
from tests.helpers import field, saved
from tests.networks import InProcess
from training import validate
from training.cutout.batches import SkyBatches
from training.cutout.model import RECIPE, build_cutout
from training.data import fields, griese, sky_tables
from training.data.specimens import at_centres
from training.default import fit
from training.default.batches import Batches
from training.default.folds import fold_models
from training.default.models import build_models
from training.default.recipe import Recipe
from training.default.training_set import TrainingSet
from training.jobs import runner
from training.jobs.backend import training_pool
from training.networks.own_view import answering, small_network
from training.sky import copies
from training.sky.catalogue_sky import catalogue_fields
from training.sky.cores import fit_cores, on_hosts
from training.sky.fit import fit_artefacts, fit_association, fit_diffuse

EXAMPLES = np.random.default_rng(0).random((6, *own_view.SHAPE), np.float32)
TINY = Recipe(
    steps=6,
    width=2,
    teacher_steps=3,
    copies=(1, 4, 4, 4),
    simulations=dict.fromkeys(Recipe().simulations, 20),
    batch=dict.fromkeys(RECIPE.batch, 1),
)


@pytest.fixture(scope="module")
def small(data):
    """A tenth of two folds, with a few of the raw fields round them."""
    galaxies = [galaxy for galaxy in griese.training_galaxies()[::10] if galaxy.fold < 2]
    return TrainingSet.of(TINY, galaxies, fields.all_fields())


def test_an_export_that_differs_from_keras_in_any_output_is_refused():
    model = answering(small_network(2, 0.0))
    weights = convert(model, EXAMPLES)
    expected = outputs_of(model, EXAMPLES)
    assert expected.keys() == {"probabilities", "doubts", "frii", "embedding"}
    for name, values in expected.items():
        with pytest.raises(ExportError, match="differ by"):
            check_parity(weights, EXAMPLES, expected | {name: values + 2e-5})


def test_an_export_that_will_not_load_is_refused():
    inputs = keras.Input(own_view.SHAPE)
    with pytest.raises(ExportError, match="cannot run"):
        convert(keras.Model(inputs, keras.ops.gelu(inputs, approximate=False)), EXAMPLES)


def test_no_test_source_is_among_the_training_sources(data):
    train, test = (
        [galaxy.position for galaxy in galaxies]
        for galaxies in (griese.training_galaxies(), griese.held_out_galaxies())
    )
    assert (len(set(train)), len(test)) == (1758, 400)
    assert (SkyIndex(train).nearest(test, 30) < 0).all()


def test_examples_owe_nothing_to_the_held_out_fold_or_the_set_aside_sky(small):
    train = small.without(1)
    assert ({one.fold for one in train.examples}, list(train.positions)) == ({0}, [0])
    real = [one.specimen for one in small.examples if one.kind == "real"]
    assert sum(fields.is_set_aside(*one.position) for one in real) < len(real) / 10
    inputs, targets = next(Batches(Recipe(), train, train.targets).stream((0, 0)))
    assert np.isfinite(inputs).all()
    counts = list(Recipe().batch.values())[:4]
    assert targets[: sum(counts), :4].sum(axis=0).tolist() == counts


def test_brightness_gives_no_class_of_resolved_galaxies_away(small):
    found = [one.specimen for one in small.examples]
    peaks, sizes = np.transpose([(one.peak_sigma, one.size_arcsec) for one in found])
    shares = [
        np.average(peaks[rows] > 130, weights=np.where(sizes[rows] > 11, chances, 0))
        for rows, chances in map(small.chances(TINY).get, ("FRI", "FRII"))
    ]
    assert shares[0] == pytest.approx(shares[1], abs=0.02)


def test_the_noise_of_a_clipped_image_is_told_from_its_specks(data):
    galaxies = griese.training_galaxies()
    index = SkyIndex([galaxy.position for galaxy in galaxies])
    ratios = []
    for sky in fields.fields_of("first_raw")[-60:]:
        raw = sky.read()[0]
        restored = galaxies[index.nearest(sky.centre)[0]].in_sigmas.pixels
        if (peak := np.nanmax(raw) / noise_rms(raw)) < 300:
            ratios.append(restored.max() / peak)
    assert np.percentile(ratios, [15, 85]) == pytest.approx([1, 1], abs=0.35)


def test_every_raw_field_has_an_original_and_mirabests_labels_follow_from_them(data):
    originals = [catalogs.names(f"first_sky/{part}") for part in ("mirabest", "frdeep")]
    assert sum(map(len, originals)) == len(fields.fields_of("first_sky"))
    built = sky_tables.mirabest_labels()
    given = sky_tables.table("mirabest_labels.csv")
    rows = SkyIndex(sky_tables.coordinates(built)).nearest(sky_tables.coordinates(given), 1)
    assert sorted(rows) == list(range(len(built)))
    for column in ("fr", "subclass", "z", "size_arcsec"):
        assert list(built[column][rows]) == list(given[column])


def test_data_that_is_not_the_published_file_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("RADIOCLF_DATA", str(tmp_path))
    (tmp_path / "catalogs").mkdir()
    (tmp_path / "catalogs/unLRG_manifest.csv").write_text("edited")
    with pytest.raises(RadioclfError, match="checksum"):
        catalogs.file("catalogs", "unLRG_manifest.csv")


def test_a_stopped_run_goes_on_from_its_progress(small, monkeypatch):
    monkeypatch.setattr(fit, "STEPS_BETWEEN_SAVES", 3)
    whole, stopped = (fit.job(TINY, small, None, Path(name)) for name in ("whole", "stopped"))
    whole.run()
    with monkeypatch.context() as patch:
        patch.setattr(fit.log, "info", Mock(side_effect=[None, KeyboardInterrupt]))
        with pytest.raises(KeyboardInterrupt):
            stopped.run()
    assert not stopped.is_done()
    with pytest.raises(RadioclfError, match=r"other settings \(steps\)"):
        fit.job(replace(TINY, steps=7), small, None, stopped.folder).is_done()

    monkeypatch.setattr(fit.log, "info", logged := Mock())
    stopped.run()
    assert (logged.call_count, stopped.is_done()) == (1, True)
    weights = (Checkpoint(job.folder).network().get_weights() for job in (whole, stopped))
    assert all(map(np.array_equal, *weights))
    assert not list(stopped.folder.glob("progress*"))


def test_a_build_gives_models_that_the_runtime_loads(small, monkeypatch):
    monkeypatch.setattr(runner, "training_pool", InProcess)
    build_models(TINY, small, Path("work"), Path("built"), jobs=1)
    image = saved(field())
    members = fold_models(Path("built/ensemble"), Path("work"), range(2))
    default, ensemble, *folds = map(Classifier, ["built/default", "built/ensemble", *members])
    results = [classifier.classify_image(image) for classifier in (default, ensemble, *folds)]
    assert all(sum(r.probabilities.values()) == pytest.approx(1, abs=1e-3) for r in results)
    np.testing.assert_allclose(results[1].embedding, np.hstack([r.embedding for r in results[2:]]))
    assert default.model.card.scores["fold_models_out_of_fold"]["sources"] == sum(
        len(small.as_published(fold)) for fold in (0, 1)
    )
    places = [*small.positions[0], *small.positions[1]]
    assert default.model.trained_on.has(places, 0).all()
    assert folds[1].model.trained_on.has(places, 0).tolist() == [
        one in small.positions[0] for one in places
    ]


def test_the_views_that_cutout_learns_from_are_those_of_its_graph(data):
    cutouts = fields.cutouts(fields.fields_of("first_raw")[::10])
    pairs = zip(cutouts, at_centres(cutouts), strict=True)
    real, found = zip(*((cutout, one) for cutout, one in pairs if one), strict=True)
    graph = framed(sky_views.FRAME_PIXELS)
    sky_views.add_views(graph)
    graph.give("views", *sky_views.SHAPE)
    session = runtime.open_session(graph.serialised(), gpu=False, threads=1)
    (made,) = session.run(None, {"pixels": frames_of(real, sky_views.FRAME_PIXELS)})
    drawn = SkyBatches.as_found(found)
    # The long axis may point either way.
    gaps = [abs(one - drawn).sum(axis=(2, 3)) for one in (made, made[..., ::-1, ::-1])]
    assert np.percentile(np.minimum(*gaps) / drawn.sum(axis=(2, 3)), 90) < 0.15


def test_a_build_of_cutout_gives_files_that_work_alone(small, monkeypatch):
    monkeypatch.setattr(runner, "training_pool", InProcess)
    ensemble = shipped_models()["ensemble"]
    build_cutout(replace(TINY, teacher_steps=0), small, ensemble, Path("work"), Path("built"), 1)
    model, blind = map(Model, ("built", "work/models/fold1"))
    assert model.verify() < 1e-4
    assert model.card.training["recipe"]["teacher"] == Model("ensemble").card.identity
    assert model.card.scores["fold_models_out_of_fold"]["sources"] == sum(
        map(len, small.positions.values())
    )
    assert blind.trained_on.has(small.positions[0], 0).all()
    assert not blind.trained_on.has(small.positions[1], 0).any()
    examples = json.loads(Path("built/examples.json").read_text())
    assert examples["outputs"].keys() >= {"probabilities", "review", "has_source"}


def test_without_fold_models_validation_says_that_cutouts_figures_are_recorded(data, caplog):
    caplog.set_level("INFO", "training")
    model = shipped_models()["cutout"]
    scores = validate.cutout_scores(model, Path("none"), fields.sky_fields(set_aside=False)[::30])
    assert "those that its build recorded" in caplog.text
    recorded = Model(model).card.scores["fold_models_out_of_fold"]
    assert scores["out_of_fold"]["mpca"] == recorded["mpca"]
    assert scores["empty_is_ok"]["of"] > 50
    assert scores["empty_is_ok"]["share"] < 0.02


def test_the_rules_of_source_finding_can_be_fitted_again(data):
    real = fields.cutouts(fields.sky_fields(set_aside=False)[::30])
    random = np.random.default_rng(0)
    simulated = list(catalogue_fields(4))
    chosen = copies.with_sizes(real)
    dimmed = list(copies.dimmed_fields(chosen, 1, random))
    halos = list(copies.halos(real, random))
    blind = [copies.Field(cutout, 0) for cutout in simulated]
    finder = CATALOGUE_FINDER
    for name, rule in {
        finder.artefact_rule: fit_artefacts(real, simulated),
        finder.diffuse_rule: fit_diffuse(chosen, dimmed, halos, finder),
        finder.association_rule: fit_association(chosen, dimmed + halos, blind, finder),
        cores.RULE: fit_cores(on_hosts(fields.sky_fields(set_aside=False)[::60])),
    }.items():
        assert list(rule.names) == list(OddsRule.load(name).names)
        assert np.isfinite(rule.slopes).all()


def test_workers_get_their_own_environment():
    before = dict(os.environ)
    with training_pool(1) as pool:
        assert pool.submit(os.getenv, "TF_FORCE_GPU_ALLOW_GROWTH").result() == "true"
    assert dict(os.environ) == before
