"""``radioclf benchmark``"""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radioclf.cli import display, options, terminal

if TYPE_CHECKING:
    from radioclf.benchmark import Benchmark

EXAMPLES = """
radioclf benchmark
radioclf benchmark --images FOLDER --gpu
"""


def benchmark(
    model: options.ModelName = "default",
    gpu: options.Gpu = False,
    images: options.Images = None,
    batch_size: Annotated[int, Option(metavar="N", help="Images a batch.")] = 32,
    count: Annotated[int, Option(min=1, max=30_000, metavar="N", help="Images a run.")] = 3072,
    runs: Annotated[int, Option(min=2, metavar="N", help="Timed runs.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Measure this machine's speed. Needs no network or data."""
    from radioclf.benchmark import run_benchmark
    from radioclf.classifier import Classifier

    classifier = Classifier(model, gpu=gpu, batch_size=batch_size)
    terminal.note(f"Timing {runs} runs of {count:,} images, after a warm-up...", "dim")
    measured = run_benchmark(classifier, images or (), count, runs)
    if as_json:
        print(json.dumps(asdict(measured), indent=1))
    else:
        _show(measured)


def _show(measured: "Benchmark") -> None:
    machine = measured.hardware
    devices = ", ".join([f"{machine['usable_cores']} cores of {machine['cpu']}", *machine["gpus"]])
    for line in (
        f"{measured.model} on {measured.provider}, ONNX Runtime {machine['onnxruntime']}",
        f"{devices}; {measured.images} images in batches of {measured.batch_size}",
        "",
    ):
        terminal.out.print(terminal.plain(line))
    table = display.new_table("Measured here", "", "", numbers_from=1)
    table.columns[2].justify = "left"
    spread = f"{measured.images_per_second:,.0f} ± {measured.images_per_second_std:,.0f}"
    table.add_row("Model alone", spread, "images/s")
    table.add_row(
        "File to result, one process", f"{measured.end_to_end_images_per_second:,.0f}", "images/s"
    )
    whole = f"{measured.command_images_per_second:,.0f}"
    table.add_row("The whole command, all cores", whole, "images/s")
    table.add_row("Latency of one image", f"{measured.latency_ms:.2f}", "ms")
    if measured.peak_memory_mb:
        table.add_row("Peak memory", f"{measured.peak_memory_mb:,.0f}", "MB")
    for stage, milliseconds in measured.stage_ms.items():
        table.add_row(f"Stage: {stage}", f"{milliseconds:.2f}", "ms an image")
    table.add_section()
    table.add_row("Quoted: Becker et al. 2021, V100 GPU", style="bold")
    for name, rate in measured.quoted_v100_images_per_second.items():
        table.add_row(name, f"{rate:,}", "images/s")
    terminal.out.print(table)
    terminal.out.print(
        f"The model takes {measured.model_share:.0%} of the time here, and a GPU affects only that."
    )
