"""Which source each island ends in, once reviewers have moved some of them."""

from collections import defaultdict

import numpy as np

from radioclf import identity
from radioclf.results.record import ADD, Edit
from radioclf.sources.association import associate
from radioclf.sources.ragged import Indices
from radioclf.sources.segmentation import Segmentation

APART = -1
"""In the place of a source, for a part that was removed from its own and added to none."""


class Moves:
    """Edits on one image, whose islands have been cut `in_parts`.

    Attributes
    ----------
    parts
        The island that each edit names, in the order in which they were noted.
    """

    def __init__(self, segmentation: Segmentation) -> None:
        self._segmentation = segmentation
        self._edits: dict[int, dict[int, Edit]] = defaultdict(dict)
        self.parts: list[int] = []

    def note(self, edit: Edit, source: int, part: int, is_void: bool) -> None:
        """Take edits in order of time. Of those on one part and source, the latest stands."""
        self.parts.append(part)
        if is_void:
            return
        whole = self._segmentation.whole
        owner = self._segmentation.source_of
        # The page shows a source's own islands in parts, and those of others whole.
        is_with = (whole == whole[part]) & (owner == owner[part])
        for island in [part] if owner[part] == source else np.flatnonzero(is_with).tolist():
            self._edits[island][source] = edit

    @property
    def sources(self) -> Indices:
        """Those that the parts came from."""
        return np.unique(self._segmentation.source_of[self.parts])

    def islands_sent(self, to: int) -> list[int]:
        return [island for island in sorted(self._edits) if self._destination(island) == to]

    def anchor(self, source: int) -> int:
        """Choose the island by which a source lives on: its brightest, of any that stay."""
        _, islands = self._segmentation.islands_of(np.array([source]))
        flux = self._segmentation.components.flux
        return max(islands.tolist(), key=lambda one: (self._destination(one) == source, flux[one]))

    def carried_out(self) -> Segmentation:
        """Link each island to its source's anchor, so that two that take each other merge."""
        segmentation = self._segmentation
        owner = segmentation.source_of
        _, first_islands = np.unique(owner, return_index=True)
        links = first_islands[owner]
        destinations = {island: self._destination(island) for island in self._edits}
        for source in {*self.sources.tolist(), *destinations.values()} - {APART}:
            links[owner == source] = self.anchor(source)
        for island, source in destinations.items():
            links[island] = island if source == APART else self.anchor(source)
        # What is split off may itself be a galaxy of several parts.
        if len(free := np.array(self.islands_sent(APART), np.intp)):
            _, group, _ = associate(segmentation.components[free], segmentation.finder)
            _, first_of_group = np.unique(group, return_index=True)
            links[free] = free[first_of_group[group]]
        return segmentation.regrouped(identity.connected(links))

    def _destination(self, island: int) -> int:
        owner = int(self._segmentation.source_of[island])
        edits = self._edits.get(island, {})
        additions = [(edit.time, source) for source, edit in edits.items() if edit.action == ADD]
        if additions:
            _, source = max(additions)
            return source
        return APART if owner in edits else owner
