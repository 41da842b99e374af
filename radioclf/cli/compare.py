"""``radioclf compare``"""

from pathlib import Path
from typing import Annotated

from radioclf.cli import display, options, terminal
from radioclf.cli.options import value

EXAMPLES = """
radioclf compare results.csv --survey nvss -o compared.csv
radioclf compare results.csv --images LOTSS_MOSAICS -o compared.csv
"""


def compare(
    results: options.ResultsFile,
    *,
    images: Annotated[
        list[Path] | None, value("PATH", "The second survey's files. Repeatable.", exists=True)
    ] = None,
    survey: options.Survey = None,
    beam: options.Beam = None,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    originals: Annotated[
        list[Path] | None, value("PATH", "The results' own images, if moved.", exists=True)
    ] = None,
    original_beam: Annotated[str | None, value("BEAM", "The --beam of the results.")] = None,
    network: options.Downloads,
    workers: options.Processes,
) -> None:
    """Measure each source in a second survey, for its spectral index or its missing flux."""
    from radioclf.counterparts.compare import compare as measure

    with terminal.progress_bar("Comparing", resumes=False) as progress:
        compared = measure(
            results,
            output,
            images=images,
            survey=survey,
            beam=beam,
            originals=originals,
            original_beam=original_beam,
            network=network,
            workers=workers,
            progress=progress,
            overwrite=overwrite,
        )
    display.print_unwritten(compared, output, as_json)
    seen, limits = (
        len(compared) - compared.arrow[f"compared_{name}_mjy"].null_count
        for name in ("flux", "limit")
    )
    flagged = sum(map(bool, compared.arrow["compared_flags"].to_numpy()))
    terminal.note(f"Rows with a flux: {seen:,}. With a limit: {limits:,}. Flagged: {flagged:,}.")
    terminal.fail_if_unfinished(compared.unfinished)
