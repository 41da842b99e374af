"""An output takes the place of radioclf's own file alone, and of nothing about it but its bytes."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from astropy.table import Table

from radioclf import RadioclfError
from radioclf.system.files import replacing
from radioclf.system.output import Output
from radioclf.tables.write import write_table
from tests.helpers import written

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and modes")


def replace(path):
    with replacing(path) as temporary:
        temporary.write_text("new")


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_and_permissions_are_kept(link):
    real = written("old")
    real.chmod(0o640)
    link(real, "link.csv")
    replace(Path("link.csv"))
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)
    assert real.samefile("link.csv")
    assert sorted(os.listdir()) == ["link.csv", "table.csv"]


@posix
def test_a_pipe_gets_even_a_format_that_needs_seeking():
    os.mkfifo(pipe := Path("pipe.fits"))
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        write_table(pa.table({"a": [7]}), Output(pipe), {})
    Path("copy.fits").write_bytes(received.result())
    assert (pipe.is_fifo(), list(Table.read("copy.fits")["a"])) == (True, [7])


@posix
def test_standard_output_is_added_to_where_it_is_a_file():
    program = (
        "from pathlib import Path\nfrom radioclf.system.files import replacing\n"
        "with replacing(Path('/dev/stdout')) as file: file.write_text('new')"
    )
    with (log := written("old ")).open("a") as out:
        subprocess.run([sys.executable, "-c", program], stdout=out, check=True)
    assert log.read_text() == "old new"


def test_an_empty_file_may_be_replaced_but_never_an_input():
    Output(written(""))
    with pytest.raises(RadioclfError, match="is an input"):
        Output(Path("table.csv"), overwrite=True, inputs=["./table.csv"])


def test_a_file_that_is_changed_during_the_work_is_kept():
    output = Output(Path("table.csv"))
    with pytest.raises(RadioclfError, match="--overwrite"), output.writing() as temporary:
        temporary.write_text(written("mine").name)
    assert (os.listdir(), output.path.read_text()) == (["table.csv"], "mine")


def test_a_folder_can_be_moved_with_its_checksums():
    with Output(Path("here/table.csv"), makes_folder=True).writing() as temporary:
        temporary.write_text("ours")
    with Output(Path(shutil.copytree("here", "there"), "table.csv")).writing() as temporary:
        temporary.write_text("again")
    assert Path("there/table.csv").read_text() == "again"
