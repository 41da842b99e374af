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
    output: options.Output = None,
    components: Annotated[Path | None, options.value("FILE", "Also list their islands.")] = None,
    masks: Annotated[Path | None, options.value("FOLDER", "Also write segmentation maps.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    beam: options.Beam = None,
    model: options.ModelName = "default",
    threshold: options.Threshold = None,
    target_accuracy: options.Accuracy = None,
    embeddings: options.Embeddings = False,
    gpu: options.Gpu = False,
    batch_size: options.BatchSize = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find, measure and classify every source in FITS images."""
    from radioclf.classifier import Classifier

    classifier = Classifier(
        model,
        images=images,
        beam=beam,
        threshold=threshold,
        target_accuracy=target_accuracy,
        gpu=gpu,
        batch_size=batch_size,
        workers=options.processes(workers, gpu),
        scheduler=scheduler,
        embeddings=embeddings,
    )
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
