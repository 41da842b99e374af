"""The settings of a training run."""

from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(frozen=True)
class Recipe:
    """The defaults made ``default`` and ``ensemble``, and were chosen on the validation folds."""

    steps: int = 6000
    width: int = 16
    sky_steps: int = 8000
    sky_width: int = 24
    learning_rate: float = 1e-2
    weight_decay: float = 0.1
    dropout: float = 0.2
    label_smoothing: float = 0.05
    flag_weight: float = 0.5

    uncurated_weight: float = 0.7
    """How often a galaxy of Samudre et al. is drawn, beside a curated one."""

    copies: tuple[int, ...] = (8, 30, 20, 44)
    """Of each curated galaxy, by class. The others get half as many."""
    simulations: dict[str, int] = field(
        default_factory=lambda: {
            "small": 1200,
            "smooth": 500,
            "artefact": 400,
            "oddity": 1000,
            "simulated": 2000,
        }
    )
    """For each fold."""
    batch: dict[str, int] = field(
        default_factory=lambda: {
            "Compact": 4,
            "FRI": 14,
            "FRII": 15,
            "Bent": 13,
            "real": 3,
            "small": 4,
            "smooth": 2,
            "artefact": 3,
            "oddity": 3,
            "simulated": 3,
        }
    )

    # Shares of a class's examples. Few Bent galaxies have raw pixels, so no class gets many.
    originals: float = 0.4
    raw: float = 0.25
    shrunk: float = 0.4
    warped: float = 0.7
    any_angle: float = 0.15

    def scaled(self, steps: int) -> Self:
        """Train both networks for longer or shorter, by the steps of the first."""
        return replace(self, steps=steps, sky_steps=self.sky_steps * steps // self.steps)
