"""How a row ends, and what to be wary of in it."""

from collections.abc import Collection, Iterable
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    UNCERTAIN = "uncertain"
    NO_SOURCE = "no_source"
    NO_COVERAGE = "no_coverage"
    BAD_INPUT = "bad_input"
    FETCH_FAILED = "fetch_failed"


class Flag(StrEnum):
    LOW_CONFIDENCE = "low_confidence"
    FAINT = "faint"
    CROWDED = "crowded"
    MULTIPLE = "multiple"
    TRUNCATED = "truncated"
    LOWER_LIMIT = "lower_limit"
    OVERSIZED = "oversized"
    PARTLY_BLANK = "partly_blank"
    OFF_CENTRE = "off_centre"
    OTHER_SURVEY = "other_survey"
    NAME_MISMATCH = "name_mismatch"
    SIDELOBE = "sidelobe"
    ARTEFACT = "artefact"
    MARGINAL = "marginal"
    INDISTINCT = "indistinct"
    UNFAMILIAR = "unfamiliar"
    VIEWS_DIFFER = "views_differ"
    DOUBTFUL_ASSOCIATION = "doubtful_association"
    UNCALIBRATED = "uncalibrated"
    IN_TRAINING = "in_training"
    MISSING_FLUX = "missing_flux"
    ONE_BODY = "one_body"
    NO_NVSS = "no_nvss"
    LABELS_ONLY = "labels_only"


NETWORK_FLAGS = (Flag.ARTEFACT, Flag.INDISTINCT, Flag.UNFAMILIAR)
"""The flags that a network may raise itself, in the order of its output ``doubts``."""

Flags = dict[Flag, str]
"""Each with its reason in words."""


def decide(
    probabilities: dict[str, float], flags: Flags, threshold: float, point_like: Collection[str]
) -> tuple[str, str, str]:
    """Write the status, the flags and the message of a classified source."""
    label, runner_up, *_ = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    if probabilities[label] < threshold:
        flags = {Flag.LOW_CONFIDENCE: f"the confidence is below {threshold:g}", **flags}
    # Several parts are what an extended source should have, and a point should not.
    moot = set() if label in point_like else {Flag.MULTIPLE}
    if Flag.ARTEFACT in flags:
        moot |= {Flag.MARGINAL, Flag.INDISTINCT, Flag.UNFAMILIAR, Flag.VIEWS_DIFFER}
    flags = {flag: why for flag, why in flags.items() if flag not in moot}
    if not rules_out_trust(flags, label in point_like):
        return Status.OK.value, " ".join(flags), "; ".join(flags.values())
    last = f"the runner-up is {runner_up} ({probabilities[runner_up]:.2f})"
    return Status.UNCERTAIN.value, " ".join(flags), "; ".join([*flags.values(), last])


def rules_out_trust(flags: Iterable[str], is_point_like: bool) -> bool:
    harmless = {Flag.IN_TRAINING, Flag.NO_NVSS, Flag.LABELS_ONLY}
    # A faint source can be seen to be small, but any structure in it may be noise.
    if is_point_like:
        harmless.add(Flag.FAINT)
    return not harmless.issuperset(flags)
