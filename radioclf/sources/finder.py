"""The settings of source finding, by name and version."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Finder:
    """What decides which islands are real, and which of them make one source.

    Attributes
    ----------
    artefact_rule, association_rule, diffuse_rule
        The names of files in ``rules/``. Without the last, no smoothed image is searched.
    min_reliability, min_association
        The probabilities above which an island is real, and two components are joined.
    minor_share, major_share
        A component with under the first share of its source's flux has no part in its shape. One
        with over the second has, however faint it is beside the peak.
    reach_arcsec
        The greatest distance between two components that are joined.
    deblends_from
        Islands are split in an image whose sources are so many times as dense as FIRST's.
    """

    artefact_rule: str
    association_rule: str
    min_reliability: float
    min_association: float
    diffuse_rule: str = ""
    minor_share: float = 0
    major_share: float = 1
    reach_arcsec: float = 420
    deblends_from: float = math.inf


FINDERS = {
    "islands-1": Finder("artefacts-1", "association-1", 0.5, 0.5),
    "islands-2": Finder("artefacts-1", "association-2", 0.5, 0.5, "diffuse-2", 0.015, 0.03, 600, 3),
}
"""Those that a model's card may name. Stored models depend on them: never change one."""

CATALOGUE_FINDER = FINDERS["islands-2"]
"""The one whose sources are listed and measured. To tune it, add another to `FINDERS`."""
