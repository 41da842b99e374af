"""The ways in which a run is not the paper's."""

from radioclf.sky.survey import FIRST
from training.becker.batches import ROTATIONS
from training.becker.plan import EXPERIMENTS, Plan
from training.becker.profiles import SEEDS, Timing
from training.becker.protocol import EPOCHS
from training.networks.architectures import ARCHITECTURES
from training.reproduction.summary import counted

_PAPER_SOURCES = (1328, 14093)


def departures(plan: Plan) -> dict[str, str]:
    """A short name for each, and a sentence."""
    profile = plan.profile
    timing = plan.profile.timing
    budgets = [profile.budget(key, name) for key in plan.keys for name in EXPERIMENTS]
    have = (
        f"{len(plan.mlrg):,} of MLRG's {_PAPER_SOURCES[0]:,} sources and {len(plan.murg):,} of "
        f"MURG's {_PAPER_SOURCES[1]:,} ({plan.murg.counts['Compact']:,} of them Compact)"
    )
    possible = (
        (
            plan.stands_in,
            "Griese images for SkyView's",
            f"These are already clipped, and cover {have}. They keep the labels of Ma et al. A "
            "class too small for its quota gives 60% to training and 24% to validation, and is "
            "repeated to weigh as much as the others. Griese test sources are only ever tested on.",
        ),
        (
            not plan.stands_in and (len(plan.mlrg), len(plan.murg)) != _PAPER_SOURCES,
            "missing cutouts",
            f"The servers had images of {have}.",
        ),
        (
            profile.most_sources,
            "a handful of sources",
            f"Each part has at most {profile.most_sources} of a class. The scores mean nothing.",
        ),
        (
            any(budget.side < FIRST.cutout_pixels for budget in budgets),
            "central crops",
            "Some networks see only the centre, as the budgets below say. Their parameters, FLOPs "
            "and memory are still given at 300 x 300.",
        ),
        (
            any(budget.rotations < ROTATIONS or budget.epochs < EPOCHS for budget in budgets),
            "shorter training",
            "Some networks get fewer than 24 rotations an epoch or 16 epochs, as the budgets say.",
        ),
        (
            plan.request.bfloat16,
            "mixed precision",
            "The hidden layers learnt in bfloat16. The weights, the scoring and the timing are in "
            "single precision.",
        ),
        (
            set(plan.seeds) != set(SEEDS),
            counted(len(plan.seeds), "seed"),
            f"The seeds are {', '.join(map(str, plan.seeds))}, and not the paper's three.",
        ),
        (
            len(plan.keys) < len(ARCHITECTURES),
            f"{len(plan.keys)} architectures",
            "Ranks and ensembles are among these alone.",
        ),
        (
            timing != Timing(),
            "shorter timing",
            f"Inference is timed on {timing.runs} runs of {timing.images} images"
            f"{'' if timing.full_size else ' of the crop'}, and scaled to 3,072.",
        ),
        (
            True,
            "layers as in Table A1",
            "Each layer's padding is the one that gives the table's parameter count. The authors' "
            "code pads seven networks otherwise, with 'same' pooling for example. Each ends in a "
            "softmax, where their ATLAS has a sigmoid and their Hosenie has dropout before it.",
        ),
        (
            True,
            "measured normalisation",
            "Batch normalisation's statistics are measured anew before each validation, since its "
            "running average lags by more steps than a short epoch has.",
        ),
        (
            True,
            "top four chosen on validation",
            "SKAAI Net's members are picked by validation MPCA, so that its test score is fair.",
        ),
    )
    return {name: sentence for applies, name, sentence in possible if applies}
