"""Where a build keeps its things."""

from pathlib import Path

WORK = Path("runs/build")
CUTOUT_WORK = Path("runs/cutout")
MODELS = Path("models")


def checkpoints(work: Path, fold: int | None) -> Path:
    return work / ("all" if fold is None else f"fold{fold}")


def fold_model(work: Path, fold: int) -> Path:
    return work / "models" / f"fold{fold}"
