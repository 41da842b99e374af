"""The columns of a table of results. The writers, the readers and the manual follow this list."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

Classes = tuple[str, ...]
"""A model's, in the order of its card."""

FRAME = "ICRS"
IMAGE = "image"
"""In ``total_flux_from``, for a total that is only what the row's own image shows."""


class Column(NamedTuple):
    type: type
    unit: str
    ucd: str
    meaning: str


_LEADING = {
    "ra_deg": Column(float, "deg", "pos.eq.ra", "RA of the row; from survey, of the source"),
    "dec_deg": Column(float, "deg", "pos.eq.dec", "Dec of the row; from survey, of the source"),
    "status": Column(str, "", "meta.code.qual", "Whether the row can be used as it stands"),
    "label": Column(str, "", "src.morph.type", "Class, if the status is ok or uncertain"),
    "confidence": Column(float, "", "stat.probability", "Probability of the label"),
}
_FOLLOWING = {
    "flags": Column(str, "", "meta.code", "Warnings, with spaces between"),
    "message": Column(str, "", "meta.note", "Reasons for the flags and the status"),
    "peak_mjy": Column(float, "mJy/beam", "phot.flux.density;stat.max", "Peak brightness"),
    "rms_mjy": Column(float, "mJy/beam", "instr.skyLevel;stat.stdev", "Local noise"),
    "size_arcsec": Column(float, "arcsec", "phys.angSize", "Greatest width, with the beam"),
    "offset_arcsec": Column(float, "arcsec", "pos.angDistance", "From the row to the source"),
    "model": Column(str, "", "meta.version", "Name and short hash of the model"),
    "image_source": Column(str, "", "meta.id;meta.file", "File or service that gave the pixels"),
    "group_id": Column(int, "", "meta.id.assoc", "Number that the rows on one source share"),
    "source_name": Column(str, "", "meta.id", "J-name of the source's centre"),
    "components": Column(int, "", "meta.number", "Number of separate islands"),
    "flux_mjy": Column(float, "mJy", "phot.flux.density", "Flux density in this image"),
    "flux_err_mjy": Column(float, "mJy", "stat.error;phot.flux.density", "Error of the flux"),
    "las_arcsec": Column(float, "arcsec", "phys.angSize", "Largest angular size; 0 if unresolved"),
    "pa_deg": Column(float, "deg", "pos.posAng", "Angle of the long axis, east of north"),
    "bend_deg": Column(float, "deg", "src.morph.param", "Angle of the arms from a straight line"),
    "axis_ratio": Column(float, "", "phys.size.axisRatio", "Width over length, with the beam"),
    "threshold": Column(float, "", "stat.probability;stat.min", "Least confidence for ok"),
    "source_ra_deg": Column(float, "deg", "pos.eq.ra;pos.centroid", "RA of the source's centre"),
    "source_dec_deg": Column(float, "deg", "pos.eq.dec;pos.centroid", "Dec of the source's centre"),
    "las_limit_arcsec": Column(
        float, "arcsec", "phys.angSize;stat.max", "Upper limit if unresolved"
    ),
    "survey": Column(str, "", "meta.id;meta.dataset", "Survey or telescope of the image"),
    "frequency_mhz": Column(float, "MHz", "em.freq", "Frequency of the image"),
    "las_err_arcsec": Column(
        float, "arcsec", "stat.error;phys.angSize", "Error of the largest size"
    ),
    "length_arcsec": Column(float, "arcsec", "phys.angSize", "Length along the ridge line"),
    "bend_err_deg": Column(float, "deg", "stat.error;src.morph.param", "Error of the bend"),
    "ridge_shape": Column(str, "", "src.morph.type", "Shape of the ridge line: straight, C or S"),
    "fr_ratio": Column(float, "", "src.morph.param", "Fanaroff-Riley ratio"),
    "fr_type": Column(str, "", "src.morph.type", "FRI or FRII, unless plainly Compact"),
    "fr_confidence": Column(float, "", "stat.probability", "Probability of the FR type"),
    "core_ra_deg": Column(float, "deg", "pos.eq.ra", "RA at which the host should lie"),
    "core_dec_deg": Column(float, "deg", "pos.eq.dec", "Dec at which the host should lie"),
    "core_err_arcsec": Column(float, "arcsec", "stat.error;pos", "Radius that holds 68% of hosts"),
    "core_flux_mjy": Column(float, "mJy", "phot.flux.density", "Flux density of the core, if seen"),
    "survey_epoch": Column(str, "", "time.epoch", "Epoch of a survey that has several"),
    "given_beam": Column(str, "", "pos.angResolution", "Widths and angle that --beam gave"),
    "radioclf_version": Column(str, "", "meta.version", "Release that measured the source"),
}
TOTAL = {
    "total_flux_mjy": Column(float, "mJy", "phot.flux.density", "Best value of the whole flux"),
    "total_flux_err_mjy": Column(
        float, "mJy", "stat.error;phot.flux.density", "Error of that flux"
    ),
    "total_flux_from": Column(str, "", "meta.note", "image, a survey, or the input's column"),
    "flux_is_limit": Column(bool, "", "meta.code.error", "Total flux and power are lower limits"),
    "size_is_limit": Column(bool, "", "meta.code.error", "Largest size is a lower limit"),
}
"""The columns that follow from the fluxes, in every table."""
FLUX_GIVEN = {
    "flux_given_mjy": Column(float, "mJy", "phot.flux.density", "Flux that came with the input"),
    "flux_given_from": Column(str, "", "meta.note", "The input's column for that flux"),
}
"""The columns that ``--flux`` adds."""
PHYSICAL = {
    "size_kpc": Column(float, "kpc", "phys.size", "Projected largest size, if resolved"),
    "power_w_hz": Column(float, "W/Hz", "phys.luminosity", "Rest-frame power at 1.4 GHz"),
    "power_err_w_hz": Column(float, "W/Hz", "stat.error;phys.luminosity", "Error of the power"),
    "assumptions": Column(str, "", "meta.note", "Assumed cosmology and spectral index"),
    "size_limit_kpc": Column(float, "kpc", "phys.size;stat.max", "Upper limit if unresolved"),
    "z_used": Column(float, "", "src.redshift", "Redshift behind the size and power"),
    "z_from": Column(str, "", "meta.note", "given, or the catalogue of the host"),
    "index_used": Column(float, "", "spect.index", "Spectral index behind the power"),
    "z_given": Column(float, "", "src.redshift", "Redshift that came with the input"),
    "cosmology_given": Column(str, "", "meta.note", "Cosmology that --cosmology named"),
}
"""The columns that redshifts add."""
RANKS = {
    "similarity": Column(float, "", "stat.correlation", "Cosine to the nearest example"),
    "oddness": Column(float, "", "stat.param", "Mean distance to the five nearest other sources"),
    "ranked_with": Column(str, "", "meta.version", "Model whose embeddings were compared"),
}
"""The columns that ``similar`` adds."""
HOSTS = {
    "host_status": Column(str, "", "meta.code.qual", "likely, doubtful, none or no_coverage"),
    "host_id": Column(str, "", "meta.id.cross", "Name or row number of the likeliest host"),
    "host_ra_deg": Column(float, "deg", "pos.eq.ra", "RA of the host"),
    "host_dec_deg": Column(float, "deg", "pos.eq.dec", "Dec of the host"),
    "host_p": Column(float, "", "stat.probability", "Probability that it is the host"),
    "host2_id": Column(str, "", "meta.id.cross", "Name or row number of the runner-up"),
    "host2_ra_deg": Column(float, "deg", "pos.eq.ra", "RA of the runner-up"),
    "host2_dec_deg": Column(float, "deg", "pos.eq.dec", "Dec of the runner-up"),
    "host2_p": Column(float, "", "stat.probability", "Probability that the runner-up is the host"),
    "host_z_given": Column(float, "", "src.redshift", "Redshift of the host, from --redshift"),
    "host_catalogue": Column(str, "", "meta.id;meta.table", "File or survey that was searched"),
    "host_record": Column(str, "", "meta.note", "Options used and columns added, as JSON"),
}
"""The columns that ``hosts`` adds, before the catalogue's own."""
COMPARED = {
    "compared_survey": Column(str, "", "meta.id;meta.dataset", "The second survey"),
    "compared_mhz": Column(float, "MHz", "em.freq", "Its frequency"),
    "compared_flux_mjy": Column(float, "mJy", "phot.flux.density", "Flux density there, if seen"),
    "compared_err_mjy": Column(float, "mJy", "stat.error;phot.flux.density", "Error of that flux"),
    "compared_limit_mjy": Column(
        float, "mJy", "phot.flux.density;stat.max", "3 sigma upper limit if not seen"
    ),
    "spectral_index": Column(float, "", "spect.index", "Flux goes as frequency to this power"),
    "spectral_index_err": Column(float, "", "stat.error;spect.index", "Its error from noise"),
    "spectral_index_scale_err": Column(
        float, "", "stat.error;spect.index", "Its error from the surveys' flux scales"
    ),
    "spectral_index_limit": Column(float, "", "spect.index", "Index that the upper limit gives"),
    "missing_share": Column(float, "", "arith.ratio", "1 minus flux_mjy over compared_flux_mjy"),
    "missing_share_err": Column(float, "", "stat.error;arith.ratio", "Error of that share"),
    "compared_flags": Column(str, "", "meta.code", "Warnings on the comparison"),
    "compared_message": Column(str, "", "meta.note", "Reasons for those warnings"),
    "compared_epoch": Column(str, "", "time.epoch", "Epoch of a survey that has several"),
    "compared_image": Column(str, "", "meta.id;meta.file", "File or service that gave its pixels"),
    "compared_beam": Column(str, "", "pos.angResolution", "Widths and angle that --beam gave"),
    "compared_offset_arcsec": Column(
        float, "arcsec", "pos.angDistance", "From the source to the centroid of its total flux"
    ),
    "compared_partner": Column(str, "", "meta.id.assoc", "Source that lies in one body with it"),
}
"""The columns that ``compare`` adds, as does NVSS in any run."""
FINAL = {
    "final_label": Column(str, "", "src.morph.type", "Class to publish"),
    "decided_by": Column(str, "", "meta.curation", "Reviewer or model that gave the final label"),
    "disagreement": Column(str, "", "meta.note", "What reviewers said, until they settle it"),
    "edited_by": Column(str, "", "meta.curation", "Reviewers who changed the components"),
    "parts": Column(str, "", "meta.note", "RA and Dec of each component, if changed"),
    "other_names": Column(str, "", "meta.id", "Names of the rows that were merged into it"),
    "frii_chance": Column(float, "", "stat.probability", "The model's chance of type FRII"),
    "decision_record": Column(str, "", "meta.note", "Every label and edit, as JSON"),
    "left_out_record": Column(str, "", "meta.note", "Some of the sources left out, as JSON"),
}
"""The columns that ``export`` adds."""
LEFT_OUT = {
    "left_out_as": Column(str, "", "meta.code", "Why the row is not in the final catalogue"),
    "merged_into": Column(str, "", "meta.id.assoc", "Name of the galaxy that took it in"),
}
"""The columns of the rows that ``export`` lists as left out."""
ADDED = TOTAL | FLUX_GIVEN | PHYSICAL | RANKS | HOSTS | COMPARED | FINAL
COMPONENTS = {
    "segment": Column(int, "", "meta.id.parent", "Row of the source, from 1, and its mask value"),
    "source_name": _FOLLOWING["source_name"],
    "group_id": _FOLLOWING["group_id"],
    "ra_deg": Column(float, "deg", "pos.eq.ra;meta.main", "RA of the component's peak"),
    "dec_deg": Column(float, "deg", "pos.eq.dec;meta.main", "Dec of the component's peak"),
    "peak_mjy": Column(float, "mJy/beam", "phot.flux.density;stat.max", "Brightest pixel"),
    "flux_mjy": Column(float, "mJy", "phot.flux.density", "Flux density within the island"),
    "size_arcsec": _FOLLOWING["size_arcsec"],
    "resolution_arcsec": Column(float, "arcsec", "pos.angResolution", "Beam it was found at"),
    "reliability": Column(float, "", "stat.probability", "Probability that it is real"),
}
"""The columns of ``survey --components``."""
EMBEDDING = "embedding"


@cache
def result_columns(classes: Classes) -> dict[str, Column]:
    """List the columns that every table of a model's results has, in order."""
    probabilities = {
        column: Column(float, "", "stat.probability", f"Probability of {name}")
        for column, name in zip(probability_columns(classes), classes, strict=True)
    }
    return _LEADING | probabilities | _FOLLOWING


@cache
def probability_columns(classes: Classes) -> tuple[str, ...]:
    """Name each class's column, as ``p_fri`` for FRI, in letters that every format can hold."""
    columns: list[str] = []
    for number, name in enumerate(classes, 1):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        column = "p_" + ("_".join(re.findall("[a-z0-9]+", plain))[:40] or str(number))
        while column in columns:
            column += f"_{number}"
        columns.append(column)
    return tuple(columns)
