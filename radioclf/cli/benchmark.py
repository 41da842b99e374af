"""``radioclf benchmark``"""

import json
from collections.abc import Iterator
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
    device: options.Device = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Images a batch.")] = None,
    count: Annotated[int, Option(min=1, max=30_000, metavar="N", help="Images a run.")] = 3072,
    runs: Annotated[int, Option(min=2, metavar="N", help="Timed runs.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Measure this machine's speed. Needs no network or data."""
    from radioclf.benchmark import run_benchmark
    from radioclf.classifier import Classifier

    classifier = Classifier(model, gpu=gpu, device=device, batch_size=batch_size)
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
    columns = {"GPU": measured, "CPU": measured.cpu} if measured.cpu else {"": measured}
    table = display.new_table("Measured here", *columns, "", numbers_from=1)
    table.columns[-1].justify = "left"
    for lines in zip(*map(_lines, columns.values()), strict=True):
        (name, _, unit), *_ = lines
        table.add_row(name, *(figure for _, figure, _ in lines), unit)
    table.add_section()
    table.add_row("Quoted: Becker et al. 2021, V100 GPU", style="bold")
    for name, rate in measured.quoted_v100_images_per_second.items():
        table.add_row(name, f"{rate:,}", *[""] * (len(columns) - 1), "images/s")
    terminal.out.print(table)
    terminal.out.print(measured.advice)


def _lines(measured: "Benchmark") -> Iterator[tuple[str, str, str]]:
    """Each is a name, a figure and its unit."""
    spread = f"{measured.images_per_second:,.0f} ± {measured.images_per_second_std:,.0f}"
    yield "Model alone", spread, "images/s"
    for name, rate in (
        ("Labels only, the whole command", measured.labels_only_images_per_second),
        ("The whole job, the whole command", measured.command_images_per_second),
        ("The whole job, one process", measured.end_to_end_images_per_second),
    ):
        yield name, f"{rate:,.0f}", "images/s"
    yield "Start-up, within each command", f"{measured.start_up_seconds:.2f}", "s"
    yield "Latency of one image", f"{measured.latency_ms:.2f}", "ms"
    if measured.peak_memory_mb:
        yield "Peak memory", f"{measured.peak_memory_mb:,.0f}", "MB"
    for stage, milliseconds in measured.stage_ms.items():
        yield f"Stage: {stage}", f"{milliseconds:.2f}", "ms an image"
