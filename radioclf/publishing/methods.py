"""A paragraph for a paper, which says how a final catalogue was made."""

from collections import Counter

import numpy as np

from radioclf import __version__
from radioclf.results.decisions import MODEL, UNSURE_MODEL
from radioclf.results.distances import COSMOLOGY, SPECTRAL_INDEX
from radioclf.results.rows import ResultTable
from radioclf.results.threshold import thresholds_of
from radioclf.sky.survey import credited


def methods(final: ResultTable, results: ResultTable, changes: Counter[str]) -> str:
    """`changes` counts the ``artefacts``, and the sources that were ``merged`` and ``split``."""
    by, labels = Counter(final.text("decided_by")), Counter(final.text("final_label"))
    unreviewed = by[MODEL] + by[UNSURE_MODEL]
    reviewed = len(final) - unreviewed
    relabelled = np.array(final.text("final_label")) != np.array(final.classes)[final.labels]
    surveys = _listed(credited(final.surveys)) or "radio"
    sentences = [
        f"We found, measured and classified sources in {surveys} images with "
        f"radioclf {results.meta.get('creator', '').removeprefix('radioclf ') or __version__} "
        f"(model {_listed(final.models) or 'not recorded'}, confidence threshold "
        f"{thresholds_of(results).used:g}).",
        "The network was trained on the labelled set of Griese, Kummer & Rustige "
        "(doi:10.5281/zenodo.7120632)"
        + ", and adapted to our own labels" * bool(results.card and results.card.head)
        + ".",
        f"The catalogue has {_sources(len(final))}: "
        f"{_listed([f'{count:,} {label}' for label, count in labels.most_common()])}.",
        f"We left out {_sources(changes['artefacts'])} as artefacts." * bool(changes["artefacts"]),
        f"Reviewers gave the class of {_sources(reviewed)}, which differs from the model's "
        f"for {relabelled.sum():,}." * bool(reviewed),
    ]
    if edited := sum(map(bool, final.text("edited_by"))):
        sentences.append(
            f"Reviewers changed the components of {_sources(edited)} ({changes['merged']:,} merged "
            f"into another, {changes['split']:,} split off), which were measured and "
            "classified again."
        )
    if disputed := sum(map(bool, final.text("disagreement"))):
        sentences.append(
            f"They disagreed on {_sources(disputed)}, where the latest decision stands."
        )
    if unreviewed:
        sentences.append(
            f"The model gave the class of {_sources(unreviewed)}: {by[MODEL]:,} passed the "
            f"threshold with no flag that calls for review, and {by[UNSURE_MODEL]:,} are marked "
            "as uncertain."
        )
    return " ".join(filter(None, [*sentences, *_counterparts(final)]))


def _counterparts(final: ResultTable) -> list[str]:
    sentences = []
    if "host_status" in final.our_columns:
        catalogue, statuses = final.meta.get("hostcat"), Counter(final.text("host_status"))
        sentences.append(
            f"We sought hosts{f' in {catalogue}' * bool(catalogue)} by the likelihood ratio "
            f"(Sutherland & Saunders 1992), and {statuses['likely']:,} have one with a probability "
            "over 0.8."
        )
    if indices := np.isfinite(final.result("spectral_index")).sum():
        other = _listed(credited(final.text("compared_survey"))) or "a second survey"
        sentences.append(
            f"We measured the spectral index of {_sources(indices)} against {other}, through one "
            "mask at the common resolution."
        )
    if np.isfinite(final.result("power_w_hz")).any():
        sentences.append(
            f"Sizes and powers assume astropy's {COSMOLOGY} cosmology and, where none was "
            f"measured, a spectral index of {SPECTRAL_INDEX}."
        )
    return sentences


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _sources(count: int) -> str:
    return f"{count:,} source{'s' * (count != 1)}"
