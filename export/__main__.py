"""``python -m export CHECKPOINT... -o FOLDER``"""

from pathlib import Path
from typing import Annotated

import typer

from export import command
from export.checkpoint import Checkpoint
from export.workers import keep_off_gpu
from radioclf.cli import options
from radioclf.errors import UsageError
from radioclf.model.card import MODEL_FILES
from radioclf.system.output import OutputFolder


def export(
    checkpoints: Annotated[
        list[Path], typer.Argument(exists=True, help="Folders that training.reproduce wrote.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Turn a checkpoint, or the ensemble of several, into a model that radioclf loads."""
    from export.assemble import export_checkpoints

    if any(output.resolve() == folder.resolve() for folder in checkpoints):
        raise UsageError(f"{output} is a checkpoint: choose another folder")
    folder = OutputFolder(output, MODEL_FILES, overwrite)
    keep_off_gpu()
    members = [Checkpoint(folder) for folder in checkpoints]
    keys = ", ".join(member.settings["architecture"] for member in members)
    description = f"The mean of {keys}." if len(members) > 1 else f"One {keys} network."
    with folder.writing() as draft:
        export_checkpoints(members, draft, description, command="python -m export")
    print(f"Wrote {output}. Use it with: radioclf classify --model {output}")


if __name__ == "__main__":
    command.run(export)
