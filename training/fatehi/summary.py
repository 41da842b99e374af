"""A run in brief: each pair's figures, and the answers that their spread over repeats allows."""

from collections import Counter

import numpy as np
from scipy import stats

from export.checkpoint import Record
from training.fatehi import published
from training.fatehi.images import TINY_IMAGENET
from training.fatehi.networks import TASKS
from training.fatehi.pairs import PAIRS
from training.fatehi.results import ROLES
from training.networks.architectures import ARCHITECTURES
from training.reproduction.summary import Blocks, Table, counted, spread

FIGURES: dict[str, str] = {}

_FAMILIES = {"vgg": "VGG", "resnet": "ResNet"}
# Each question's variable, and the sign of the GFNN's difference in it that means yes.
_QUESTIONS = {
    "Does a GFNN train faster?": ("tot_tr_ti", -1),
    "Is it more accurate after the same epochs?": ("tot_tr_ac_vl", 1),
    "Does it reach a given accuracy sooner?": ("seconds_to_target", -1),
    "Does it overfit more?": ("overfit_gap", 1),
}


def blocks(results: Record) -> Blocks:
    run = (
        f"The results below are from the `{results['profile']}` profile with "
        f"{counted(len(results['seeds']), 'repeat')}, on {results['machine']}."
    )
    return {
        "run": run,
        "pairs": figures(results["pairs"]),
        "pair answers": answers(results["pairs"]),
        "radio": figures(results["radio"]),
        "radio answers": answers(results["radio"]),
    }


def figures(pairs: Record) -> Table:
    """Faster is the dissertation's measure: the baseline's time over the GFNN's, less one."""
    header = [
        *("Pair", "Epochs", "GFNN faster by, %", "Validation accuracy, %", "Gain in points"),
        *("Seconds to the best that both reach", "Training less validation accuracy, points"),
    ]
    return Table(header, [_row(name, pair) for name, pair in pairs.items()])


def answers(pairs: Record) -> Table:
    rows = []
    for question, (name, sign) in _QUESTIONS.items():
        signs = Counter(sign * _clear_sign(_differences(pair, name)) for pair in pairs.values())
        rows.append([question, *(str(signs[answer]) for answer in (1, -1, 0))])
    return Table(["Pairs in which the answer is", "Yes", "No", "Unsettled"], rows)


def title(name: str, pair: Record) -> str:
    if name in PAIRS:
        task, family = PAIRS[name]
        images = TINY_IMAGENET if TINY_IMAGENET in pair["data"] else TASKS[task].title
        return f"{_FAMILIES[family]} on {images}"
    return ARCHITECTURES[name].name if name in ARCHITECTURES else f"radioclf's {name}"


def _row(name: str, pair: Record) -> list[str]:
    def both(variable: str, scale: float = 100, form: str = ".1f") -> str:
        return " / ".join(spread(pair[role]["each"][variable], scale, form) for role in ROLES)

    baseline, gfnn = (np.array(pair[role]["each"]["tot_tr_ti"]) for role in ROLES)
    faster = spread(baseline / gfnn - 1)
    if theirs := published.TABLES.get(name):
        whose = "the author's"
        if TINY_IMAGENET in pair["data"]:
            whose += ", on ImageNet 64x64"
        their_baseline, their_gfnn = theirs
        faster += f" ({whose}: {spread([their_baseline.tot_tr_ti / their_gfnn.tot_tr_ti - 1])})"
    return [
        *(title(name, pair), str(len(pair["gfnn"]["ep_tr_ti"])), faster, both("tot_tr_ac_vl")),
        spread(_differences(pair, "tot_tr_ac_vl"), form="+.1f"),
        *(both("seconds_to_target", 1, ",.0f"), both("overfit_gap")),
    ]


def _differences(pair: Record, name: str) -> list[float]:
    return np.subtract(pair["gfnn"]["each"][name], pair["baseline"]["each"][name]).tolist()


def _clear_sign(differences: list[float]) -> int:
    """The sign of their mean, or 0 if its 95% interval by Student's t takes in zero."""
    if len(differences) < 2:
        return 0
    margin = stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)
    return int(np.sign(mean)) if abs(mean := np.mean(differences)) > margin else 0
