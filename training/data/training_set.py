"""What ``default`` learns from: labelled galaxies, and the rest of the sky round some of them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from radioclf.sky.matching import SkyIndex
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from training.data import specimens
from training.data.fields import SkyField, cutouts, sky_fields
from training.data.griese import Galaxy, training_galaxies
from training.data.specimens import Sigmas, Specimen


class Labelled(NamedTuple):
    specimen: Specimen
    label: int
    fold: int | None


class Patch(NamedTuple):
    """What one raw field gives. `fold` is its galaxy's, and only a whole field gives `noise`."""

    points: list[Specimen]
    artefacts: list[Specimen]
    noise: Sigmas | None
    fold: int | None


@dataclass(frozen=True)
class TrainingSet:
    galaxies: list[Labelled]
    patches: list[Patch]

    @classmethod
    def load(cls) -> Self:
        return cls.of(training_galaxies(), sky_fields(set_aside=False))

    @classmethod
    def of(cls, galaxies: list[Galaxy], fields: list[SkyField]) -> Self:
        """A field that is round none of the galaxies is left out, so that it can test a model."""
        index, patches = SkyIndex([galaxy.position for galaxy in galaxies]), []
        for cutout in cutouts([field for field in fields if index.nearest(field.centre)[0] >= 0]):
            field = specimens.searched(cutout)
            is_whole = cutout.pixels.shape == (FIRST.cutout_pixels,) * 2 and not cutout.has_blanks
            patches.append(
                Patch(
                    list(specimens.points(field)),
                    list(specimens.artefacts(field)),
                    specimens.noise_of(field) if is_whole else None,
                    galaxies[index.nearest(cutout.position)[0]].fold,
                )
            )
        labelled = [Labelled(specimens.labelled(one), one.label, one.fold) for one in galaxies]
        return cls(labelled, patches)

    @property
    def folds(self) -> list[int]:
        return sorted({galaxy.fold for galaxy in self.galaxies if galaxy.fold is not None})

    @property
    def positions(self) -> list[Position]:
        """Those of the real sources in it."""
        points = (point for patch in self.patches for point in patch.points)
        return [one.position for one in (*(galaxy.specimen for galaxy in self.galaxies), *points)]

    def hold_out(self, fold: int | None) -> tuple[Self, list[Labelled]]:
        """The set that owes nothing to a fold, not even noise, and that fold's galaxies."""
        rest = type(self)(
            [galaxy for galaxy in self.galaxies if galaxy.fold != fold],
            [patch for patch in self.patches if patch.fold != fold],
        )
        return rest, [galaxy for galaxy in self.galaxies if galaxy.fold == fold]
