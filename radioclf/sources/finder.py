"""The settings of source finding."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Finder:
    """What decides which islands are real, and which of them make one source.

    Attributes
    ----------
    name
        What the card of a model that is trained on its sources records.
    artefact_rule, diffuse_rule, association_rule
        The names of files in ``rules/``.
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

    name: str
    artefact_rule: str
    diffuse_rule: str
    association_rule: str
    min_reliability: float
    min_association: float
    minor_share: float
    major_share: float
    reach_arcsec: float
    deblends_from: float


CATALOGUE_FINDER = Finder(
    name="islands-2",
    artefact_rule="artefacts-1",
    diffuse_rule="diffuse-2",
    association_rule="association-2",
    min_reliability=0.5,
    min_association=0.5,
    minor_share=0.015,
    major_share=0.03,
    reach_arcsec=600,
    deblends_from=3,
)
"""Its sources are listed, measured and shown to every model.

A change needs a new name, and the shipped models must be trained again.
"""
