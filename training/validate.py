"""How ``default`` and ``cutout`` do on unseen data: ``python -m training.validate``."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

import typer
from astropy.table import vstack

from export import command
from radioclf.model.card import Card
from training.data import griese
from training.data.fields import SkyField, all_fields, cutouts, fields_of, is_set_aside, sky_fields
from training.data.sky_tables import is_at_hand, mirabest_labels, table
from training.default.folders import CUTOUT_WORK, MODELS, WORK, fold_model
from training.default.folds import fold_models
from training.sky import errors
from training.validation import (
    adapting,
    blind,
    brightness,
    changes,
    cutout,
    folds,
    galaxies,
    hosts,
    spectra,
    surveys,
    totals,
)

log = logging.getLogger("training")

_HEADLINES = {
    "Peaks in negated fields that are ok": "blind.negated_peak_is_ok",
    "... called FRI, FRII or Bent, with no artefact flag": "blind.negated_peak_is_a_galaxy",
    "Catalogue rows with p(S) of 0.5 or more that are ok": "blind.likely_sidelobe_is_ok",
    "Lone, unresolved rows that are ok Compact": "blind.lone_point_is_ok_compact",
    "Real galaxies that get artefact or no class": "galaxies.has_artefact_or_no_class",
    "New galaxies on which MiraBest and Ma agree: right": "galaxies.new_agreed.right",
    "... right when ok": "galaxies.new_agreed.right_when_ok",
    "... ok": "galaxies.new_agreed.ok",
    "Ok copies, dimmed to 60, 30 and 15 sigma, in another class": "brightness.ok_is_other_class",
    "... in another of FRI, FRII and Bent": "brightness.ok_is_other_resolved_class",
    "FRIIs still FRII at 15 sigma": "brightness.at_15_sigma.frii_is_frii",
    "Bright ok galaxies still ok at 60 sigma": "brightness.at_60_sigma.ok",
    "FR type right on unseen MiraBest galaxies": "galaxies.fr_type.all.right",
    "... on their FRIIs under 40 sigma": "galaxies.fr_type.all.faint_frii",
    "Blind sources over 7 sigma, artefacts aside, that are not ok": "blind.is_not_ok",
    "Core within 3 arcsec of the host": "hosts.core_within_3_arcsec",
    "Right host among 10,000 simulated objects a square degree": "hosts.right_host",
    "... where host_p is over 0.8": "hosts.right_when_likely",
    "Positions 15 to 60 arcsec from the host that are ok": "hosts.stray_position_is_ok",
    "Two VLASS epochs with the same label": "surveys.vlass_epochs.same_label",
    "... where both are ok": "surveys.vlass_epochs.same_when_ok",
    "Total fluxes with NVSS within 20% of Ma et al.'s": "totals.nvss.within_20_percent",
    "... of sources over 60 arcsec": "totals.nvss.over_60_arcsec",
    "... galaxies over 60 arcsec that are ok Compact": "totals.nvss.large_is_ok_compact",
    "... the same, given Ma et al.'s flux": "totals.given.large_is_ok_compact",
    "FIRST alone, ok and not a limit: under 0.7 of that flux": "totals.first.unmarked_is_low",
    "... ok and a limit: over 0.9 of it": "totals.first.marked_is_whole",
    "Planted bright sources with an index within 0.05": "spectra.all.within_0_05",
    "68% intervals that hold a planted faint source's index": "spectra.all.error_covers",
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
    models: Annotated[Path, typer.Option(help="Where the shipped models are.")] = MODELS,
    cutout_work: Annotated[
        Path, typer.Option(help="Where training.cutout.build left its fold models.")
    ] = CUTOUT_WORK,
    tuning: Annotated[
        bool, typer.Option("--tuning", help="Score the sky that is not set aside.")
    ] = False,
) -> None:
    """Print every figure as JSON, and the main ones as a table on stderr."""
    logging.getLogger("radioclf").setLevel(logging.ERROR)
    default = models / "default"
    members = fold_models(models / "ensemble", work)
    fields = sky_fields(set_aside=not tuning)
    by_fold = [*members, default]
    mirabest = table("mirabest_labels.csv")
    new = mirabest_labels(("first_new",))
    rows = galaxies.classified(by_fold, all_fields(), mirabest)
    new_rows = galaxies.classified(by_fold, fields_of("first_new"), new)
    is_scored = [is_set_aside(row["ra_deg"], row["dec_deg"]) != tuning for row in rows]
    scores = {
        "folds": folds.scores(members),
        "blind": blind.scores(default, fields),
        "galaxies": galaxies.scores(vstack([rows, new_rows], metadata_conflicts="silent")),
        "brightness": brightness.scores(by_fold, fields),
        "unclassified": brightness.unclassified(by_fold, fields),
        "changes": changes.scores(members),
        "extents": {"curated": galaxies.extents(rows[is_scored])},
        "errors": errors.coverage(cutouts(fields)),
        "hosts": hosts.scores(default, fields),
        "surveys": surveys.scores(by_fold, fields),
        "totals": totals.scores(by_fold, fields, mirabest),
        "spectra": spectra.scores(fields),
        "cutout": cutout_scores(models / "cutout", cutout_work, fields),
    }
    if not tuning:
        scores["extents"]["new"] = galaxies.extents(new_rows)
    if is_at_hand("tail_labels.csv"):
        scores["adapting"] = adapting.scores(members)
    print(json.dumps(scores, indent=1))
    for line in headlines(scores):
        log.info("%s", line)


def cutout_scores(model: Path, work: Path, fields: list[SkyField]) -> dict[str, Any]:
    """Its fold models are not shipped. Without them, their figures are the card's record."""
    members = [fold_model(work, fold) for fold in griese.FOLDS]
    if all(member.is_dir() for member in members):
        unseen = cutout.on_unseen_galaxies(members)
    else:
        log.info(
            "%s holds no fold models, so cutout's figures for galaxies are those that its build "
            "recorded. To measure them again, run python -m training.cutout.build",
            work,
        )
        unseen = Card.load(model).training["validation"]
    return unseen | cutout.on_the_sky(model, fields)


def headlines(scores: dict[str, Any]) -> list[str]:
    own = scores["folds"]["out_of_fold"]
    small = scores["cutout"]
    found = {}
    for words, path in _HEADLINES.items():
        found[words] = scores
        for key in path.split("."):
            found[words] = found[words][key]
    for kind, figures in scores["extents"].items():
        found |= {f"{kind.title()}: {words}": figures[key] for words, key in _EXTENTS.items()}
    found["Mean per-class accuracy on the Griese folds"] = _class_mean(own)
    found |= {f"... {name}": recall for name, recall in own["recall"].items()}
    found |= {
        "cutout: mean per-class accuracy on the Griese folds": _class_mean(small["out_of_fold"]),
        "... with the centre 5 arcsec off": _class_mean(small["off_centre"]),
        "cutout: right on raw images": small["raw"]["right"],
        "... with the position 5 arcsec off": small["raw"]["right_off_centre"],
        "default: right on the same raw images": scores["galaxies"]["curated"]["right"],
        "cutout: empty sky that is ok": small["empty_is_ok"],
    }
    return [
        f"{words:62}{one['share']:7.1%} ({one['interval'][0]:.1%} to {one['interval'][1]:.1%}) "
        f"of {one['of']:,}"
        for words, one in found.items()
        if one
    ]


def _class_mean(summary: dict[str, Any]) -> dict[str, Any]:
    return {
        "share": summary["mpca"],
        "interval": summary["mpca_interval"],
        "of": summary["sources"],
    }


if __name__ == "__main__":
    command.run(validate)
