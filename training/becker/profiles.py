"""How much of the paper's protocol each profile runs."""

from dataclasses import dataclass, field

from radioclf.sky.survey import FIRST
from training.becker.protocol import Budget

SEEDS = (8901, 1826, 4915)


@dataclass(frozen=True)
class Timing:
    runs: int = 10
    images: int = 3072
    full_size: bool = True


@dataclass(frozen=True)
class Profile:
    """An architecture with no entry in `budgets` gets `default`.

    `in_full` names those that run the Overfit experiment exactly as the paper does, whatever
    their budget. `most_sources` limits each class of each part of a split.
    """

    seeds: tuple[int, ...] = SEEDS
    fetches: bool = False
    default: Budget = field(default_factory=Budget)
    budgets: dict[str, Budget] = field(default_factory=dict)
    in_full: tuple[str, ...] = ()
    timing: Timing = field(default_factory=Timing)
    most_sources: int | None = None

    def budget(self, key: str, experiment: str) -> Budget:
        if experiment == "overfit" and key in self.in_full:
            return Budget()
        return self.budgets.get(key, self.default)


# AlexNet and Toothless accept nothing smaller than 195 and 99 pixels. Most others accept crops
# that would cut the galaxy itself, so they get 64 (115"), or 96 where that is cheap. On a CPU,
# ConvXpress is faster at 96 than at 64, and VGG at 48 than at 32.
PROFILES = {
    "paper": Profile(fetches=True),
    "cpu": Profile(
        default=Budget(96, 8),
        budgets={
            "ALN": Budget(195, 2),
            "ATL": Budget(96, 12),
            "VGG": Budget(48, 1, epochs=4),
            "CN4": Budget(64, 12),
            "CN8": Budget(64, 4),
            "CXP": Budget(96, 8),
            "1stC": Budget(64, 8),
            "FR-D": Budget(96, 12),
            "H": Budget(96, 10),
            "MCRG": Budget(FIRST.cutout_pixels, 8),
            "RGZ": Budget(FIRST.cutout_pixels, 6),
            "CNs": Budget(64, 12),
            "TLS": Budget(99, 3),
        },
        in_full=("MCRG", "RGZ"),
        timing=Timing(runs=3, images=32),
    ),
    "smoke": Profile(
        seeds=SEEDS[:1],
        default=Budget(96, 1, epochs=1),
        budgets={"ALN": Budget(195, 1, 1), "TLS": Budget(99, 1, 1), "VGG": Budget(48, 1, 1)},
        timing=Timing(runs=2, images=4, full_size=False),
        most_sources=8,
    ),
}
