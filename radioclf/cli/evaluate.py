"""``radioclf evaluate``"""

import json
from pathlib import Path
from typing import Annotated, Any

from rich.table import Table

from radioclf.cli import options
from radioclf.cli.display import new_table, percent, percent_range
from radioclf.cli.groups import AllBut
from radioclf.cli.options import value
from radioclf.cli.terminal import note, out, plain

EXAMPLES = """
radioclf evaluate results.csv --truth decisions.csv
radioclf evaluate results.csv --truth class --truth-map 1=FRI,2=FRII
radioclf evaluate results.csv --truth class --by size_arcsec --against ensemble.csv
"""


def evaluate(
    results: options.ResultsFiles,
    *,
    truth: options.Truths = None,
    truth_map: options.TruthMap,
    truth_is_random: options.TruthIsRandom = False,
    by: Annotated[str | None, value("COLUMN", "Give completeness and purity in its bins.")] = None,
    bins: Annotated[str | None, value("N|EDGES", "How many (5), or edges like 1,10,100.")] = None,
    against: Annotated[
        Path | None, value("RESULTS", "Others, for a paired test.", exists=True, dir_okay=False)
    ] = None,
    as_json: options.Json = False,
    plot: Annotated[Path | None, value("FILE", "Save the charts as .png, .pdf or .svg.")] = None,
    overwrite: options.Overwrite = False,
    model: options.ModelOfResults = None,
    keywords: Annotated[dict[str, Any], AllBut(("as_json", "plot", "overwrite"))],
) -> None:
    """Score the results against your own labels, or the decisions saved from the page."""
    from radioclf.review import evaluation
    from radioclf.review.bins import parse_bins

    if plot:
        from radioclf.drawing.plot import plot_output

        named = [*results, against, *(truth or [])]
        charts = plot_output(plot, overwrite, [Path(name) for name in named if name])
    if bins is not None:
        keywords["bins"] = parse_bins(bins)
    scores = evaluation.evaluate(**keywords)
    if as_json:
        print(json.dumps(scores, indent=1))
    else:
        _show(scores)
    if plot:
        from radioclf.review.charts import save_charts

        save_charts(scores, charts)
        note(f"Wrote {plot}")


def _show(scores: dict[str, Any]) -> None:
    from radioclf.results.truth import describe_conflicts

    _say(
        f"{scores['scored']:,} of {scores['rows']:,} rows scored against {scores['truth']}.", "bold"
    )
    for reason, counts in (
        ("With no label of yours", scores["unlabelled"]),
        ("In classes that the model lacks", scores["other_classes"]),
        ("With no class from the model", scores["no_class"]),
        ("At the position of another row", scores["repeated"]),
    ):
        if counts and isinstance(counts, dict):
            listed = ", ".join(f"{name} {count:,}" for name, count in list(counts.items())[:8])
            _say(f"  {reason}: {sum(counts.values()):,} ({listed})")
        elif counts:
            _say(f"  {reason}: {counts:,}")
    for line in describe_conflicts(scores["conflicts"]):
        _say(line, "yellow")
    if scores["settled"]:
        _say(f"Conflicts that a reviewer has settled: {len(scores['settled']):,}.")
    if scores["in_training"]:
        _say(
            f"The model was trained on {scores['in_training']:,} of them, which flatters it.",
            "yellow",
        )
    labelled = sum(row["labelled"] for row in scores["fractions"]["classes"].values())
    if scores["reviewed"] and labelled > scores["fractions"]["sample"]:
        _say(
            "These scores hold for the reviewed rows. Doubtful ones score below the rest.", "yellow"
        )

    for table in (_headlines, _classes, _confusion, _coverage):
        out.print()
        out.print(table(scores))
        if table is _classes and scores["other_classes"]:
            purity = (f"{name} {percent(row, 'purity')}" for name, row in scores["classes"].items())
            _say(f"Purity %, which also counts your other classes: {', '.join(purity)}.")
    _say(f"Calibration error {scores['calibration_error']:.3f}, Brier score {scores['brier']:.3f}.")
    if scores["by"]:
        out.print()
        out.print(_bins(scores["by"]))
    if scores["against"]:
        out.print()
        _show_comparison(scores["against"])
    out.print()
    out.print(_fractions(scores["fractions"]))
    _say(scores["fractions"]["note"])
    _say(
        f"The bounds let each of the {scores['fractions']['uncertain']:,} uncertain sources be of "
        "any class. Brackets are 95% intervals.",
        "dim",
    )


def _show_comparison(against: dict[str, Any]) -> None:
    _say(f"Against {against['results']} ({against['model']}), on the same sources:", "bold")
    table = new_table("", "sources", "this %", "other %", "difference %", "p", numbers_from=1)
    unseen = against["not_in_training"]
    for name, part in (("all", against), ("neither trained on", unseen)):
        if part and (part is against or part["sources"] < against["sources"]):
            low, high = (100 * end for end in part["difference_interval"])
            table.add_row(
                name,
                f"{part['sources']:,}",
                *(f"{100 * part[key]:.1f}" for key in ("accuracy", "other_accuracy")),
                f"{100 * part['difference']:+.1f} ({low:+.1f} to {high:+.1f})",
                f"{part['p_value']:.2g}",
            )
    out.print(table)
    _say(
        f"Only this one is right on {against['only_this_right']:,}, and only the other on "
        f"{against['only_other_right']:,}. Left out, as the other has no class for them: "
        f"{against['unmatched']:,}. p is the chance of so uneven a split between equally good "
        "models (McNemar's exact test).",
        "dim",
    )


def _headlines(scores: dict[str, Any]) -> Table:
    table = new_table("", "rows", "accuracy %", "mean per class %", numbers_from=1)
    parts = {"all": scores, "status ok": scores["ok"]}
    if scores["in_training"]:
        parts["not trained on"] = scores["not_in_training"]
        parts["ok, not trained on"] = scores["ok_not_in_training"]
    for name, part in parts.items():
        if part:
            table.add_row(
                name, f"{part['scored']:,}", percent(part, "accuracy"), percent(part, "mpca")
            )
    return table


def _bins(by: dict[str, Any]) -> Table:
    table = new_table(by["column"], "", "rows", "completeness %", "purity %", numbers_from=2)
    for one in by["bins"]:
        accuracy = percent(one, "accuracy")
        table.add_row(plain(one["bin"]), "all", f"{one['scored']:,}", accuracy, "", style="bold")
        for name, row in one["classes"].items():
            if row["labelled"] or row["purity"] is not None:
                cells = (percent(row, score) for score in ("recall", "purity"))
                table.add_row("", plain(name), f"{row['labelled']:,}", *cells)
    return table


def _classes(scores: dict[str, Any]) -> Table:
    table = new_table("", "rows", "precision %", "recall %", "F1 %", numbers_from=1)
    for name, row in scores["classes"].items():
        cells = (percent(row, score) for score in ("precision", "recall", "f1"))
        table.add_row(plain(name), f"{row['labelled']:,}", *cells)
    return table


def _confusion(scores: dict[str, Any]) -> Table:
    table = new_table("yours \\ model's", *scores["classes"], numbers_from=1)
    for name, counts in zip(scores["classes"], scores["confusion"], strict=True):
        table.add_row(plain(name), *(f"{count:,}" for count in counts))
    return table


def _coverage(scores: dict[str, Any]) -> Table:
    table = new_table("threshold", "coverage %", "accuracy %", numbers_from=0)
    for row in scores["coverage"]:
        mark = "this run: " if row["threshold"] == scores["threshold"] else ""
        cells = (f"{100 * row[name]:.1f}" for name in ("coverage", "accuracy"))
        table.add_row(f"{mark}{row['threshold']:.3f}", *cells, style="bold" if mark else "")
    return table


def _fractions(fractions: dict[str, Any]) -> Table:
    headings = ["", "model's labels", "%", "bounds %", "yours", "final"]
    if fractions["quotable"]:
        headings.append("corrected %")
    table = new_table(*headings, numbers_from=1)
    for name, row in fractions["classes"].items():
        cells = [
            f"{row['count']:,}/{fractions['sources']:,}",
            f"{100 * row['fraction']:.1f}",
            percent_range(row["bounds"]),
            f"{row['labelled']:,}",
            f"{row['final']:,}",
        ]
        if fractions["quotable"]:
            cells.append(f"{100 * row['corrected']:.1f} ({percent_range(row['interval'])})")
        table.add_row(plain(name), *cells)
    return table


def _say(text: str, style: str = "") -> None:
    out.print(plain(text, style))
