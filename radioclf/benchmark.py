"""How fast this machine classifies, measured as in Becker et al. 2021."""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.classifier import Classifier
from radioclf.errors import RadioclfError, Unclassifiable
from radioclf.images.fits_file import central_cutout
from radioclf.images.folders import find_fits
from radioclf.model import runtime
from radioclf.model.inputs import inputs_for
from radioclf.simulation.sky import SHAPES, SimulatedSource, simulate_field
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.batches import searched
from radioclf.sources.matching import sources_at
from radioclf.system.machine import single_threaded_blas, usable_cores

QUOTED_V100 = {"CLARAN (slowest)": 291, "ConvXpress": 1049, "MCRGNet (fastest)": 1270}
"""Images a second on an NVIDIA V100, from Table A1 of Becker et al. 2021. Not measured here."""

_DISTINCT_IMAGES = 128
# Less than this may be chance.
_WORTH_A_GPU = 1.1


@dataclass(frozen=True)
class Benchmark:
    """Rates are images a second. The model's and the stages' figures leave out everything else.

    The command's and that of labels only are with start-up, output and all cores. `model_share` is
    of the stages' time. A run on a GPU also has the figures of the `cpu`.
    """

    model: str
    provider: str
    hardware: dict[str, Any]
    images: str
    count: int
    batch_size: int
    runs: int
    images_per_second: float
    images_per_second_std: float
    latency_ms: float
    stage_ms: dict[str, float]
    end_to_end_images_per_second: float
    command_images_per_second: float
    labels_only_images_per_second: float
    start_up_seconds: float
    model_share: float
    peak_memory_mb: float | None
    quoted_v100_images_per_second: dict[str, int]
    cpu: "Benchmark | None" = None

    @property
    def advice(self) -> str:
        if not self.cpu:
            share = f"{self.model_share:.0%}"
            return f"The model takes {share} of the time here, and a GPU affects only that."
        gains = {
            "the whole job": self.command_images_per_second / self.cpu.command_images_per_second,
            "labels only": self.labels_only_images_per_second
            / self.cpu.labels_only_images_per_second,
        }
        return " ".join(
            f"For {job}, {'use' if gain > _WORTH_A_GPU else 'leave out'} --gpu: it runs at "
            f"{gain:.2f} times the CPU's speed."
            for job, gain in gains.items()
        )


def run_benchmark(
    classifier: Classifier, images: Sequence[Path] = (), count: int = 3072, runs: int = 10
) -> Benchmark:
    """Time `runs` passes over `count` images after a warm-up, then each stage, then the whole.

    The images are simulated unless FITS files or folders are given, and repeat to make up `count`.
    """
    model = classifier.model
    batch_size = classifier.pipeline.batch_size
    with tempfile.TemporaryDirectory() as scratch, single_threaded_blas():
        files = find_fits(images) if images else write_simulated(Path(scratch), _DISTINCT_IMAGES)
        files = list(islice(cycle(files), count))
        usable = list(filter(_is_usable, list(dict.fromkeys(files))[:_DISTINCT_IMAGES]))
        # A first pass pays for imports and fresh memory, which a long run does not feel.
        _stages(classifier, usable)
        stages, inputs = _stages(classifier, usable)
        # A run shows the model no more sources at once than it has searched together.
        batch_size = min(batch_size, _DISTINCT_IMAGES)
        batches = _batches(inputs, count, batch_size)
        _warm_up, *rates = (
            count / _seconds(lambda: list(map(model.predict, batches))) for _ in range(runs + 1)
        )
        latency = 1e3 * statistics.median(
            _seconds(lambda: model.predict(inputs[:1])) for _ in range(101)
        )
        stages["model"] = 1e3 / statistics.mean(rates)
        one_process = classifier.classify_images(files).seconds
        run = partial(_command_seconds, classifier, Path(scratch))
        start_up = run(usable[:1], "--model", model.folder)
        command = run(files, "--model", model.folder)
        labeller = model.folder if model.card.takes_cutouts else "cutout"
        labels_only = run(files, "--model", labeller, "--labels-only")

    return Benchmark(
        model=classifier.model.card.identity,
        provider=classifier.model.provider,
        hardware=hardware(),
        images="given" if images else "simulated",
        count=count,
        batch_size=batch_size,
        runs=runs,
        images_per_second=statistics.mean(rates),
        images_per_second_std=statistics.stdev(rates),
        latency_ms=latency,
        stage_ms=stages,
        end_to_end_images_per_second=count / one_process,
        command_images_per_second=count / command,
        labels_only_images_per_second=count / labels_only,
        start_up_seconds=start_up,
        model_share=stages["model"] / sum(stages.values()),
        peak_memory_mb=_peak_memory_mb(),
        quoted_v100_images_per_second=QUOTED_V100,
        cpu=run_benchmark(Classifier(model.folder), images, count, runs) if model.gpu else None,
    )


def write_simulated(folder: Path, count: int) -> list[Path]:
    """Cutouts with one source each, of every class in turn."""
    centre = Position(180, 30)
    paths = [folder / f"simulated_{number}.fits" for number in range(count)]
    for number, (path, label) in enumerate(zip(paths, cycle(SHAPES))):
        source = SimulatedSource(label, centre, angle_deg=37 * number)
        simulate_field(centre, [source], seed=number).writeto(path)
    return paths


def hardware() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [_after_colon(line) for line in lines if line.startswith("model name")]
    return {
        "cpu": names[0] if names else platform.processor() or platform.machine(),
        "usable_cores": usable_cores(),
        "cores": os.cpu_count(),
        "gpus": [
            _after_colon(file.read_text())
            for file in sorted(Path("/proc/driver/nvidia/gpus").glob("*/information"))
        ],
        "system": f"{platform.system()} {platform.machine()}",
        "onnxruntime": runtime.version,
    }


def _after_colon(text: str) -> str:
    """Read the value on the first line of a file in /proc."""
    line, _, _ = text.partition("\n")
    _, _, value = line.partition(":")
    return value.strip()


def _is_usable(file: Path) -> bool:
    with suppress(Unclassifiable):
        return Sky.of(central_cutout(file)) is not None
    return False


def _stages(classifier: Classifier, usable: list[Path]) -> tuple[dict[str, float], NDArray]:
    """Milliseconds an image for each, and the network's inputs."""
    times = [time.perf_counter()]
    cutouts = list(map(central_cutout, usable))
    times.append(time.perf_counter())
    skies = list(map(Sky.of, cutouts))
    times.append(time.perf_counter())
    found = []
    for segmentation, images in searched(enumerate(skies), {}):
        centres = np.array([cutouts[n].centre for n in images])
        _, sources = sources_at(segmentation, np.arange(len(images)), centres)
        found.append(sources)
    times.append(time.perf_counter())
    model = classifier.model
    inputs = [model.preprocess(inputs_for(one, model.card)) for one in found if one.size]
    times.append(time.perf_counter())
    if not inputs:
        raise RadioclfError("none of the images holds a source to classify")
    names = ("read", "noise", "finding", "preprocess")
    ms = 1e3 * np.diff(times) / len(usable)
    return dict(zip(names, ms.tolist(), strict=True)), np.concatenate(inputs)


def _batches(inputs: NDArray, count: int, size: int) -> list[NDArray]:
    """Repeat the inputs without a copy for each, since a cutout model's are whole images."""
    wrapped = np.resize(inputs, (len(inputs) + size, *inputs.shape[1:]))
    return [
        wrapped[start % len(inputs) :][: min(size, count - start)]
        for start in range(0, count, size)
    ]


def _command_seconds(
    classifier: Classifier, scratch: Path, files: list[Path], *options: object
) -> float:
    """Its arguments go by stdin, as there may be too many for a command line."""
    options += ("--batch-size", classifier.pipeline.batch_size, "-o", scratch / "out.csv")
    if classifier.model.gpu:
        options += ("--gpu", "--device", classifier.model.device)
    arguments = json.dumps(list(map(str, ["classify", *options, "--", *files])))
    script = (
        "import json, sys, radioclf.cli as cli; sys.argv[1:] = json.load(sys.stdin); cli.main()"
    )
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", script], input=arguments, text=True, capture_output=True
    )
    if done.returncode:
        raise RadioclfError(f"radioclf classify failed on these images: {done.stderr.strip()}")
    return time.perf_counter() - started


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _peak_memory_mb() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
