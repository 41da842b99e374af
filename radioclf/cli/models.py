"""``radioclf models``"""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument

from radioclf.card import Card, find_model, shipped_models
from radioclf.cli import display, options
from radioclf.cli.terminal import out, plain


def models(
    model: Annotated[str | None, Argument(help="One model's name or folder.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show each model's scores, and what each threshold buys."""
    folders = [find_model(model)] if model else shipped_models().values()
    cards = [Card.load(folder) for folder in folders]
    if as_json:
        print(json.dumps([asdict(card) for card in cards], indent=1))
        return
    for card in cards:
        _show(card)


def _show(card: Card) -> None:
    out.print(plain(card.identity, "bold"))
    out.print(plain(card.description))
    for name, scores in card.scores.items():
        low, high = scores["mpca_interval"]
        out.print(
            plain(
                f"  {name.replace('_', ' ')}, {scores['sources']:,} sources: mean per-class "
                f"accuracy {scores['mpca']:.1%} (95% interval {low:.1%} to {high:.1%})"
            )
        )
    table = display.new_table("threshold", "coverage", "accuracy", *card.classes, numbers_from=0)
    for row in card.threshold_table:
        is_default = row["threshold"] == card.threshold
        table.add_row(
            f"{'* ' * is_default}{row['threshold']:.3f}",
            f"{row['coverage']:.0%}",
            f"{row['accuracy']:.1%}",
            *(f"{row['purity'][c] or 0:.0%}/{row['completeness'][c]:.0%}" for c in card.classes),
            style="bold" if is_default else "",
        )
    out.print()
    out.print(table)
    out.print(
        "Out of fold. Under each class: purity/completeness. * is the default.\n", style="dim"
    )
