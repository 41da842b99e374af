"""``radioclf adapt``"""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from radioclf.cli import options, terminal
from radioclf.cli.display import new_table, percent
from radioclf.cli.options import value
from radioclf.cli.terminal import note, out, plain

if TYPE_CHECKING:
    from radioclf.learning.adapt import Adapted

EXAMPLES = """
radioclf adapt tails.csv --truth class --images MOSAICS -o tails
radioclf adapt results.csv --truth decisions.csv -o mine
radioclf classify catalogue.csv --model tails -o results.csv
"""


def adapt(
    table: Annotated[list[Path], options.file("TABLE...", "A catalogue, or results.")],
    *,
    truth: Annotated[list[str], value("COLUMN|FILE", "Your labels, or decisions. Repeatable.")],
    output: Annotated[Path, value("FOLDER", "For the new model.", *options.OUTPUT)],
    images: options.Images = None,
    beam: options.Beam = None,
    truth_map: options.TruthMap,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    model: options.ModelName = "default",
    columns: options.Columns,
    network: options.Downloads,
    workers: options.Processes,
    keywords: options.Keywords,
) -> None:
    """Teach a model your own classes, from labelled sources."""
    from radioclf.learning import adapt as learning

    with terminal.progress_bar("Looking", resumes=False) as progress:
        adapted = learning.adapt(**keywords, progress=progress)
    if as_json:
        said = {"left_out": adapted.left_out, "warnings": adapted.warnings}
        print(json.dumps({"model": adapted.card.identity} | adapted.scores | said, indent=1))
    else:
        _show(adapted)
    for warning in adapted.warnings:
        note(warning, "yellow")
    note(f"Wrote {output}. To use it, add: --model {shlex.quote(str(output))}")


def _show(adapted: "Adapted") -> None:
    card = adapted.card
    scores = adapted.scores
    own = scores["cross_validated"]
    parent = scores["parent"]
    surveys = " and ".join(map(str, card.taught_on))
    out.print(plain(f"{own['sources']:,} sources, from {surveys}.", "bold"))
    for reason, count in adapted.left_out.items():
        out.print(f"  Labels left out, {reason}: {count:,}")

    headings = ["adapted", "parent"] if parent else ["adapted"]
    table = new_table("% right", "sources", *headings, numbers_from=1)
    models = [own, parent] if parent else [own]
    for name in card.classes:
        cells = (_share(one["recall"][name]) for one in models)
        table.add_row(plain(name), f"{own['recall'][name]['of']:,}", *cells)
    for heading, key in (("all", "accuracy"), ("mean per class", "mpca")):
        table.add_row(heading, f"{own['sources']:,}", *(percent(one, key) for one in models))
    if unseen := scores["unseen_by_parent"]:
        table.add_row("… new to the parent", f"{unseen['sources']:,}", percent(unseen, "mpca"))
    out.print()
    out.print(table)
    out.print(
        "Each source was scored by a model that had not learnt from it. Brackets are 95% "
        f"intervals, and chance is {scores['chance']:.0%}."
        + ("" if parent else " The parent has no classes like these."),
        style="dim",
    )
    for row in card.threshold_table:
        if row["threshold"] == card.threshold:
            out.print(
                f"At its threshold, {card.threshold:g}, it accepted {row['coverage']:.0%} of them, "
                f"and {row['accuracy']:.0%} of those were right. As they chose that threshold, "
                "expect a little less."
            )


def _share(proportion: dict[str, Any]) -> str:
    return percent(proportion | {"share_interval": proportion["interval"]}, "share")
