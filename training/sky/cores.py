"""Fit the rule that places a source's host: ``python -m training.sky.cores``.

The hosts are the SDSS galaxies of Best & Heckman (2012), as Ma et al. (2019) list them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from catalogs import ma
from export import command
from radioclf.images.cutout import Cutout
from radioclf.sky.matching import SkyIndex
from radioclf.sources import cores
from radioclf.sources.matching import source_at
from radioclf.sources.measurements import segments_of
from radioclf.sources.odds import OddsRule
from training.data.fields import SkyField, cutouts, sky_fields
from training.sky.copies import blank_skies, dimmed
from training.sky.fit import save
from training.sky.odds import Cases, fit_odds

_COPIES = 3


def fit() -> None:
    """Write the rule into the package, from the fields that are not set aside."""
    save(cores.RULE, fit_cores(on_hosts(sky_fields(set_aside=False))))


def on_hosts(fields: list[SkyField]) -> list[Cutout]:
    """Take the widest field of each galaxy that has a host, with that as its position."""
    hosts = [source.position for source in ma.murg() + ma.mlrg()]
    index = SkyIndex(hosts)
    found = {}
    for cutout in cutouts(sorted(fields, key=lambda field: field.side)):
        if (row := index.nearest(cutout.position, 4)[0]) >= 0:
            found[row] = replace(cutout, position=hosts[row], centre=cutout.pixel_of(hosts[row]))
    return list(found.values())


def fit_cores(galaxies: list[Cutout]) -> OddsRule:
    random = np.random.default_rng(0)
    blanks = blank_skies(galaxies)
    copies = [
        dimmed(one, 8 ** -random.random(), blanks[random.integers(len(blanks))])
        for one in galaxies * _COPIES
    ]
    return fit_odds([*_cases(galaxies, 0.3), *_cases(copies, 0.3 / _COPIES)])


def _cases(galaxies: list[Cutout], weight: float) -> Iterator[Cases]:
    for cutout in galaxies:
        source = source_at(cutout)
        if source.size and source.extent_arcsec[0] >= cores.FROM_ARCSEC:
            found = cores.candidates(source, segments_of(source), np.zeros(1, np.intp))
            is_near = abs(found.xy - cutout.centre) * cutout.survey.pixel_arcsec < cores.NEAR_ARCSEC
            for near in (True, False):
                own = {name: values[is_near == near] for name, values in found.features.items()}
                yield Cases(own, near, weight, near)


if __name__ == "__main__":
    command.run(fit)
