"""``radioclf demo``"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from radioclf.cli import display, options, terminal

EXAMPLES = """
radioclf demo
"""


def demo(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="For its files.")] = Path(
        "radioclf-demo"
    ),
    overwrite: options.Overwrite = False,
) -> None:
    """Classify a small simulated field. Needs no network."""
    from radioclf.classifier import Classifier
    from radioclf.review.page import write_report
    from radioclf.simulation.demo import make_demo

    files = make_demo(folder, overwrite)
    terminal.note("This field is SIMULATED: it shows how radioclf works, not how well.", "bold")
    classifier = Classifier(images=files.field)
    results = classifier.classify_catalogue(files.catalogue, files.results, overwrite=overwrite)
    write_report(files.results, files.report, overwrite=overwrite)
    terminal.err.print()
    display.show_rows(results, ["id", "simulated_as"])
    display.show_summary(results)
    terminal.note(f"Open {files.report} in a browser to review the sources.", "bold")
    again = ["radioclf", "classify", files.catalogue, "--images", files.field, "-o", files.results]
    found = classifier.survey(files.survey, overwrite=overwrite)
    terminal.note(f"With no catalogue, a survey of the field finds {found.groups} sources:")
    terminal.note(
        f"  {shlex.join(map(str, ['radioclf', 'survey', files.field, '-o', files.survey]))}"
    )
    terminal.note(f"The field, its catalogue and the results are in {folder}. To run it yourself:")
    terminal.note(f"  {shlex.join(map(str, again))}")
