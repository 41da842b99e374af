"""From a run's checkpoints to every figure that the paper reports."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from catalogs import CLASSES
from export.checkpoint import Checkpoint, Predictions, Record, mean_predictions, read_record
from radioclf.model import metrics
from training.becker.departures import departures
from training.becker.plan import EXPERIMENTS, Plan
from training.becker.protocol import has_converged
from training.becker.ranking import best_on_validation, correlations, rank
from training.networks.architectures import ARCHITECTURES
from training.networks.costs import costs

_THRESHOLDS = np.arange(25, 100, 5) / 100


def collect(plan: Plan) -> Record:
    """What goes into results.json."""
    experiments = {name: _experiment(plan, name) for name in EXPERIMENTS}
    networks = experiments["murg"]["networks"]
    computation = {key: _computation(plan, key) for key in plan.keys}
    table = {key: computation[key] | networks[key]["murg"] for key in plan.keys}
    return {
        "paper": "becker",
        "profile": plan.request.profile,
        "seeds": plan.seeds,
        "machine": read_record(plan.timing_folder(plan.keys[0]))["machine"],
        "departures": departures(plan),
        "stands_in": plan.stands_in,
        "images": {"mlrg": plan.mlrg.counts, "murg": plan.murg.counts},
        "computation": computation,
        "experiments": experiments,
        "ranking": rank(table),
        "correlations": correlations(table),
        "coverage": _coverage([_skaai_net(plan, seed) for seed in plan.seeds]),
        "by_seed": [_one_seed(plan, seed, computation) for seed in plan.seeds],
        "models": _models(plan, computation),
    }


def _top_four(plan: Plan, experiment: str, seed: int) -> list[Checkpoint]:
    """SKAAI Net's members, by this seed's validation: another's would overlap its test set."""
    return best_on_validation(plan.checkpoint(experiment, key, seed) for key in plan.keys)


def _skaai_net(plan: Plan, seed: int) -> Predictions:
    return mean_predictions(_top_four(plan, "murg", seed), "murg")


def _table(plan: Plan, seed: int, part: str, computation: Record) -> Record:
    return {
        key: computation[key] | _scores([plan.checkpoint("murg", key, seed).predictions(part)])
        for key in plan.keys
    }


def _one_seed(plan: Plan, seed: int, computation: Record) -> Record:
    """What the paper concludes from its means, for this seed alone."""
    table = _table(plan, seed, "murg", computation)
    truth, probabilities = _skaai_net(plan, seed)
    right = metrics.is_right(truth, probabilities)
    confidence = probabilities.max(axis=1)
    return {
        "ranking": list(rank(table)),
        "correlations": correlations(table),
        "skn_accuracy": right.mean(),
        "skn_accuracy_on_surer_half": right[confidence >= np.median(confidence)].mean(),
    }


def _models(plan: Plan, computation: Record) -> dict[str, list[str]]:
    """The members of each model to export: the first seed's, chosen on validation scores."""
    seed = plan.seeds[0]
    winners = list(rank(_table(plan, seed, "valid", computation)))[:3]
    return {key.lower(): [key] for key in winners} | {
        "skaai-net": [one.settings["architecture"] for one in _top_four(plan, "murg", seed)],
        "ena": plan.keys,
    }


def _computation(plan: Plan, key: str) -> Record:
    """At the paper's 300 x 300 pixels, whatever crop it was trained on."""
    cost = costs(ARCHITECTURES[key])
    timing = read_record(plan.timing_folder(key))["timing"]
    return asdict(cost) | {"flops": cost.flops, "memory_mb": cost.memory_mb} | timing


def _experiment(plan: Plan, experiment: str) -> Record:
    by_key = {key: [plan.checkpoint(experiment, key, s) for s in plan.seeds] for key in plan.keys}
    networks = {
        key: asdict(plan.budget(key, experiment))
        | {"converged": all(has_converged(one.record["history"]) for one in seeds)}
        | _parts([[one] for one in seeds])
        for key, seeds in by_key.items()
    }
    ensembles = {
        "ENA": [list(members) for members in zip(*by_key.values(), strict=True)],
        "SKN": [_top_four(plan, experiment, seed) for seed in plan.seeds],
    }
    return {
        "sources": plan.split(experiment, plan.seeds[0]).counts,
        "networks": networks,
        "ensembles": {
            name: {"members": [[m.settings["architecture"] for m in one] for one in seeds]}
            | _parts(seeds)
            for name, seeds in ensembles.items()
        },
    }


def _parts(members_by_seed: list[list[Checkpoint]]) -> Record:
    return {
        part: _scores([mean_predictions(members, part) for members in members_by_seed])
        for part in members_by_seed[0][0].parts
    }


def _scores(by_seed: Sequence[Predictions]) -> Record:
    """Means over the seeds. `mpca_error` is the binomial error from the test set's size."""
    each = [metrics.mpca(*predictions) for predictions in by_seed]
    by_class = np.mean([metrics.precision_recall_f1(*one) for one in by_seed], axis=0)
    sizes = np.bincount(by_seed[0][0], minlength=len(CLASSES)).clip(1)
    return {
        "mpca": np.mean(each),
        "mpca_of_each": each,
        "mpca_std": np.std(each, ddof=1) if len(each) > 1 else None,
        "mpca_error": np.sqrt((by_class[1] * (1 - by_class[1]) / sizes).sum()) / len(CLASSES),
        **{
            f"{score}_{name.lower()}": value
            for score, values in zip(("precision", "recall", "f1"), by_class, strict=True)
            for name, value in zip(CLASSES, values, strict=True)
        },
        "confusion": np.mean([metrics.confusion(*one) for one in by_seed], axis=0).tolist(),
    }


def _coverage(by_seed: Sequence[Predictions]) -> list[Record]:
    """Over the seeds' test sets together. A class with nothing left has no F1."""
    truth, probabilities = (np.concatenate(arrays) for arrays in zip(*by_seed, strict=True))
    rows = []
    for threshold in _THRESHOLDS:
        kept = probabilities.max(axis=1) >= threshold
        if not kept.any():
            break
        left = np.bincount(truth[kept], minlength=len(CLASSES))
        f1 = metrics.precision_recall_f1(truth[kept], probabilities[kept])[2]
        rows.append(
            {
                "threshold": threshold,
                "coverage": kept.mean(),
                "mpca": metrics.mpca(truth[kept], probabilities[kept]),
                "class_coverage": (left / np.bincount(truth, minlength=len(left)).clip(1)).tolist(),
                "f1": [score if count else None for score, count in zip(f1, left, strict=True)],
            }
        )
    return rows
