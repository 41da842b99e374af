"""From targets to labels alone: a cutout model is run on the pixels at each, and nothing else."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from radioclf.errors import BadInput, NoSource, Unclassifiable, UsageError
from radioclf.images.cutout import Cutout
from radioclf.images.local import LocalImages
from radioclf.model.classify import REASONS, add_fr_types, labels_of, survey_flags
from radioclf.model.cnn import Outputs
from radioclf.model.frame import frames_of
from radioclf.model.inputs import at_resolution, has_resolution
from radioclf.pipeline import DOWNLOADS_AHEAD, Pipeline
from radioclf.sky.survey import Survey
from radioclf.source_table import SourceTable, objects
from radioclf.sources.unplaced import problem_of, without_assumptions
from radioclf.status import Flag
from radioclf.system.threads import batched, map_ahead
from radioclf.target import Target

Read = Cutout | Unclassifiable

# A patch of zeros that only reaches into the model's frame must still be seen to be blank.
_MARGIN_PIXELS = 16
_LABELS_ONLY = {Flag.LABELS_ONLY: "nothing was measured"}
_GRAPH_FLAGS = {
    Flag.MARGINAL: REASONS[Flag.MARGINAL],
    Flag.INDISTINCT: REASONS[Flag.INDISTINCT],
    Flag.UNFAMILIAR: REASONS[Flag.UNFAMILIAR],
    Flag.PARTLY_BLANK: "some of the sky within 1' has no data",
}
"""Those that a model's file may give as outputs, with their reasons."""


@dataclass(frozen=True)
class LabelPipeline(Pipeline):
    """No source is found or measured, so the measurements stay empty and ``ok`` is of the label."""

    def __post_init__(self) -> None:
        if not self.model.card.takes_cutouts:
            raise UsageError(
                f"the model {self.model.card.name} needs source finding, so it cannot give labels "
                "only: use cutout, or one of Becker et al.'s"
            )

    def run(self, targets: Sequence[Target]) -> SourceTable:
        return self._labelled(targets, self._read_all(targets))

    def stream(self, targets: Iterable[Target], threads: int) -> Iterator[SourceTable]:
        for ready in map_ahead(
            lambda target: (target, self._read(target)), targets, threads, DOWNLOADS_AHEAD
        ):
            some, read = zip(*ready, strict=True)
            yield self._labelled(some, enumerate(read))

    def _read_all(self, targets: Sequence[Target]) -> Iterator[tuple[int, Read]]:
        """Positions on local images share the reading of their subimage."""
        images = self.lookup.images
        placed = {}
        for number, target in enumerate(targets):
            if target.position and isinstance(images, LocalImages):
                placed[number] = target.position
            else:
                yield number, self._read(target)
        if placed and isinstance(images, LocalImages):
            yield from images.cutouts(placed)

    def _side_for(self, survey: Survey) -> int:
        """An image that must be resampled is read as widely as ever."""
        if not has_resolution(survey, self.model.card):
            return survey.cutout_pixels
        return self.model.card.input_shape[0] + _MARGIN_PIXELS

    def _read(self, target: Target) -> Read:
        try:
            return self.lookup.cutout(target, self._side_for)
        except Unclassifiable as problem:
            return problem

    def _labelled(self, targets: Sequence[Target], read: Iterable[tuple[int, Read]]) -> SourceTable:
        tables = []
        problems: dict[int, Unclassifiable] = {}
        for batch in batched(read, self.batch_size):
            problems |= {n: one for n, one in batch if isinstance(one, Unclassifiable)}
            if cutouts := {n: one for n, one in batch if isinstance(one, Cutout)}:
                tables.append(self._answers(cutouts, targets, problems))
        problems = {n: problem_of(targets[n], one) for n, one in problems.items()}
        rows = SourceTable.stack([*tables, self._unclassified(problems, targets)])
        return without_assumptions(rows, targets)

    def _answers(
        self,
        cutouts: dict[int, Cutout],
        targets: Sequence[Target],
        problems: dict[int, Unclassifiable],
    ) -> SourceTable:
        """Make a row for each cutout that has a source. The others go into `problems`."""
        card = self.model.card
        shown = [at_resolution(cutout, card) for cutout in cutouts.values()]
        outputs = self.model.cnn.run(frames_of(shown, card.input_shape[0]))
        rows = SourceTable(target=np.array(list(cutouts)), cutout=objects(cutouts.values()))
        has_source = outputs["has_source"]
        for row in np.flatnonzero(~has_source).tolist():
            problems[int(rows.target[row])] = _problem(rows.cutout[row], outputs["noise"][row] > 0)
        if not has_source.any():
            return self.blank_rows([])
        rows = rows.take(has_source)
        _add_image_facts(rows)
        self._add_answers(rows, {name: one[has_source] for name, one in outputs.items()}, targets)
        return self._results(rows)

    def _add_answers(self, rows: SourceTable, outputs: Outputs, targets: Sequence[Target]) -> None:
        card = self.model.card
        rows.probabilities = outputs["probabilities"].astype(np.float64).round(4)
        labels = labels_of(rows.probabilities, card)
        frii = outputs.get("frii", np.empty((rows.size, 0)))
        add_fr_types(rows, card, labels, frii, ~np.isin(labels, card.point_like))
        rows.flags = objects(
            _LABELS_ONLY | survey_flags(card, cutout.survey) | targets[number].flags
            for number, cutout in zip(rows.target.tolist(), rows.cutout, strict=True)
        )
        for flag, reason in _GRAPH_FLAGS.items():
            if flag in outputs:
                rows.flag(flag, outputs[flag], reason)
        is_known = self.model.trained_on.has(np.column_stack([rows.ra_deg, rows.dec_deg]), 0)
        rows.flag(Flag.IN_TRAINING, is_known, REASONS[Flag.IN_TRAINING])


def _add_image_facts(rows: SourceTable) -> None:
    rows.ra_deg, rows.dec_deg = np.transpose([cutout.position for cutout in rows.cutout])
    # No centre is measured, so a source goes by the position that was asked about.
    rows.source_ra_deg = rows.ra_deg
    rows.source_dec_deg = rows.dec_deg
    rows.source_name = objects(cutout.position.j_name for cutout in rows.cutout)
    rows.image_source = objects(cutout.source for cutout in rows.cutout)
    rows.survey = objects(cutout.survey.name for cutout in rows.cutout)
    rows.survey_epoch = objects(cutout.survey.epoch for cutout in rows.cutout)
    rows.frequency_mhz = np.array([cutout.survey.mhz or np.nan for cutout in rows.cutout])


def _problem(cutout: Cutout, shows_noise: bool) -> Unclassifiable:
    problem: Unclassifiable = NoSource("the model sees no source at the position")
    if not shows_noise:
        problem = BadInput(
            "too few pixels lie below zero to show the noise: give the original, unclipped pixels "
            "with no background added"
        )
    problem.position = cutout.position
    problem.survey = cutout.survey
    problem.cells = {"image_source": cutout.source}
    return problem
