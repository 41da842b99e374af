"""The settings of source finding, by name and version."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finder:
    """What decides which islands are real, and which of them make one source.

    Attributes
    ----------
    artefact_rule, association_rule
        The names of files in ``rules/``.
    min_reliability, min_association
        The probabilities above which an island is real, and two components are joined.
    """

    artefact_rule: str
    association_rule: str
    min_reliability: float
    min_association: float


FINDERS = {"islands-1": Finder("artefacts-1", "association-1", 0.5, 0.5)}
"""Those that a model's card may name. Stored models depend on them: never change one."""

CATALOGUE_FINDER = Finder("artefacts-1", "association-1", min_reliability=0.5, min_association=0.5)
"""The one whose sources are listed and measured. It may be tuned freely: no model sees it."""
