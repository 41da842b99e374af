"""``radioclf classify``"""

import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from radioclf.cli import display, help, options, terminal
from radioclf.cli.inputs import find_catalogue, with_position_as_options
from radioclf.cli.options import switch, value
from radioclf.errors import RadioclfError, UsageError
from radioclf.result import Result
from radioclf.status import Status
from radioclf.system.files import path_text
from radioclf.system.output import Output

EXAMPLES = """
radioclf classify --name "3C 194" --plot 3c194.png
radioclf classify 122.515 42.4678
radioclf classify --ra 08:10:03.6 --dec +42:28:04
radioclf classify a.fits b.fits FOLDER
radioclf classify catalogue.csv --images MOSAICS -o results.csv
echo '{"ra": 122.515, "dec": 42.4678, "id": 7}' | radioclf classify -
"""

_STDIN = Path("-")


class ClassifyCommand(help.Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        valued = (one for one in self.params if not getattr(one, "is_flag", True))
        take_values = {name for one in valued for name in one.opts}
        return super().parse_args(ctx, with_position_as_options(args, take_values))


def classify(
    inputs: Annotated[
        list[Path] | None,
        Argument(
            exists=True,
            allow_dash=True,
            metavar="FILES",
            help="A catalogue, FITS images and folders, or - for a stream of JSON Lines.",
        ),
    ] = None,
    *,
    ra: options.Ra = None,
    dec: options.Dec = None,
    name: options.Name = None,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    strict: Annotated[bool, switch("--strict", "Exit with 1 if any row is bad_input.")] = False,
    labels_only: Annotated[
        bool, switch("--labels-only", "Measure nothing, and by default use cutout.", "Model")
    ] = False,
    plot: Annotated[Path | None, value("FILE", "Draw one source and its probabilities.")] = None,
    explain: Annotated[bool, switch("--explain", "Add a map of the pixels that decided.")] = False,
    images: options.Images = None,
    survey: options.Survey = None,
    beam: options.Beam = None,
    columns: options.Columns,
    redshift: options.Redshift = None,
    flux: options.Flux = None,
    network: options.Downloads,
    settings: options.Settings,
) -> None:
    """Classify a position, a named source, FITS images, a catalogue or a stream."""
    terminal.set_quiet(quiet)
    inputs = inputs or []
    if bool(inputs) == any(value is not None for value in (ra, dec, name)):
        raise UsageError("give one of: --ra and --dec, --name, FITS images, or a catalogue")
    if not inputs:
        options.check_one_position(ra, dec, name)

    from radioclf.classifier import Classifier

    make_classifier = partial(
        Classifier,
        images=images or None,
        survey=survey,
        beam=beam,
        network=network,
        labels_only=labels_only,
        **settings,
    )
    if _STDIN in inputs:
        from radioclf.cli.stream import classify_stream

        if len(inputs) > 1:
            raise UsageError("give - alone, and each image after an --images")
        unfit = as_json, plot, explain, redshift, flux, columns.frame, columns.format
        if any(unfit) or settings["scheduler"]:
            raise UsageError(
                "a stream takes no --json, --plot, --explain, --redshift, --flux, --frame, "
                "--format or --scheduler"
            )
        classify_stream(make_classifier(), columns, output, overwrite, strict)
        return

    catalogue = inputs[0] if columns.format and len(inputs) == 1 else find_catalogue(inputs)
    is_single = not catalogue and len(inputs) <= 1 and not any(map(Path.is_dir, inputs))
    of_a_catalogue = columns.ra, columns.dec, columns.frame, columns.format, redshift, flux
    if any(of_a_catalogue) and not catalogue:
        raise UsageError(
            "--ra-col, --dec-col, --frame, --format, --redshift and --flux describe a catalogue"
        )
    if beam and not images and (catalogue or not inputs):
        raise UsageError("--beam describes your own images: give it FITS files, or --images")
    if survey and inputs and not catalogue:
        raise UsageError("--survey downloads cutouts: give it a catalogue or a position")
    if explain and not plot:
        raise UsageError("--explain adds a map to the plot: give --plot FILE.png too")
    if plot:
        if not is_single:
            raise UsageError("--plot draws one source: give one position or one FITS file")
        from radioclf.drawing.plot import plot_output

        picture = plot_output(plot, overwrite, [*inputs, *(images or [])])

    classifier = make_classifier()
    if images and inputs and not catalogue and not classifier.pipeline.nvss:
        raise UsageError(
            "--images supplies pixels for positions, or NVSS's for any source: give it a "
            "catalogue or a position"
        )
    if not is_single:
        with terminal.progress_bar("Classifying") as progress:
            if catalogue:
                results = classifier.classify_catalogue(
                    catalogue,
                    output,
                    columns,
                    progress,
                    redshift=redshift,
                    flux=flux,
                    overwrite=overwrite,
                )
            else:
                results = classifier.classify_images(inputs, output, progress, overwrite=overwrite)
        display.show_run(results, output, as_json, leading=results.arrow.column_names[0])
        terminal.fail_if_unfinished(results.unfinished)
        terminal.fail_if_bad(results.counts[Status.BAD_INPUT, ""], len(results), strict)
        return

    classifier.check_output(output, inputs, overwrite)
    started = time.perf_counter()
    if inputs:
        given = {"file": path_text(inputs[0])}
        result = classifier.classify_image(inputs[0])
    elif name:
        given = {"name": name}
        result = classifier.classify_name(name)
    else:
        given = {"ra": str(ra), "dec": str(dec)}
        result = classifier.classify_position(given["ra"], given["dec"], columns.ra_unit)
    seconds = time.perf_counter() - started
    if output:
        classifier.tabulate(result, **given).deliver(output, overwrite)
    if as_json:
        display.print_json(classifier.tabulate(result, **given))
    else:
        display.show_readings(result, given.get("name") or given.get("file", ""))
    if plot:
        _plot(result, picture, explain)
    display.show_speed(1, seconds, classifier.model.provider)
    terminal.fail_if_unfinished(() if result.is_final else (result.message,))
    terminal.fail_if_bad(int(result.status is Status.BAD_INPUT), 1, strict)


def _plot(result: Result, output: Output, explain: bool) -> None:
    from radioclf.drawing.plot import save_figure

    try:
        figure = result.plot(explain)
    except RadioclfError as problem:
        terminal.note(f"{output.path} was not written, as {problem}.", "yellow")
        return
    save_figure(figure, output)
    terminal.note(f"Wrote {output.path}")
