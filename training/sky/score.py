"""Score source finding on the fields that were set aside: ``python -m training.sky.score``."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import typer
from astropy.table import Table
from numpy.typing import NDArray

from export import command
from radioclf import Flag
from radioclf.model.metrics import proportion
from radioclf.sky.matching import SkyIndex, arcsec_between
from radioclf.sky.survey import FIRST
from training.data.fields import cutouts, sky_fields
from training.data.sky_tables import coordinates, table
from training.sky import planted
from training.sky.results import classified, classifier_on, has, lone_rows, negated_survey

Scores = dict[str, Any]


def score(
    tuning: Annotated[
        bool, typer.Option("--tuning", help="Score the fields that fitted it.")
    ] = False,
) -> None:
    """Print every figure as JSON."""
    fields = sky_fields(set_aside=not tuning)
    classifier = classifier_on(fields)
    centres = SkyIndex([field.centre for field in fields])
    rows = classified(classifier, table("components.csv"))
    galaxies = table("mirabest_labels.csv")
    galaxies = galaxies[centres.nearest(coordinates(galaxies)) >= 0]
    found = classifier.survey().table.filled(0)
    scores = {
        "fields": len(fields),
        **_association(rows, galaxies, classified(classifier, table("rgz_associations.csv"))),
        **_galaxies(classified(classifier, galaxies)),
        **_catalogue_rows(rows, found, centres),
        "survey": _counts(found),
        "survey_of_negated_fields": _counts(negated_survey(fields)),
        **planted.scores(cutouts(fields)),
    }
    print(json.dumps(scores, indent=1))


def large_doubles(rows: Table, galaxies: Table) -> Iterator[NDArray[np.bool_]]:
    """The bright catalogue rows of each MiraBest FRII over 60" that has several."""
    for position, size, kind in zip(
        coordinates(galaxies), galaxies["size_arcsec"], galaxies["fr"], strict=True
    ):
        if kind == "FRII" and size > 60:
            flux = np.where(
                arcsec_between(position, coordinates(rows)) < 0.65 * size, rows["Fint"], 0
            )
            if (bright := flux > max(3, flux.max() / 10)).sum() > 1:
                yield bright


def _association(rows: Table, galaxies: Table, zoo: Table) -> Scores:
    whole = [_is_one_group(rows[own]) for own in large_doubles(rows, galaxies)]
    groups = rows[rows["group_id"] > 0].group_by("group_id").groups
    return {
        "large_frii_in_one_group": proportion(whole),
        "zoo_source_in_one_group": proportion(
            [_is_one_group(s) for s in zoo.group_by("source").groups if len(s) > 1]
        ),
        "group_has_two_labels": proportion(
            [len(set(g["label"])) > 1 for g in groups if len(g) > 1]
        ),
    }


def _is_one_group(rows: Table) -> bool:
    return rows["group_id"].all() and len(set(rows["group_id"])) == 1


def _galaxies(galaxies: Table) -> Scores:
    published = galaxies["input_size_arcsec"]
    large = (galaxies["fr"] == "FRII") & (published >= 30) & (published <= 300)
    ratio = (galaxies["las_arcsec"] / published)[large]
    return {
        "frii_size_within_30_percent": proportion(abs(ratio - 1) <= 0.3),
        "frii_median_size_ratio": round(float(np.median(ratio)), 3),
        "host_has_no_class": proportion((galaxies["label"] == "") | has(galaxies, Flag.ARTEFACT)),
        "host_is_off_centre": proportion(has(galaxies, Flag.OFF_CENTRE)),
        "galaxy_is_doubtful": proportion(has(galaxies, Flag.DOUBTFUL_ASSOCIATION)),
    }


def _catalogue_rows(rows: Table, found: Table, centres: SkyIndex) -> Scores:
    lone = rows[lone_rows(rows, centres)]
    bright = lone[lone["Fint"] > 2]
    match = SkyIndex(np.column_stack([found["ra_deg"], found["dec_deg"]])).nearest(
        coordinates(bright), 5
    )
    ratio = np.asarray(found["flux_mjy"][match] / bright["Fint"])[match >= 0]
    faintest = rows[(rows["Fpeak"] - FIRST.clean_bias_mjy) / rows["Rms"] < 5.5]
    return {
        "lone_row_in_survey": proportion(match >= 0),
        "median_flux_ratio": round(float(np.median(ratio)), 3),
        "faintest_row_found": proportion(faintest["label"] != ""),
    }


def _counts(rows: Table) -> Scores:
    ok = np.sum(rows["status"] == "ok")
    artefacts = has(rows, Flag.ARTEFACT).sum()
    return {"rows": len(rows), "ok": int(ok), "artefact": int(artefacts)}


if __name__ == "__main__":
    command.run(score)
