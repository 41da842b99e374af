"""The model card: all that there is to know about a model, kept beside it as ``card.json``."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from radioclf.errors import RadioclfError, UsageError
from radioclf.files import replacing
from radioclf.images.kind import FIRST, ImageKind
from radioclf.result import Classes
from radioclf.sky.first import PIXEL_ARCSEC
from radioclf.status import DOUBTS

FORMAT_VERSION = 2
CARD_FILE = "card.json"
WEIGHTS_FILE = "model.onnx"
TRAINED_ON_FILE = "trained_on.csv"
MODEL_FILES = (WEIGHTS_FILE, TRAINED_ON_FILE, CARD_FILE)


@dataclass(frozen=True)
class Card:
    """See ``docs/models.md`` for the meaning of each field."""

    name: str
    description: str
    classes: Classes
    point_like: Classes
    input_shape: list[int]
    preprocessing: str
    calibration: dict[str, Any]
    threshold: float
    threshold_table: list[dict[str, Any]]
    sha256: str
    training: dict[str, Any]
    scores: dict[str, Any]
    reference: list[list[float]] | None = None
    doubts: dict[str, float] = field(default_factory=dict)
    mirror_below: float = 0
    resolved_arcsec: float | None = None
    surveys: list[dict[str, Any]] = field(default_factory=lambda: [FIRST._asdict()])
    head: dict[str, Any] | None = None
    pixel_arcsec: float = PIXEL_ARCSEC
    format_version: int = FORMAT_VERSION

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / CARD_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise RadioclfError(f"{path} is from a newer radioclf: upgrade to use it")
            known = {one.name for one in fields(cls)}
            card = cls(**{key: value for key, value in _completed(stored).items() if key in known})
            card._check()
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise RadioclfError(f"{path} is not a readable model card: {error!r}") from error
        return card

    def save(self, folder: Path) -> None:
        with replacing(folder / CARD_FILE) as temporary:
            temporary.write_text(json.dumps(asdict(self), indent=1) + "\n", "utf-8")

    @cached_property
    def identity(self) -> str:
        """The name and short hash that go into each result row. Adapted models share a network."""
        with_head = hashlib.sha256(f"{self.sha256}{self.head}".encode()).hexdigest()
        return f"{self.name}@{(with_head if self.head else self.sha256)[:8]}"

    @cached_property
    def image_kinds(self) -> list[ImageKind]:
        return [ImageKind(**survey) for survey in self.surveys]

    def threshold_for(self, accuracy: float) -> float:
        """The lowest tabulated threshold at which accepted labels were right so often."""
        if not 0 < accuracy <= 1:
            raise UsageError("the target accuracy must be a fraction, such as 0.95")
        for row in self.threshold_table:
            if row["accuracy"] >= accuracy:
                return row["threshold"]
        best = max((row["accuracy"] for row in self.threshold_table), default=0)
        raise UsageError(f"no threshold makes {self.name} so accurate: the best is {best:.3f}")

    def _check(self) -> None:
        names = {name.casefold() for name in self.classes if name and name == name.strip()}
        if not len(names) == len(self.classes) >= 2:
            raise ValueError("it needs two or more classes, each with a name of its own")
        if len(self.calibration["bias"]) != len(self.classes):
            raise ValueError("its calibration needs one bias for each class")
        if not all(flag in DOUBTS and 0 <= level <= 1 for flag, level in self.doubts.items()):
            raise ValueError(f"its doubts must be probabilities for {', '.join(DOUBTS)}")
        if not self.image_kinds:
            raise ValueError("it must name the survey that it is for")
        if self.head and {len(row) for row in [self.head["bias"], *self.head["weights"]]} != {
            len(self.classes)
        }:
            raise ValueError("its head needs a weight for each class")
        if self.pixel_arcsec != PIXEL_ARCSEC:
            raise ValueError(f"its pixels must be of {PIXEL_ARCSEC} arcseconds")


def _completed(stored: dict[str, Any]) -> dict[str, Any]:
    """With its classes as tuples."""
    classes, point_like = tuple(stored["classes"]), stored.get("point_like", ["Compact"])
    kept = tuple(name for name in classes if name in point_like)
    return stored | {"classes": classes, "point_like": kept}


def shipped_models() -> dict[str, Path]:
    """The folder of each model that comes with radioclf, by name."""
    package = Path(__file__).parents[1]
    # The wheel carries the models inside the package. A clone keeps them beside it.
    root = package / "models" if (package / "models").is_dir() else package.parent / "models"
    return {card.parent.name: card.parent for card in sorted(root.glob(f"*/{CARD_FILE}"))}


def find_model(name_or_path: str | Path) -> Path:
    shipped = shipped_models()
    if isinstance(name_or_path, str) and name_or_path in shipped:
        return shipped[name_or_path]
    path = Path(name_or_path)
    folder = path.parent if path.is_file() else path
    if not (folder / CARD_FILE).is_file():
        raise UsageError(
            f"no model '{name_or_path}': give {', '.join(shipped)} or a folder with a {CARD_FILE}"
        )
    return folder.absolute()
