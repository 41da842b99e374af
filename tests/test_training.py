import json
import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import keras
import numpy as np
import pytest

import catalogs
from catalogs import CLASSES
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
from radioclf.model.preprocessing import own_view, sky_view
from radioclf.sky.matching import SkyIndex
from radioclf.sources import cores
from radioclf.sources.finder import CATALOGUE_FINDER
from radioclf.sources.odds import OddsRule
from tests.helpers import field, read_csv, saved
from tests.networks import InProcess
from training import validate
from training.cutout.batches import FrameBatches
from training.cutout.model import RECIPE, build_cutout
from training.data import fields, griese, samudre, sky_tables
from training.data.specimens import at_centres
from training.default import descent, fit
from training.default.batches import Batches
from training.default.examples import BENT
from training.default.folds import fold_models
from training.default.models import build_models, design_of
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
    sky_steps=3,
    sky_width=2,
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
    def job(folder, recipe=TINY):
        design = design_of(recipe)._replace(targets=lambda data, *_: data.targets)
        return fit.job(design, recipe, small, None, Path(folder))

    monkeypatch.setattr(descent, "STEPS_BETWEEN_SAVES", 3)
    whole, stopped = map(job, ("whole", "stopped"))
    whole.run()
    with monkeypatch.context() as patch:
        patch.setattr(descent.log, "info", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            stopped.run()
    assert not stopped.is_done()
    with pytest.raises(RadioclfError, match=r"other settings \(steps\)"):
        job("stopped", replace(TINY, steps=7)).is_done()

    monkeypatch.setattr(descent.log, "info", logged := Mock())
    stopped.run()
    assert (logged.call_count, stopped.is_done()) == (2, True)
    weights = (Checkpoint(one.folder).network().get_weights() for one in (whole, stopped))
    assert all(map(np.array_equal, *weights))
    assert not list(stopped.folder.rglob("progress*"))


def test_a_set_of_classes_is_satisfied_by_any_of_them():
    fri_or_bent = np.float32([[0, 1, 0, 1, -1, -1, -1, -1]] * 4)
    fri = np.float32([[0, 1, 0, 0, -1, -1, -1, -1]] * 4)
    answers = 4 * np.eye(4, 8, dtype=np.float32)
    of_set, of_label = (np.asarray(descent.loss(TINY, one, answers)) for one in (fri_or_bent, fri))
    assert of_set[[1, 3]] == pytest.approx([of_label[1]] * 2, abs=0.1)
    assert min(*of_set[[0, 2]], of_label[3]) > 3


def test_only_an_uncurated_bent_galaxy_may_also_be_fri(small):
    assert (small.label_sets() == small.targets).all()
    loose = TrainingSet([one._replace(is_curated=False) for one in small.examples], {})
    is_widened = (loose.label_sets() != loose.targets).any(axis=1)
    assert is_widened.tolist() == [one.target.label == BENT for one in loose.examples]
    assert np.unique(loose.label_sets()[is_widened, :4], axis=0).tolist() == [[0, 1, 0, 1]]


def test_samudres_galaxies_are_where_their_index_says_and_far_from_the_test_set(data):
    listed = read_csv(data / "samudre/index.csv")
    galaxies = samudre.galaxies()
    index = SkyIndex([galaxy.position for galaxy in galaxies])
    rows = index.nearest([(float(row["ra"]), float(row["dec"])) for row in listed], 2)
    assert sorted(rows) == list(range(538))
    assert [CLASSES[galaxies[n].label] for n in rows] == [row["label"] for row in listed]
    assert (index.nearest([one.position for one in griese.held_out_galaxies()], 200) < 0).all()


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
    graph.give("views", *sky_view.SHAPE)
    session = runtime.open_session(graph.serialised(), gpu=False, threads=1)
    (made,) = session.run(None, {"pixels": frames_of(real, sky_views.FRAME_PIXELS)})
    drawn = FrameBatches.as_found(found)
    gaps = abs(made - drawn).sum(axis=(1, 2)) / drawn.sum(axis=(1, 2))
    # The frame lies on whole pixels, which can tip the pose of a source that is nearly symmetric.
    assert np.percentile(gaps, 85) < 0.15


def test_a_build_of_cutout_gives_files_that_work_alone(small, monkeypatch):
    monkeypatch.setattr(runner, "training_pool", InProcess)
    ensemble = shipped_models()["ensemble"]
    build_cutout(TINY, small, ensemble, Path("work"), Path("built"), 1)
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
