"""A paragraph for a paper, which says how a final catalogue was made."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np

from radioclf import __version__
from radioclf.counterparts.hosts import LIKELY
from radioclf.results.derive import MODEL, UNSURE_MODEL
from radioclf.results.physical import COSMOLOGY, SPECTRAL_INDEX
from radioclf.results.table import ResultTable
from radioclf.results.threshold import thresholds_of
from radioclf.schema import IMAGE
from radioclf.sky.survey import credited


def methods(final: ResultTable, artefacts: int) -> str:
    """All but the number of `artefacts` that were left out comes from the catalogue's rows."""
    sentences = (*_classification(final, artefacts), *_review(final), *_counterparts(final))
    return " ".join(sentences)


def _classification(final: ResultTable, artefacts: int) -> Iterator[str]:
    surveys = credited(final.text("survey"), final.text("image_source"))
    versions = sorted(set(final.result_text("radioclf_version")) - {""})
    yield (
        "We found, measured and classified sources in "
        f"{_listed(surveys) or 'radio'} images with radioclf "
        f"{_listed(versions) or __version__} (model {_listed(final.models) or 'not recorded'}, "
        f"confidence threshold {thresholds_of(final).used:g})."
    )
    adapted = ", and adapted to our own labels" if final.card and final.card.head else ""
    yield (
        "The network was trained on the labelled set of Griese, Kummer & Rustige "
        f"(doi:10.5281/zenodo.7120632){adapted}."
    )
    labels = Counter(final.text("final_label"))
    order = sorted(labels, key=lambda label: (-labels[label], _place(label, final), label))
    counts = _listed([f"{labels[label]:,} {label}" for label in order])
    yield f"The catalogue has {_sources(len(final))}: {counts}."
    if artefacts:
        yield f"We left out {_sources(artefacts)} as artefacts."


def _review(final: ResultTable) -> Iterator[str]:
    by = Counter(final.text("decided_by"))
    unreviewed = by[MODEL] + by[UNSURE_MODEL]
    if reviewed := len(final) - unreviewed:
        differs = np.array(final.text("final_label")) != np.array(final.classes)[final.labels]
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
        catalogue = PurePath(max(final.text(names["host_catalogue"]))).name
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
    origins = Counter(final.result_text("total_flux_from"))
    for origin in sorted(origins.keys() - {"", IMAGE}):
        yield f"The total flux of {_sources(origins[origin])} is from {origin}."
    if np.isfinite(final.result("power_w_hz")).any():
        yield (
            f"Sizes and powers assume astropy's {COSMOLOGY} cosmology and, where none was "
            f"measured, a spectral index of {SPECTRAL_INDEX}."
        )


def _place(label: str, final: ResultTable) -> int:
    return final.classes.index(label) if label in final.classes else len(final.classes)


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _sources(count: int | np.integer) -> str:
    return "1 source" if count == 1 else f"{count:,} sources"
