"""The model card: all that there is to know about a model, kept beside it as ``card.json``."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

from radioclf.errors import RadioclfError, UsageError
from radioclf.model.legacy.cards import upgraded
from radioclf.schema import Classes
from radioclf.sky.beam import Beam
from radioclf.sky.survey import FIRST, Survey
from radioclf.sources.finder import CATALOGUE_FINDER
from radioclf.status import NETWORK_FLAGS, Flag
from radioclf.system.files import replacing

FORMAT_VERSION = 3
CARD_FILE = "card.json"
WEIGHTS_FILE = "model.onnx"
TRAINED_ON_FILE = "trained_on.csv"
MODEL_FILES = (WEIGHTS_FILE, TRAINED_ON_FILE, CARD_FILE)
IN_GRAPH = "in-graph-1"
"""The preprocessing of a cutout model, whose file takes the pixels as they are."""

_SURVEY_KEYS = ("survey", "major_arcsec", "minor_arcsec", "mhz")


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
    least_arcsec: dict[str, float] = field(default_factory=dict)
    surveys: list[dict[str, Any]] = field(default_factory=lambda: [stored_survey(FIRST)])
    head: dict[str, Any] | None = None
    pixel_arcsec: float = FIRST.pixel_arcsec
    beam_arcsec: float = FIRST.beam_arcsec
    resampling: str = "round-beam-1"
    finder: str = CATALOGUE_FINDER.name
    centring: str = "centroid-1"
    shape: str = "shape-2"
    version: str = ""
    format_version: int = FORMAT_VERSION

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / CARD_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise RadioclfError(f"{path} is from a newer radioclf: upgrade to use it")
            stored = upgraded(stored)
            classes = tuple(stored["classes"])
            point_like = tuple(name for name in classes if name in stored["point_like"])
            stored |= {"classes": classes, "point_like": point_like}
            card = cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})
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
        version = self.version or self.sha256
        with_head = hashlib.sha256(f"{version}{self.head}".encode()).hexdigest()
        return f"{self.name}@{(with_head if self.head else version)[:8]}"

    @property
    def takes_cutouts(self) -> bool:
        """Whether its file works alone, on the pixels at a position."""
        return self.preprocessing == IN_GRAPH

    @cached_property
    def resolution(self) -> Survey:
        """The beam and the pixels that its input is brought to."""
        return Survey("", Beam(self.beam_arcsec, self.beam_arcsec), self.pixel_arcsec)

    @cached_property
    def taught_on(self) -> list[Survey]:
        return [
            Survey(name, Beam(major, minor), self.pixel_arcsec, mhz, is_beam_known=major > 0)
            for name, major, minor, mhz in map(itemgetter(*_SURVEY_KEYS), self.surveys)
        ]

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
        flags = (*NETWORK_FLAGS, Flag.MARGINAL)
        if not all(flag in flags and 0 <= level <= 1 for flag, level in self.doubts.items()):
            raise ValueError(f"its doubts must be probabilities for {', '.join(flags)}")
        if not self.taught_on:
            raise ValueError("it must name the survey that it is for")
        head_rows = [self.head["bias"], *self.head["weights"]] if self.head else []
        if any(len(row) != len(self.classes) for row in head_rows):
            raise ValueError("its head needs a weight for each class")
        if not 0 < self.pixel_arcsec <= self.beam_arcsec:
            raise ValueError("its pixels must have a size, and be no wider than its beam")


def stored_survey(survey: Survey) -> dict[str, Any]:
    """Write a survey as an entry of a card's ``surveys``."""
    widths = (
        (survey.beam.major_arcsec, survey.beam.minor_arcsec) if survey.is_beam_known else (0, 0)
    )
    return dict(zip(_SURVEY_KEYS, (survey.name, *widths, survey.mhz), strict=True))


def shipped_models(*, earlier: bool = False) -> dict[str, Path]:
    """The folder of each model that comes with radioclf, by name.

    `earlier` adds those that have been replaced, as ``0.4.0/default``, which stored results need.
    """
    package = Path(__file__).parents[1]
    # The wheel carries the models inside the package. A clone keeps them beside it.
    root = package / "models" if (package / "models").is_dir() else package.parent / "models"
    cards = sorted(root.glob(f"**/{CARD_FILE}" if earlier else f"*/{CARD_FILE}"))
    return {card.parent.relative_to(root).as_posix(): card.parent for card in cards}


def find_model(name_or_path: str | Path) -> Path:
    shipped = shipped_models(earlier=True)
    if isinstance(name_or_path, str) and name_or_path in shipped:
        return shipped[name_or_path]
    path = Path(name_or_path)
    folder = path.parent if path.is_file() else path
    if not (folder / CARD_FILE).is_file():
        names = ", ".join(shipped_models())
        raise UsageError(f"no model '{name_or_path}': give {names} or a folder with a {CARD_FILE}")
    return folder.absolute()
