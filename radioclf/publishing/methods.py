"""A paragraph for a paper, which says how a final catalogue was made, and its references."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import numpy as np

from radioclf import __version__
from radioclf.counterparts.hosts import LIKELY
from radioclf.results.derive import MODEL, UNSURE_MODEL
from radioclf.results.physical import GIVEN, SPECTRAL_INDEX, cosmology_of
from radioclf.results.shapes import UNCLASSIFIED
from radioclf.results.table import ResultTable
from radioclf.results.threshold import thresholds_of
from radioclf.schema import IMAGE
from radioclf.sky.survey import credited
from radioclf.sources.flags import FAINT_SIGMA
from radioclf.status import Flag

_REFERENCES = Path(__file__).with_name("references.bib")
_HOST_SURVEYS = {
    "allwise": "AllWISE (Cutri et al. 2013)",
    "sdss": "SDSS DR16 (Ahumada et al. 2020)",
}
_COSMOLOGIES = {
    "WMAP1": "Spergel et al. 2003",
    "WMAP3": "Spergel et al. 2007",
    "WMAP5": "Komatsu et al. 2009",
    "WMAP7": "Komatsu et al. 2011",
    "WMAP9": "Hinshaw et al. 2013",
    "Planck13": "Planck Collaboration 2014",
    "Planck15": "Planck Collaboration 2016",
    "Planck18": "Planck Collaboration 2020",
}


def methods(final: ResultTable, artefacts: int, selection: str = "") -> str:
    """It comes from the catalogue's rows, but for what it says of those that were left out."""
    return " ".join(
        [
            *_classification(final),
            *_counts(final, artefacts, selection),
            *_review(final),
            *_counterparts(final),
            *_fluxes(final),
            *_powers(final),
        ]
    )


def bibtex(paragraph: str) -> str:
    """Give the entries that a paragraph cites. Each follows a comment with its citation."""
    entries = _REFERENCES.read_text("utf-8").strip().split("\n\n")
    cited = (one for one in entries if one.splitlines()[0].removeprefix("% ") in paragraph)
    return "\n\n".join(cited) + "\n"


def _classification(final: ResultTable) -> Iterator[str]:
    surveys = credited(final.text("survey"), final.text("image_source"))
    versions = sorted(set(final.result_text("radioclf_version")) - {""})
    thresholds = thresholds_of(final)
    levels = [f"{level:g}" for level in thresholds.recorded or [thresholds.used]]
    unmeasured = np.count_nonzero(final.flagged(Flag.LABELS_ONLY))
    done = "classified" if unmeasured == len(final) else "found, measured and classified"
    yield (
        f"We {done} sources in "
        f"{_listed(surveys) or 'radio'} images with radioclf "
        f"{_listed(versions) or '(release not recorded)'} "
        f"(model {_listed(final.models) or 'not recorded'}, "
        f"confidence threshold {' or '.join(levels)})."
    )
    if unmeasured:
        yield (
            f"For {_sources(unmeasured)}, only the pixels at a given position were classified: "
            "nothing was measured, and positions on one galaxy were not joined."
        )
    if versions != [__version__]:
        yield f"The catalogue was made from those results with radioclf {__version__}."
    card = final.card
    if card is None:
        yield "The model's training set and accuracy are not recorded here."
    else:
        adapted = ", and adapted to our own labels" if card.head else ""
        has_more = "Samudre" in card.training.get("data", "")
        more = " and on galaxies from Samudre et al. 2020" if has_more else ""
        yield (
            f"The network was trained on the set of Griese, Kummer & Rustige 2022{more}{adapted}."
        )
    if card and not card.head and (test := card.scores.get("test")):
        low, high = test["accuracy_interval"]
        yield (
            f"It is right for {test['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}) of "
            f"Griese et al.'s {test['sources']:,} curated test galaxies."
        )


def _counts(final: ResultTable, artefacts: int, selection: str) -> Iterator[str]:
    if selection:
        yield selection
    labels = Counter(final.text("final_label"))
    order = sorted(labels, key=lambda label: (-labels[label], _place(label, final), label))
    counts = _listed([f"{labels[label]:,} {label}" for label in order])
    yield f"The catalogue has {_sources(len(final))}: {counts}."
    if labels[UNCLASSIFIED] and UNCLASSIFIED not in final.classes:
        yield (
            f"An {UNCLASSIFIED} source is not plainly compact, and is too faint (a peak under "
            f"{FAINT_SIGMA:g} sigma), small or smooth to show a shape."
        )
    if artefacts:
        what = "an artefact" if artefacts == 1 else "artefacts"
        yield f"We left out {_sources(artefacts)} as {what}."
    if known := np.count_nonzero(final.in_training):
        yield (
            f"The model was trained on {known:,} of the {_sources(len(final))}, whose classes "
            "are therefore not independent of the published ones."
        )


def _review(final: ResultTable) -> Iterator[str]:
    by = Counter(final.text("decided_by"))
    unreviewed = by[MODEL] + by[UNSURE_MODEL]
    if reviewed := len(final) - unreviewed:
        differs = np.array(final.text("final_label")) != np.array(final.classes)[final.labels]
        differs &= ~np.isin(final.text("decided_by"), [MODEL, UNSURE_MODEL])
        yield (
            f"Reviewers gave the class of {_sources(reviewed)}, which differs from the model's "
            f"for {differs.sum():,}."
        )
    if edited := np.count_nonzero(final.is_edited):
        records = [record for row, record in final.records.items() if final.is_edited[row]]
        merged = sum(len(record.joined) for record in records)
        split = sum(record.was is None for record in records)
        counts = f" ({merged:,} merged into another, {split:,} split off)" if merged + split else ""
        yield (
            f"Reviewers changed the components of {_sources(edited)}{counts}, which were measured "
            "and classified again."
        )
    if disputed := np.count_nonzero(final.text("disagreement")):
        yield f"They disagreed on {_sources(disputed)}, where the latest class stands."
    if unreviewed:
        yield (
            f"The model gave the class of {_sources(unreviewed)}: {by[MODEL]:,} passed the "
            f"threshold with no flag that calls for review, and {by[UNSURE_MODEL]:,} are marked "
            "as uncertain."
        )


def _counterparts(final: ResultTable) -> Iterator[str]:
    for names in final.layout.hosts:
        catalogue = _catalogue(max(final.text(names["host_catalogue"])))
        likely = final.text(names["host_status"]).count("likely")
        yield (
            f"We sought hosts in {catalogue} by the likelihood ratio (Sutherland & Saunders 1992), "
            f"and found one with a probability over {LIKELY} for {_sources(likely)}."
        )
    for names in final.layout.comparisons:
        fluxes, indices = (
            np.count_nonzero(np.isfinite(final.numbers(names.get(column, ""))))
            for column in ("compared_flux_mjy", "spectral_index")
        )
        if fluxes:
            images = final.text(names.get("compared_image", ""))
            surveys = credited(final.text(names["compared_survey"]), images)
            other = _listed(surveys) or "a second survey"
            if indices:
                yield (
                    f"We measured the spectral index of {_sources(indices)} against {other}, "
                    "through one mask at the common resolution."
                )
            else:
                yield f"We measured the flux of {_sources(fluxes)} in {other}."


def _fluxes(final: ResultTable) -> Iterator[str]:
    origins = Counter(final.result_text("total_flux_from"))
    given = set(final.result_text("flux_given_from"))
    for origin in sorted(origins.keys() - {"", IMAGE}):
        name = f"the input's column {origin}" if origin in given else _without_folder(origin)
        yield f"The total flux of {_sources(origins[origin])} is from {name}."
    fluxes, sizes = (final.result_truths(f"{what}_is_limit").sum() for what in ("flux", "size"))
    if fluxes or sizes:
        yield (
            "Where emission is probably resolved out or lost in the noise, we give lower limits: "
            f"for the flux of {_sources(fluxes)}, and the size of {sizes:,}."
        )


def _powers(final: ResultTable) -> Iterator[str]:
    origins = Counter(filter(None, final.result_text("z_from")))
    if not origins:
        return
    counts = [
        f"{'the input list' if origin == GIVEN else f'hosts in {_catalogue(origin)}'} "
        f"for {_sources(count)}"
        for origin, count in sorted(origins.items())
    ]
    yield f"Redshifts are from {_listed(counts)}."
    name = cosmology_of(final.table)
    paper = f" ({_COSMOLOGIES[name]})" if name in _COSMOLOGIES else ""
    yield (
        f"Sizes and powers assume astropy's {name} cosmology{paper} and, where none was "
        f"measured, a spectral index of {SPECTRAL_INDEX}."
    )


def _catalogue(name: str) -> str:
    return _HOST_SURVEYS.get(name) or _without_folder(name)


def _without_folder(path: str) -> str:
    return PureWindowsPath(path).name


def _place(label: str, final: ResultTable) -> int:
    return final.classes.index(label) if label in final.classes else len(final.classes)


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _sources(count: int | np.integer) -> str:
    return "1 source" if count == 1 else f"{count:,} sources"
