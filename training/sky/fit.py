"""Fit the rules of source finding: ``python -m training.sky.fit VERSION``."""

import json
import logging
from dataclasses import asdict, replace
from typing import Annotated

import numpy as np
import typer

from export import command
from radioclf.errors import UsageError
from radioclf.images.cutout import Cutout
from radioclf.sources import odds
from radioclf.sources.artefacts import island_features
from radioclf.sources.finder import CATALOGUE_FINDER, Finder
from radioclf.sources.odds import OddsRule
from radioclf.system.files import replacing
from training.data.fields import cutouts, sky_fields
from training.sky.catalogue_sky import catalogue_fields
from training.sky.copies import Field, dimmed_fields, halos, with_sizes
from training.sky.diffuse import diffuse_cases
from training.sky.odds import Cases, fit_odds
from training.sky.pairs import all_cases
from training.sky.scenes import Scene, islands_in

log = logging.getLogger("training")

CATALOGUE_FIELDS = 700


def fit(
    version: Annotated[int, typer.Argument(help="For the new rules' names.")],
    artefacts: Annotated[bool, typer.Option("--artefacts", help="Fit that rule too.")] = False,
) -> None:
    """Write a new version of the rules into the package, from the fields not set aside."""
    # The rules in use must outlast a fit that turns out worse.
    if any(odds.FOLDER.glob(f"*-{version}.json")):
        raise UsageError(f"there is a version {version} already: choose a higher one")
    real = cutouts(sky_fields(set_aside=False))
    simulated = list(catalogue_fields(CATALOGUE_FIELDS))
    finder = replace(CATALOGUE_FINDER, diffuse_rule=f"diffuse-{version}")
    if artefacts:
        log.info("Fitting the rule for artefacts to %d fields", len(real))
        finder = replace(finder, artefact_rule=f"artefacts-{version}")
        save(finder.artefact_rule, fit_artefacts(real, simulated[::4]))
    log.info("Fitting the rule for diffuse islands")
    random = np.random.default_rng(0)
    chosen = with_sizes(real)
    dimmed = list(dimmed_fields(chosen, 3, random))
    planted = list(halos(real, random))
    save(finder.diffuse_rule, fit_diffuse(chosen, dimmed, planted, finder))
    log.info("Fitting the rule of association")
    blind = [Field(cutout, 0) for cutout in simulated]
    save(f"association-{version}", fit_association(chosen, dimmed + planted, blind, finder))


def fit_artefacts(fields: list[Cutout], simulated: list[Cutout]) -> OddsRule:
    """The `simulated` fields show it noise with no stripes, which FIRST has too little of."""
    random = np.random.default_rng(0)
    cases = [
        Cases(island_features(islands_in(field, sign * field.pixels)), is_real=sign > 0)
        for field in fields + simulated
        for sign in (1, -1)
    ]
    # Where the noise alone is raised, an image and its negative are alike.
    for field in fields[::3]:
        distance = np.hypot(*np.indices(field.pixels.shape) - random.uniform(40, 110, (2, 1, 1)))
        gain = 1 + random.uniform(1, 6) * np.exp(-0.5 * (distance / random.uniform(10, 35)) ** 2)
        noise = gain * np.where(field.pixels < 4 * field.rms, -field.pixels, 0)
        features = island_features(islands_in(field, noise.astype(np.float32)))
        cases += [Cases(features, is_real) for is_real in (True, False)]
    return fit_odds(cases)


def fit_diffuse(
    chosen: list[Field], dimmed: list[Field], planted: list[Field], finder: Finder
) -> OddsRule:
    weighted = zip((chosen, dimmed, planted), (1, 0.5, 1), strict=True)
    return fit_odds(
        [one for some, weight in weighted for one in diffuse_cases(some, finder, weight)]
    )


def fit_association(
    chosen: list[Field], copies: list[Field], blind: list[Field], finder: Finder
) -> OddsRule:
    """The rule makes the groups that it is next asked about, so it is fitted again to those."""
    kinds = [
        [Scene.of(one, finder, some is not blind) for one in some]
        for some in (chosen, copies, blind)
    ]
    first = fit_odds(all_cases(*kinds))
    return fit_odds(all_cases(*([scene.grouped_by(first) for scene in some] for some in kinds)))


def save(name: str, rule: OddsRule) -> None:
    stored = {
        key: (values if key == "names" else values.round(5)).tolist()
        for key, values in asdict(rule).items()
    }
    with replacing(odds.FOLDER / f"{name}.json") as temporary:
        temporary.write_text(json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    command.run(fit)
