"""``radioclf report``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from radioclf.cli import options, terminal
from radioclf.cli.evaluate import TruthIsRandom, Truths
from radioclf.settings import Network

EXAMPLES = """
radioclf report results.csv -o report.html
radioclf report results.csv -o bent.html --sort p_bent --pictures 200
radioclf report results.csv -o gallery.pdf --choose Bent --sort p_bent
"""


def report(
    results: options.ResultsFile,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The page, or a figure as .pdf.")
    ] = Path("report.html"),
    overwrite: options.Overwrite = False,
    images: options.MovedImages = None,
    sort: Annotated[
        str | None,
        Option(
            metavar="ORDER",
            help="confidence (least first), random, or a column like p_bent (most first). "
            "By default, the order that similar gave, or else confidence.",
        ),
    ] = None,
    choose: Annotated[
        list[str] | None,
        Option(
            metavar="TEXT",
            help="A name, position or class to put first, or alone in a figure. Repeatable.",
        ),
    ] = None,
    pictures: Annotated[
        int | None,
        Option(metavar="N", help="How many sources get one: up to 20,000, or 20 in a figure."),
    ] = None,
    truth: Truths = None,
    truth_map: options.TruthMap = None,
    truth_is_random: TruthIsRandom = False,
    model: options.ModelOfResults = None,
    offline: options.Offline = False,
    connections: options.Connections = Network.connections,
    timeout: options.Timeout = Network.timeout,
) -> None:
    """Write a page on which to review the results, or a figure of chosen sources."""
    from radioclf.review.page import write_report
    from radioclf.review.spellings import parse_codes

    with terminal.progress_bar("Drawing", resumes=False) as progress:
        write_report(
            results,
            output,
            images=images,
            sort=sort,
            choose=choose or (),
            pictures=pictures,
            truth=truth,
            truth_map=parse_codes(",".join(truth_map or [])),
            truth_is_random=truth_is_random,
            model=model,
            network=options.network(offline, connections, timeout),
            progress=progress,
            overwrite=overwrite,
        )
    terminal.note(f"Wrote {output}." + " Open it in a browser." * (output.suffix.lower() != ".pdf"))
