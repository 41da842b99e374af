"""A run in brief: each network's scores, and the paper's findings put to each seed in turn."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from export.checkpoint import Record
from training.becker import published
from training.networks.architectures import ARCHITECTURES
from training.reproduction.summary import Blocks, Table, counted, spread

FIGURES = {"figure03.png": "becker.png"}

_COLUMNS = {
    "Overfit: MLRG": ("overfit", "mlrg"),
    "Overfit: MURG": ("overfit", "murg"),
    "… without MLRG's sources": ("overfit", "murg_unshared"),
    "MURG Random Split": ("murg", "murg"),
}
_ENSEMBLES = {"ENA": "ENA: all", "SKN": "SKAAI Net: the top four"}
_CHEAPEST = {"MCRG", "RGZ", "H"}
_WINNERS = {"CXP", "MCRG", "RGZ"}

Finding = tuple[str, str, str]


def blocks(results: Record) -> Blocks:
    run = (
        f"The results below are from the `{results['profile']}` profile with "
        f"{counted(len(results['seeds']), 'seed')}, on {results['machine']}."
    )
    return {"run": run, "networks": _networks(results), "findings": findings(results)}


def findings(results: Record) -> Table:
    parts = (_overfitting, _costs, _correlations, _ranking, _ensembles)
    rows = [finding for part in parts for finding in part(results)]
    return Table(["The paper finds", "Here", "Verdict"], rows)


def _networks(results: Record) -> Table:
    entries = {
        name: experiment["networks"] | experiment["ensembles"]
        for name, experiment in results["experiments"].items()
    }
    quoted = {key: row["mpca"] for key, row in published.TABLES.items()} | published.ENSEMBLE_MPCA

    def row(key: str, name: str, budget: str = "", speed: str = "") -> list[str]:
        scores = (
            spread(entry[part]["mpca_of_each"]) + ("" if entry.get("converged", True) else "\\*")
            for experiment, part in _COLUMNS.values()
            for entry in [entries[experiment][key]]
        )
        theirs = spread([quoted[key]], form=".2f") if key in quoted else ""
        return [name, budget, *scores, theirs, speed]

    def network(key: str) -> list[str]:
        rotations = dict.fromkeys(str(each[key]["rotations"]) for each in entries.values())
        budget = f"{entries['murg'][key]['side']}, {' or '.join(rotations)}"
        speed = f"{results['computation'][key]['images_per_second']:,.0f}"
        return row(key, ARCHITECTURES[key].name, budget, speed)

    order = sorted(results["computation"], key=lambda key: -entries["murg"][key]["murg"]["mpca"])
    return Table(
        ["Network", "Crop, rotations", *_COLUMNS, "… quoted from the paper", "Images a second"],
        [*map(network, order), *(row(key, name) for key, name in _ENSEMBLES.items())],
    )


def _overfitting(results: Record) -> Iterator[Finding]:
    def verdict(holds: NDArray[np.bool_]) -> str:
        if results["stands_in"]:
            return "Not testable without the rest of MURG"
        return _verdict(seed.all() for seed in holds.T)

    on_murg = _mpca(results, "overfit", "murg")
    losses = _mpca(results, "overfit", "mlrg") - on_murg
    yield (
        "A curated test set flatters: every network loses over 20 points from MLRG to MURG",
        f"{np.sum(losses.mean(axis=1) > 0.2)} of {len(losses)} do. They lose {_points(losses)}",
        verdict(losses > 0.2),
    )
    gains = _mpca(results, "murg", "murg") - on_murg
    yield (
        "Training on MURG gains every network over 11 points on training on MLRG",
        f"They gain {_points(gains)}",
        verdict(gains > 0.11),
    )


def _costs(results: Record) -> Iterator[Finding]:
    ranking = results["ranking"]
    cheapest = sorted(ranking, key=lambda key: -ranking[key]["computational_rank"])[:3]
    yield (
        "MCRGNet, Radio Galaxy Zoo and Hosenie are the cheapest",
        _names(cheapest),
        "Seen" if set(cheapest) == _CHEAPEST else "Not seen",
    )


def _correlations(results: Record) -> Iterator[Finding]:
    for name, title in (
        ("log_flops", "FLOPs"),
        ("log_parameters", "parameters"),
        ("receptive_field", "receptive field"),
        ("effective_stride", "stride"),
    ):
        values = [seed["correlations"][name] for seed in results["by_seed"]]
        if None not in values:
            yield (
                f"Accuracy rises with the {title}: r = {published.CORRELATIONS[name]:.2f}",
                f"r = {spread(values, 1, '.2f')}",
                _verdict(value > 0 for value in values),
            )


def _ranking(results: Record) -> Iterator[Finding]:
    yield (
        "ConvXpress, MCRGNet and Radio Galaxy Zoo rank first overall",
        f"By the seeds' means: {_names(list(results['ranking'])[:3])}",
        _verdict(set(seed["ranking"][:3]) == _WINNERS for seed in results["by_seed"]),
    )


def _ensembles(results: Record) -> Iterator[Finding]:
    ensembles = results["experiments"]["murg"]["ensembles"]
    skn, ena = (np.array(ensembles[key]["murg"]["mpca_of_each"]) for key in ("SKN", "ENA"))
    best = _mpca(results, "murg", "murg").max(axis=0)
    for rival, theirs in (("every single network", best), ("ENA", ena)):
        lead = spread((skn - theirs).tolist(), form="+.1f")
        yield f"SKAAI Net beats {rival}", f"Its lead is {lead} points", _verdict(skn > theirs)
    whole, surer = (
        [seed[name] for seed in results["by_seed"]]
        for name in ("skn_accuracy", "skn_accuracy_on_surer_half")
    )
    yield (
        "A confidence threshold trades coverage for accuracy",
        f"SKAAI Net is right on {spread(whole)}% of all, and {spread(surer)}% of its surer half",
        _verdict(np.greater(surer, whole)),
    )


def _mpca(results: Record, experiment: str, part: str) -> NDArray[np.float64]:
    """Of shape (networks, seeds)."""
    networks = results["experiments"][experiment]["networks"].values()
    return np.array([network[part]["mpca_of_each"] for network in networks])


def _verdict(holds_by_seed: Iterable[bool | np.bool_]) -> str:
    holds = list(holds_by_seed)
    if len(holds) == 1:
        return f"Unsettled: {'seen' if holds[0] else 'not seen'} with the one seed"
    if len(set(holds)) == 2:
        return f"Unsettled: seen with {sum(holds)} of {len(holds)} seeds"
    return "Seen with every seed" if holds[0] else "Seen with no seed"


def _points(differences: NDArray[np.float64]) -> str:
    means = differences.mean(axis=1)
    low, high = (spread([value]) for value in (means.min(), means.max()))
    return f"{low} to {high} points, {spread(differences.mean(axis=0).tolist())} on average"


def _names(keys: list[str]) -> str:
    return ", ".join(ARCHITECTURES[key].name for key in keys)
