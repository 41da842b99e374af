"""SIGTERM leaves whole files or none, and no processes."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from radioclf import Position
from radioclf.system.output import Output
from tests.helpers import catalogue_of, field, finish, read_csv, saved, start, written

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

TERMINATED = 128 + signal.SIGTERM
PROGRAM = """
import os, signal
from radioclf.cli import main
from radioclf.system import output

@output.contextmanager
def signalled(path, replacing=output.replacing):
    with replacing(path) as temporary:
        if "{moment}" == ("checksum" if path.name.endswith(".radioclf") else "writing"):
            temporary.write_text("half")
            os.kill(os.getpid(), signal.SIGTERM)
        yield temporary

output.replacing = signalled
main()
"""


def signalled(moment, *arguments):
    """Run a command that gets the signal in the middle of a file, or of its checksum."""
    command = [sys.executable, "-c", PROGRAM.format(moment=moment), *map(str, arguments)]
    return finish(subprocess.Popen(command, stdout=-1, stderr=-1, text=True))


def files():
    return {name for name in os.listdir() if name != "cache" and not name.endswith(".progress")}


def wait_for(condition):
    for _ in range(4000):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


@pytest.mark.parametrize(
    "command",
    [
        "survey image.fits -o out.fits",
        "classify image.fits -o out.jsonl",
        "export results.csv -o out.mrt",
        "report results.csv -o out.html",
    ],
)
def test_in_the_middle_of_a_file(cli, command):
    cli("survey", saved(field()), "-o", "results.csv")
    before = files()
    assert signalled("writing", *command.split()).code == TERMINATED
    assert files() == before


def test_between_a_file_and_its_checksum():
    assert signalled("checksum", "survey", saved(field()), "-o", "out.csv").code == TERMINATED
    assert files() == {"image.fits", "out.csv", ".out.csv.radioclf"}
    assert len(read_csv(Output(Path("out.csv")).path)) == 1


def test_a_stream_that_is_waiting_keeps_the_earlier_file():
    earlier = written("earlier", "out.jsonl")
    options = "--images", saved(field()), "-o", earlier, "--overwrite"
    process = start("classify", "-", *options, stdin=subprocess.PIPE)
    print(json.dumps({"ra": 180, "dec": 30}), file=process.stdin, flush=True)
    wait_for(lambda: any(path.stat().st_size for path in Path().glob(".*.partial")))
    process.terminate()
    process.wait(timeout=400)
    assert (finish(process).code, earlier.read_text()) == (TERMINATED, "earlier")
    assert files() == {"image.fits", "out.jsonl"}


def test_a_thread_that_is_saving_a_download():
    program = """
import signal, threading
from pathlib import Path
from radioclf.system.files import replacing
from radioclf.system.signals import unwinding_on_sigterm

def save():
    with replacing(Path("cutout.fits")) as temporary:
        temporary.write_text("half")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        threading.Event().wait()

with unwinding_on_sigterm():
    threading.Thread(target=save, daemon=True).start()
    while True:
        threading.Event().wait(0.1)
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=400).returncode == TERMINATED
    assert files() == set()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_workers_end_too_and_the_run_goes_on_later(cli, send):
    Path("tiles").mkdir()
    places = [Position(120 + number / 10, 30) for number in range(200)]
    for number, place in enumerate(places):
        saved(field("Compact", place, 100), f"tiles/{number}.fits")
    arguments = "classify", catalogue_of(places * 40), "--images", "tiles", "-o", "out.csv"
    process = start(*arguments, "--workers", 2, start_new_session=True)
    assert any("Classifying" in line for line in iter(process.stderr.readline, ""))
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    send(process.pid, signal.SIGTERM)
    # The pipes close only when the workers, which share them, have all ended.
    outcome = finish(process)
    assert (outcome.code, outcome.err.splitlines()[-1][:8]) == (TERMINATED, "Stopped.")
    assert children
    assert files() == {"tiles", "catalogue.csv"}
    assert "Going on from an earlier run" in cli(*arguments, "--workers", 1).err
