"""``radioclf similar``"""

from typing import Annotated

from typer import Option

from radioclf.cli import display, options, terminal
from radioclf.cli.options import value
from radioclf.cli.terminal import note, out, plain

EXAMPLES = """
radioclf similar results.csv --to J081003.6+422804 -o ranked.csv
radioclf similar results.csv --to "122.515 42.4678" --to tail.fits -o ranked.csv
radioclf similar results.csv --odd -o odd.csv
radioclf report ranked.csv -o ranked.html
"""

_SHOWN = 10


def similar(
    results: options.ResultsFiles,
    *,
    to: Annotated[
        list[str] | None, value("EXAMPLE", "A name, position or FITS file. Repeatable.")
    ] = None,
    odd: Annotated[bool, Option("--odd", help="Put first those least like any others.")] = False,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    images: options.Images = None,
    beam: options.Beam = None,
    model: options.ModelName = "default",
    network: options.Downloads,
    workers: options.Processes,
    keywords: options.Keywords,
) -> None:
    """Rank the sources of a table by likeness to examples, or by how odd they are."""
    from radioclf.learning import similar as learning
    from radioclf.results.names import names_of
    from radioclf.results.table import ResultTable

    with terminal.progress_bar("Looking", resumes=False) as progress:
        ranked = learning.similar(**keywords, progress=progress)
    if as_json or not (output or out.is_terminal):
        display.print_unwritten(ranked, output, as_json)
    else:
        top = ResultTable(ranked.arrow.slice(0, _SHOWN))
        score = "oddness" if odd else "similarity"
        table = display.new_table("", "label", "status", score, numbers_from=3)
        scores = (f"{value:.3f}" if value == value else "" for value in top.numbers(score))
        for cells in zip(names_of(top), top.text("label"), top.text("status"), scores, strict=True):
            table.add_row(*map(plain, cells))
        out.print(table)
        note(f"To look at them: radioclf report {output}" if output else "Add -o for every row.")
