"""How well the embedding serves `adapt` and `similar`, for sources that its network never saw."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table

from radioclf import Classifier, Position
from radioclf.model import likeness
from radioclf.model.adapting import fit_head
from radioclf.model.head import SHAPE_FEATURES, Features
from radioclf.model.inputs import inputs_for
from radioclf.model.metrics import Labels, proportion
from radioclf.model.model import Model
from radioclf.sky.matching import SkyIndex
from radioclf.target import Target
from training.data import griese
from training.data.fields import all_fields
from training.data.sky_tables import coordinates, table

Scores = dict[str, Any]

LABEL_COUNTS = (20, 40, 80, 160, 320)
NEIGHBOURS = 10

_DRAWS = 10


class Sample(NamedTuple):
    """Each galaxy once. `features` has those of each fold's network, and `folds` says which one
    never saw it."""

    features: list[Features]
    labels: Labels
    folds: Labels
    groups: Labels


def scores(fold_models: list[Path]) -> Scores:
    classifier = Classifier(fold_models[0], images=[field.path for field in all_fields()])
    models = list(map(Model, fold_models))
    mirabest = table("mirabest_labels.csv")
    types = _sample(mirabest[mirabest["fr"] != "Hybrid"], "fr", classifier, models)
    tails = _sample(table("tail_labels.csv"), "label", classifier, models)
    centres = Table(rows=[field.centre for field in all_fields()], names=("ra", "dec"))
    centres["any"] = ""
    return {
        "fri_or_frii": proportion(_right(types)),
        "fri_or_frii_by_labels": {
            count: round(float(np.mean([_right(types, count, seed) for seed in range(_DRAWS)])), 3)
            for count in LABEL_COUNTS
        },
        "wat_or_nat": proportion(_right(tails)),
        **_neighbours(tails, _sample(centres, "any", classifier, models)),
    }


def _sample(rows: Table, column: str, classifier: Classifier, models: list[Model]) -> Sample:
    """Without a galaxy whose labels conflict."""
    said: dict[int, set[str]] = {}
    seen_as = {}
    for place, label in zip(coordinates(rows).tolist(), rows[column], strict=True):
        if (source := classifier.pipeline.lookup.source(Target(Position(*place)))).size:
            said.setdefault(group := source.group_id[0], set()).add(label)
            (shown,) = inputs_for(source, models[0].card)
            arrays = models[0].preprocess([shown])[0]
            centre = source.source_ra_deg[0], source.source_dec_deg[0]
            seen_as[group] = arrays, shown.shape, source.size_arcsec[0], centre
    groups = [group for group, labels in said.items() if len(labels) == 1]
    inputs, shapes, sizes, centres = map(
        np.array, zip(*map(seen_as.__getitem__, groups), strict=True)
    )
    galaxies = griese.training_galaxies()
    reach = 10 + sizes / 2
    seen = SkyIndex([g.position for g in galaxies]).nearest(centres, reach)
    return Sample(
        [np.hstack([model.predict(inputs).embeddings, shapes]) for model in models],
        np.unique([min(said[group]) for group in groups], return_inverse=True)[1],
        np.array([galaxies[g].fold if g >= 0 else n % len(models) for n, g in enumerate(seen)]),
        np.array(groups),
    )


def _right(sample: Sample, most: int | None = None, seed: int = 0) -> list[bool]:
    """Each fold is classified by a head on its own network, from labels in the other folds."""
    random = np.random.default_rng(seed)
    right = []
    for fold, features in enumerate(sample.features):
        held = sample.folds == fold
        by_class = (np.flatnonzero(~held & (sample.labels == label)) for label in (0, 1))
        taught = np.hstack([random.permutation(rows)[: most and most // 2] for rows in by_class])
        head = fit_head(features[taught], sample.labels[taught])
        right += (head.logits(features[held]).argmax(axis=1) == sample.labels[held]).tolist()
    return right


def _neighbours(tails: Sample, others: Sample) -> Scores:
    """The share of tailed galaxies among each one's likest, and among them and the `others`."""
    is_other = ~np.isin(others.groups, tails.groups)
    shares = []
    for fold, (own, rest) in enumerate(zip(tails.features, others.features, strict=True)):
        embeddings = np.vstack([own, rest[is_other]])[:, :-SHAPE_FEATURES].astype(np.float32)
        for row in np.flatnonzero(tails.folds == fold):
            ranked = np.argsort(-likeness.similarity(embeddings, embeddings[[row]]))
            shares.append(np.mean(ranked[ranked != row][:NEIGHBOURS] < len(own)))
    return {
        "tails": len(own),
        "tails_in_the_sample": round(len(own) / len(embeddings), 3),
        "tails_among_a_tails_neighbours": round(float(np.mean(shares)), 3),
    }
