"""``python -m training.reproduce [becker|fatehi] [--profile smoke|cpu|paper]``"""

import logging
import re
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from export import command
from export.checkpoint import write_json
from export.workers import keep_off_gpu
from radioclf.errors import UsageError
from radioclf.system.machine import usable_cores
from training.jobs.backend import BFLOAT16_HELP, workers_have_gpu
from training.reproduction.page import RESULTS_FILE
from training.reproduction.request import Request

log = logging.getLogger("training")


class Paper(StrEnum):
    BECKER = "becker"
    FATEHI = "fatehi"


class Profile(StrEnum):
    SMOKE = "smoke"
    CPU = "cpu"
    PAPER = "paper"


def reproduce(
    paper: Annotated[Paper | None, Argument(help="By default, both.")] = None,
    profile: Annotated[
        Profile, Option(help="smoke: minutes. cpu: hours on two cores. paper: exact, for a GPU.")
    ] = Profile.SMOKE,
    out: Annotated[Path | None, Option(help="By default, runs/PAPER-PROFILE.")] = None,
    arch: Annotated[list[str] | None, Option(help="Only these, as in MCRG,RGZ.")] = None,
    seeds: Annotated[list[str] | None, Option(help="Only these, as in 8901,1826.")] = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Networks at once: one a core, or 1 for paper.")
    ] = None,
    imagenet: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Your copy of ImageNet 64x64.")
    ] = None,
    allow_cpu: Annotated[
        bool, Option("--allow-cpu", help="Run the paper profile even with no GPU: it takes weeks.")
    ] = False,
    train_only: Annotated[
        bool, Option("--train-only", help="Stop before Becker's timing, the report and the export.")
    ] = False,
    bfloat16: Annotated[bool, Option("--bfloat16", help=BFLOAT16_HELP)] = False,
) -> None:
    """Reproduce a paper. Run the same command again to go on from the last finished epoch."""
    if arch and not paper:
        raise UsageError("--arch needs a paper: name becker or fatehi")
    if not all(seed.isdecimal() and int(seed) < 2**32 for seed in _items(seeds)):
        raise UsageError("--seeds takes whole numbers, as in 8901,1826")
    if profile is Profile.PAPER and not (allow_cpu or workers_have_gpu()):
        raise UsageError(
            "Keras finds no GPU, and without one the paper profile takes weeks. For NVIDIA's "
            'libraries, run: pip install -e ".[train-gpu]". Or give --profile cpu, or --allow-cpu'
        )
    keep_off_gpu()
    found = {}
    for name in [paper] if paper else list(Paper):
        folder = (out if paper else out / name) if out else Path("runs", f"{name}-{profile}")
        request = Request(
            profile.value,
            folder,
            jobs or (1 if profile is Profile.PAPER else usable_cores()),
            _items(arch),
            list(dict.fromkeys(map(int, _items(seeds)))),
            imagenet,
            train_only,
            bfloat16,
        )
        found[name.value] = import_module(f"training.{name}.reproduce").reproduce(request)
    if train_only:
        print("All are trained. For the results, run the same command without --train-only.")
        return
    if out and not paper:
        write_json(out / RESULTS_FILE, found)
    if profile is Profile.SMOKE:
        log.info(
            "That was the smoke profile, whose scores mean nothing. For real ones, add "
            "--profile cpu (hours on two cores) or --profile paper (a GPU and a network)."
        )


def _items(values: list[str] | None) -> list[str]:
    return re.findall(r"[^,\s]+", ",".join(values or []))


if __name__ == "__main__":
    command.run(reproduce)
