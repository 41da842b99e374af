"""``radioclf survey``"""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from radioclf.cli import display, options, terminal

EXAMPLES = """
radioclf survey mosaic.fits -o galaxies.csv
radioclf survey TILES -o galaxies.reg
radioclf survey mosaic.fits -o galaxies.csv --components parts.csv --masks masks
"""

_CAUSES_NAMED = 20


def survey(
    images: Annotated[
        list[Path], Argument(exists=True, metavar="IMAGES", help="FITS mosaics, tiles or folders.")
    ],
    *,
    output: options.Output = None,
    components: Annotated[Path | None, options.value("FILE", "Also list their islands.")] = None,
    masks: Annotated[Path | None, options.value("FOLDER", "Also write segmentation maps.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    beam: options.Beam = None,
    settings: options.Settings,
) -> None:
    """Find, measure and classify every source in FITS images."""
    from radioclf.classifier import Classifier

    terminal.set_quiet(quiet)
    classifier = Classifier(images=images, beam=beam, **settings)
    with terminal.progress_bar("Surveying") as progress:
        results = classifier.survey(
            output, progress, overwrite=overwrite, components=components, masks=masks
        )
    display.show_run(results, output, as_json, leading="source_name")
    if results.failures:
        terminal.note(
            f"Sky is missing. Files or 48' parts of mosaics that were not searched: "
            f"{results.failures:,}.",
            "red",
        )
        for cause, count in Counter(results.unfinished).most_common(_CAUSES_NAMED):
            terminal.note(f"  {count:,}: {cause}")
        raise Exit(1)
