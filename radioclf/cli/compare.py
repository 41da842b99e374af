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
    results: options.ResultsFiles,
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
    original_beam: Annotated[str | None, value("BEAM", "Their beam, if not recorded.")] = None,
    network: options.Downloads,
    workers: options.Processes,
    keywords: options.Keywords,
) -> None:
    """Measure each source in a second survey, for its spectral index or its missing flux."""
    from radioclf.counterparts.compare import compare as measure

    with terminal.progress_bar("Comparing", resumes=False) as progress:
        compared = measure(**keywords, progress=progress)
    display.print_unwritten(compared, output, as_json)
    terminal.fail_if_unfinished(compared.unfinished)
