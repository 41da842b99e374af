"""How ``default`` does on what it has not seen: ``python -m training.validate``."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from export import command
from training.data.fields import cutouts, fields_of, sky_fields
from training.data.sky_tables import is_at_hand, mirabest_labels, table
from training.default.folders import MODELS, WORK
from training.default.folds import fold_models
from training.sky import errors
from training.validation import adapting, blind, changes, extents, folds, galaxies

log = logging.getLogger("training")

_HEADLINES = {
    "Peaks in negated fields that are ok": "blind.negated_peak_is_ok",
    "... called FRI, FRII or Bent, with no artefact flag": "blind.negated_peak_is_a_galaxy",
    "Catalogue rows with p(S) of 0.5 or more that are ok": "blind.likely_sidelobe_is_ok",
    "Lone, unresolved rows that are ok Compact": "blind.lone_point_is_ok_compact",
    "Real galaxies that get artefact or no class": "galaxies.has_artefact_or_no_class",
    "New galaxies on which MiraBest and Ma agree: right": "galaxies.outside_agreed.right",
    "... right when ok": "galaxies.outside_agreed.right_when_ok",
    "... ok": "galaxies.outside_agreed.ok",
    "Right above a threshold that other folds chose": "folds.right_above_it",
    "Lone rows over 2 mJy that survey lists within 5 arcsec": "blind.lone_row_is_listed",
    "Ok in negated fields, for each in the real ones": "blind.negated_ok_for_each_real",
    "68% intervals that hold the true flux": "errors.flux_mjy.all",
    "... size": "errors.las_arcsec.all",
    "... bend": "errors.bend_deg.all",
}
_EXTENTS = {
    "over 60 arcsec and Compact, artefact or missed": "over_60_is_lost",
    "ok, with a size off by over 2x": "ok_is_off_by_2",
    "size within 30%, from 30 to 180 arcsec": "within_30_percent",
    "size within 30%, over 180 arcsec": "over_180_within_30_percent",
}


def validate(
    work: Annotated[Path, typer.Option(help="Where the fold models are put.")] = WORK,
    models: Annotated[Path, typer.Option(help="Where default and ensemble are.")] = MODELS,
    tuning: Annotated[
        bool, typer.Option("--tuning", help="Leave the set-aside and the new fields alone.")
    ] = False,
) -> None:
    """Print every figure as JSON, and the main ones as a table on stderr."""
    logging.getLogger("radioclf").setLevel(logging.ERROR)
    default, members = models / "default", fold_models(models / "ensemble", work)
    fields, by_fold = sky_fields(set_aside=not tuning), [*members, default]
    scores = {
        "folds": folds.scores(members),
        "blind": blind.scores(default, fields),
        "galaxies": galaxies.scores(default, members),
        "changes": changes.scores(members),
        "extents": {"curated": extents.scores(by_fold, fields, table("mirabest_labels.csv"))},
        "errors": errors.coverage(cutouts(fields)),
    }
    if not tuning:
        new = fields_of("first_new"), mirabest_labels(("first_new",))
        scores["extents"]["new"] = extents.scores(by_fold, *new)
    if is_at_hand("tail_labels.csv"):
        scores["adapting"] = adapting.scores(members)
    print(json.dumps(scores, indent=1))
    for line in headlines(scores):
        log.info("%s", line)


def headlines(scores: dict[str, Any]) -> list[str]:
    own, found = scores["folds"]["out_of_fold"], {}
    for words, path in _HEADLINES.items():
        found[words] = scores
        for key in path.split("."):
            found[words] = found[words][key]
    for kind, figures in scores["extents"].items():
        found |= {f"{kind.title()}: {words}": figures[key] for words, key in _EXTENTS.items()}
    mean = {"share": own["mpca"], "interval": own["mpca_interval"], "of": own["sources"]}
    found["Mean per-class accuracy on the Griese folds"] = mean
    found |= {f"... {name}": recall for name, recall in own["recall"].items()}
    return [
        f"{words:60}{one['share']:7.1%} ({one['interval'][0]:.1%} to {one['interval'][1]:.1%}) "
        f"of {one['of']:,}"
        for words, one in found.items()
        if one
    ]


if __name__ == "__main__":
    command.run(validate)
