"""``radioclf export``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from radioclf.cli import display, help, options, terminal
from radioclf.cli.options import value

EXAMPLES = """
radioclf export results.csv --decisions decisions.csv -o final.fits
radioclf export results.csv --decisions ana.csv ben.csv -o final.mrt
radioclf export results.csv --only status=ok --only final_label=FRI,FRII -o final.tex
"""


class ExportCommand(help.Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Let several files follow one ``--decisions``, once the results have been named."""
        if not args or args[0].startswith("-"):
            return super().parse_args(ctx, args)
        spelt: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word
            elif option == "--decisions" and spelt[-1] != option:
                spelt.append(option)
            spelt.append(word)
        return super().parse_args(ctx, spelt)


def export(
    results: options.ResultsFiles,
    *,
    decisions: Annotated[
        list[str] | None, value("FILE...", "Saved from the review page.", "--decisions", "--truth")
    ] = None,
    output: Annotated[
        Path | None, value("FILE", "Any table, .tex, .mrt, or .dat with a ReadMe.", *options.OUTPUT)
    ] = None,
    only: Annotated[
        list[str] | None, value("COLUMN=VALUE,...", "Keep the galaxies that have one. Repeatable.")
    ] = None,
    columns: Annotated[
        str | None, value("NAME,...|all", "The columns to write.", "--columns")
    ] = None,
    cosmology: Annotated[str | None, value("NAME", "One of astropy's. Default: Planck18.")] = None,
    figures: Annotated[bool, Option(help="Draw the standard figures beside the table.")] = True,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    images: options.Images = None,
    beam: options.Beam = None,
    model: options.ModelOfResults = None,
    network: options.Downloads,
    keywords: options.Keywords,
) -> None:
    """Write the final catalogue, with reviewers' decisions, its methods and figures."""
    from radioclf.publishing.export import export as publish

    final = publish(**keywords)
    display.print_unwritten(final, output, as_json)
    terminal.note(final.methods)
