"""Score frozen models on the 400 test sources: ``python -m training.score [NAME...]``.

Run it once. A choice made after seeing these scores would make them worthless.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from export import command
from radioclf.model import metrics
from radioclf.model.model import Model
from training.data import griese
from training.default.folders import MODELS, WORK
from training.default.folds import fold_models


def score(
    names: Annotated[list[str] | None, typer.Argument(help="Or default and ensemble.")] = None,
    work: Annotated[Path, typer.Option(help="Where the fold models are put.")] = WORK,
    models: Annotated[Path, typer.Option(help="Where the models are.")] = MODELS,
) -> None:
    """Write the test scores into the cards."""
    galaxies = griese.held_out_galaxies()
    truth = griese.labels(galaxies)
    for name in names or ("default", "ensemble"):
        model = Model(models / name)
        probabilities = griese.predict(model, galaxies)
        test = metrics.summary(truth, probabilities, model.card.classes)
        test["at_threshold"] = metrics.at_threshold(
            truth, probabilities, model.card.threshold, model.card.classes
        )
        scores = model.card.scores | {"test": test}
        if name in ("default", "ensemble"):
            members = map(Model, fold_models(models / "ensemble", work))
            by_fold = [griese.predict(member, galaxies) for member in members]
            scores["fold_models_mean_on_test"] = _mean_scores(truth, by_fold)
        replace(model.card, scores=scores).save(model.folder)
        print(f"{name}: accuracy {test['accuracy']:.2%}, Brier score {test['brier']:.3f}")


def _mean_scores(truth: metrics.Labels, by_fold: list[metrics.Probabilities]) -> dict[str, Any]:
    """The mean of the single models' scores, which is how the published record is given."""
    scores: dict[str, Any] = {"sources": len(truth)}
    stacked = np.stack(by_fold, axis=1)
    for metric in (metrics.mpca, metrics.brier):
        name = metric.__name__
        mean = partial(_mean, metric)
        scores[name] = round(mean(truth, stacked), 4)
        scores[f"{name}_interval"] = metrics.interval(mean, truth, stacked)
        scores[f"{name}_of_each"] = [round(metric(truth, one), 4) for one in by_fold]
    return scores


def _mean(
    metric: Callable[..., float], truth: metrics.Labels, stacked: metrics.Probabilities
) -> float:
    return float(np.mean([metric(truth, one) for one in stacked.swapaxes(0, 1)]))


if __name__ == "__main__":
    command.run(score)
