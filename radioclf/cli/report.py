"""``radioclf report``"""

from pathlib import Path
from typing import Annotated

from radioclf.cli import options, terminal
from radioclf.cli.options import value

EXAMPLES = """
radioclf report results.csv -o report.html
radioclf report results.csv -o bent.html --sort p_bent --pictures 200
radioclf report results.csv -o gallery.pdf --choose Bent --sort p_bent
"""
_PAGE = Path("report.html")


def report(
    results: options.ResultsFiles,
    *,
    output: Annotated[Path, value("FILE", "The page, or a .pdf.", *options.OUTPUT)] = _PAGE,
    overwrite: options.Overwrite = False,
    images: options.Images = None,
    beam: options.Beam = None,
    sort: Annotated[str | None, value("ORDER", "review, confidence, random, or a column.")] = None,
    choose: Annotated[
        list[str] | None, value("TEXT", "A name, position or class to put first. Repeatable.")
    ] = None,
    pictures: Annotated[int | None, value("N", "Up to 20,000, or 20 in a figure.")] = None,
    truth: options.Truths = None,
    truth_map: options.TruthMap,
    truth_is_random: options.TruthIsRandom = False,
    model: options.ModelOfResults = None,
    network: options.Downloads,
    workers: options.Processes,
    keywords: options.Keywords,
) -> None:
    """Write a page on which to review the results, or a figure of chosen sources."""
    from radioclf.review.page import write_report

    with terminal.progress_bar("Drawing", resumes=False) as progress:
        write_report(**keywords, progress=progress)
    is_page = output.suffix.lower() != ".pdf"
    terminal.note(f"Wrote {output}. Open it in a browser." if is_page else f"Wrote {output}.")
