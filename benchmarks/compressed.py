"""Time and memory over compressed mosaics: ``python -m benchmarks.compressed``."""

import gzip
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from astropy.io import fits

from benchmarks import inputs
from benchmarks.commands import radioclf

MOSAICS = 16


def compressed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        output = Path(folder, "out.csv")
        os.environ["RADIOCLF_CACHE_DIR"] = str(scratch / "cache")
        sources = inputs.mosaics(plain := scratch / "plain", MOSAICS)
        sources.write(catalogue := scratch / "rows.csv")
        for images in (plain, _packed(plain, "gz", _gzip), _packed(plain, "fz", _fpack)):
            command = ("classify", catalogue, "--images", images, "-o", output)
            _time(f"{len(sources):,} rows over {MOSAICS} {images.name} mosaics", *command)
            page = ("-o", scratch / "page.html", "--sort", "random", "--pictures", 300)
            _time("... and a report with 300 pictures", "report", output, *page)


def _time(what: str, *command: object) -> None:
    run = radioclf(*command)
    print(f"{what}: {run.seconds:.1f} s, {run.peak_mb:.0f} MB", flush=True)


def _packed(plain: Path, suffix: str, pack: Callable[[Path, Path], object]) -> Path:
    (folder := plain.with_name(suffix)).mkdir()
    for path in plain.iterdir():
        pack(path, folder / f"{path.name}.{suffix}")
    return folder


def _gzip(path: Path, packed: Path) -> None:
    packed.write_bytes(gzip.compress(path.read_bytes(), 1))


def _fpack(path: Path, packed: Path) -> None:
    fits.CompImageHDU(*fits.getdata(path, header=True)).writeto(packed)


if __name__ == "__main__":
    compressed()
