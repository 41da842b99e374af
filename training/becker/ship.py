"""Rebuild the paper's winners and its ensemble as shipped: ``python -m training.becker.ship``.

They are trained by the paper's protocol on the labels of Griese et al.: four folds to train, and
one to pick the epoch and the ensemble's members, calibrate and set the threshold. The test set is
not read.
"""

from pathlib import Path
from typing import Annotated

import typer

from export import command
from export.assemble import export_checkpoints
from export.checkpoint import Checkpoint
from export.workers import keep_off_gpu
from radioclf.model import metrics
from radioclf.system.machine import usable_cores
from training.becker import protocol
from training.becker.profiles import SEEDS
from training.becker.protocol import Budget
from training.becker.ranking import best_on_validation
from training.becker.samples import from_griese
from training.becker.splits import Split
from training.data import griese
from training.default.folders import MODELS
from training.jobs.backend import BFLOAT16_HELP
from training.jobs.runner import run_jobs
from training.networks.architectures import ARCHITECTURES

VALIDATION_FOLD = 0
WINNERS = {"convxpress": "CXP", "mcrgnet": "MCRG", "rgz": "RGZ"}
# The candidates for `skaai`, and the central pixels that each sees. With these crops, two CPU
# cores train them all in an afternoon, and any four fit into the wheel.
SIDES = {"CXP": 128, "MCRG": 300, "RGZ": 128, "1stC": 64, "CNs": 64, "H": 96}


def ship(
    work: Annotated[Path, typer.Option(help="Where the checkpoints go.")] = Path("runs/winners"),
    models: Annotated[Path, typer.Option(help="Where the four models go.")] = MODELS,
    jobs: Annotated[int, typer.Option(min=1, help="Networks at once.")] = usable_cores(),
    bfloat16: Annotated[bool, typer.Option("--bfloat16", help=BFLOAT16_HELP)] = False,
) -> None:
    """Train, export and calibrate. Run it again to go on with those that are not done."""
    keep_off_gpu()
    galaxies = griese.training_galaxies()
    train, valid = (
        from_griese([g for g in galaxies if (g.fold == VALIDATION_FOLD) is held_out])
        for held_out in (False, True)
    )
    split = Split(train, valid, {})
    trainings = [
        protocol.job(key, work / key, key, Budget(side, bfloat16=bfloat16), split, SEEDS[0])
        for key, side in SIDES.items()
    ]
    run_jobs(trainings, jobs)
    candidates = {key: Checkpoint(work / key) for key in SIDES}
    scores = {
        key: round(metrics.mpca(*one.predictions("valid")), 4) for key, one in candidates.items()
    }
    chosen = {name: [candidates[key]] for name, key in WINNERS.items()}
    chosen["skaai"] = best_on_validation(candidates.values())
    made_by = "python -m training.becker.ship"
    if bfloat16:
        made_by += " --bfloat16"
    for name, members in chosen.items():
        description = _description([member.settings["architecture"] for member in members])
        choice = {"candidates_validation_mpca": scores} if len(members) > 1 else {}
        export_checkpoints(members, models / name, description, command=made_by, **choice)
        print(f"Wrote {models / name}: {description}")


def _description(keys: list[str]) -> str:
    *others, last = (f"{ARCHITECTURES[key].name} on {SIDES[key]} pixels" for key in keys)
    networks = f"The mean of {', '.join(others)} and {last}" if others else last
    return f"{networks}, trained as in Becker et al. 2021 but on the Griese set."


if __name__ == "__main__":
    command.run(ship)
