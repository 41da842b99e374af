"""``radioclf models``"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from radioclf.cli import display, options
from radioclf.cli.options import switch
from radioclf.cli.terminal import out, plain
from radioclf.errors import RadioclfError
from radioclf.model.card import Card, find_model, shipped_models

EXAMPLES = """
radioclf models default
radioclf models --verify
"""


def models(
    model: Annotated[str | None, Argument(metavar="MODEL", help="A name or a folder.")] = None,
    as_json: options.Json = False,
    verify: Annotated[bool, switch("--verify", "Check hashes and reference outputs.")] = False,
    gpu: options.Gpu = False,
) -> None:
    """Show each model's scores, and what each threshold buys."""
    folders = [find_model(model)] if model else shipped_models().values()
    if verify:
        _verify(list(folders), gpu, as_json)
        return
    cards = [Card.load(folder) for folder in folders]
    if as_json:
        print(json.dumps([asdict(card) for card in cards], indent=1))
        return
    for card in cards:
        _show(card)


def _verify(folders: list[Path], gpu: bool, as_json: bool) -> None:
    from radioclf.model.model import Model

    checks = []
    for folder in folders:
        try:
            model = Model(folder, gpu)
            gap = model.verify()
        except RadioclfError as error:
            checks.append({"name": folder.name, "ok": False, "message": str(error)})
            continue
        outputs = f"outputs within {gap:.0e} on {model.provider}" if gap is not None else None
        message = f"hash right, {outputs or 'but the card has no reference outputs'}"
        checks.append({"name": folder.name, "ok": True, "message": message})
    if as_json:
        print(json.dumps(checks, indent=1))
    else:
        for check in checks:
            verdict = "ok" if check["ok"] else "FAILED"
            line = f"{verdict:7}{check['name']}: {check['message']}"
            out.print(plain(line, "" if check["ok"] else "red"), soft_wrap=True)
    if not all(check["ok"] for check in checks):
        raise Exit(1)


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
            f"{'* ' if is_default else ''}{row['threshold']:.3f}",
            f"{row['coverage']:.0%}",
            f"{row['accuracy']:.1%}",
            *(
                f"{row['purity'].get(c) or 0:.0%}/{row['completeness'].get(c) or 0:.0%}"
                for c in card.classes
            ),
            style="bold" if is_default else "",
        )
    out.print()
    out.print(table)
    out.print(
        "On validation. Under each class: purity/completeness. * is the default.\n", style="dim"
    )
