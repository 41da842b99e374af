import os
import random
import resource
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from astropy.io import fits

from benchmarks.loopback import Reply, nvss_catalogue, sky
from radioclf import Classifier
from radioclf.runs.journal import journal_path, open_journal
from tests.helpers import ERROR_PAGE, catalogue_of, field, finish, free_port, read_csv, start

IMPATIENT = """
from radioclf.cli import main
from radioclf.remote import service

service.FIRST_WAIT_S = 0.02
main()
"""


def spread(count):
    return catalogue_of((round(150 + n % 500 / 10, 1), 20 + n // 500) for n in range(count))


@pytest.fixture(autouse=True)
def tap(serve):
    serve("TAP", nvss_catalogue)


def in_first(server):
    return [request for request in server.requests if not request.is_for_nvss]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def same(first, second):
    return read_csv(first) == read_csv(second)


def flaky(seed):
    """Stalls, trickles, truncates or errs on a third of requests."""
    chance = random.Random(seed)

    def answer(request):
        body = sky(request)
        faults = [Reply(body, delay=3), Reply(body, trickle=True), body[:99_999], b"", ERROR_PAGE]
        faults += [Reply(status=code) for code in (404, 429, 500, 503)]
        return chance.choice(faults) if chance.random() < 1 / 3 else body

    return answer


def test_rows_on_a_flaky_server_killed_three_times_equal_a_clean_run(serve, cli, monkeypatch):
    catalogue = spread(90)
    cli("cache", "--limit", "4MB")  # So that it is the journal, and not the cache, that resumes.
    serve("SKYVIEW", sky)
    assert cli("classify", catalogue, "-o", "clean.csv").code == 0
    cli("cache", "--clear")

    skyview = serve("SKYVIEW", flaky(0))
    command = ("classify", catalogue, "-o", "out.csv", "--timeout", 0.5, "--connections", 16)
    run = partial(start, *command, program=("-c", IMPATIENT))
    for stop, after in ((signal.SIGKILL, 35), (signal.SIGINT, 55), (signal.SIGKILL, 75)):
        # A shell's background job would pass on to it that Ctrl-C is to be ignored.
        process = run(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_until(lambda after=after: sum(one.is_for_nvss for one in skyview.requests) > after)
        process.send_signal(stop)
        assert finish(process).code in (130, -signal.SIGKILL)
        assert not Path("out.csv").exists()

    outcome = finish(run())
    assert "Going on from an earlier run" in outcome.err
    for _ in range(3):
        outcome = finish(run()) if outcome.code or "NVSS" in outcome.err else outcome
    assert same("out.csv", "clean.csv")
    assert not list(Path().glob(".out.csv.progress*"))


def test_two_processes_share_a_cache(serve, cli):
    catalogue = spread(100)
    serve("SKYVIEW", sky)
    processes = [start("classify", catalogue, "-o", name) for name in ("a.csv", "b.csv")]
    assert [finish(process).code for process in processes] == [0, 0]
    assert cli("classify", catalogue, "-o", "cached.csv", "--offline").code == 0
    cli("cache", "--clear")
    cli("classify", catalogue, "-o", "clean.csv")
    assert all(same(name, "clean.csv") for name in ("a.csv", "b.csv", "cached.csv"))


@pytest.fixture
def half_done(serve, cli):
    """A run of 8 rows in which 3 failed, with the service since mended and the cache emptied."""
    catalogue = spread(8)
    serve("SKYVIEW", lambda request: sky(request) if request.position.ra_deg < 150.45 else b"")
    assert cli("classify", catalogue, "-o", "out.csv").code == 1
    assert [row["status"] for row in read_csv("out.csv")].count("fetch_failed") == 3
    cli("cache", "--clear")
    return serve("SKYVIEW", sky)


def test_a_rerun_retries_only_what_failed(cli, half_done):
    assert cli("classify", "catalogue.csv", "-o", "out.csv").code == 0
    assert len(in_first(half_done)) == 3


@pytest.mark.parametrize("change", ["input", "model", "threshold", "journal"])
def test_a_changed_run_reuses_nothing(cli, half_done, change):
    options = {"model": ["--model", "ensemble"], "threshold": ["--threshold", 0.3]}.get(change, [])
    if change == "input":
        Path("catalogue.csv").write_text(
            Path("catalogue.csv").read_text().replace(",20\n", ",21\n")
        )
    if change == "journal":
        journal_path(Path("out.csv")).write_bytes(b"garbage" * 999)
    assert cli("classify", "catalogue.csv", "-o", "out.csv", *options).code == 0
    assert len(in_first(half_done)) == 8


def test_a_changed_image_reuses_nothing():
    def interrupt(done, total):
        raise KeyboardInterrupt

    catalogue = catalogue_of([(180, 30)] * 40)
    field("Compact").writeto("sky.fits")
    with pytest.raises(KeyboardInterrupt):
        Classifier(images="sky.fits").classify_catalogue(catalogue, "out.csv", progress=interrupt)
    field("Bent").writeto("sky.fits", overwrite=True)
    results = Classifier(images="sky.fits").classify_catalogue(catalogue, "out.csv")
    assert set(results.table["label"]) == {"Bent"}


def test_two_runs_cannot_write_one_output(cli, demo):
    with open_journal(journal_path(Path("out.csv")), "other work", ("a", "b")):
        outcome = cli("classify", demo.catalogue, "--images", demo.field, "-o", "out.csv")
    assert outcome.code == 1
    assert "another run" in outcome.err


@pytest.mark.parametrize(
    ("limit", "what"), [(2_000, "cannot keep progress"), (300_000, "cannot write out.csv")]
)
def test_a_full_disk_gives_a_clear_error_and_spares_the_old_output(demo, limit, what):
    Path("in.csv").write_text("ra,dec,note\n" + f"180,30,{'x' * 9000}\n" * 50)
    Path("out.csv").write_text("old")
    command = ("classify", "in.csv", "--images", demo.field, "-o", "out.csv", "--overwrite")
    outcome = finish(
        start(
            *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        )
    )
    assert outcome.code == 1
    assert what in outcome.err
    assert Path("out.csv").read_text() == "old"
    assert not list(Path().glob("*.partial"))
    assert finish(start(*command)).code == 0


@pytest.fixture
def crowd(demo):
    """Enough rows on the demo's field for worker processes to be started."""
    rows = [(float(row["ra"]), float(row["dec"])) for row in read_csv(demo.catalogue)]
    positions = ((ra + n / 1e5, dec) for n in range(120) for ra, dec in rows)
    return "classify", catalogue_of(positions), "--images", demo.field


def test_results_do_not_depend_on_batch_size_or_workers(cli, crowd):
    cli(*crowd, "-o", "a.csv", "--workers", 1, "--batch-size", 1)
    cli(*crowd, "-o", "b.csv", "--workers", 1, "--batch-size", 100)
    assert finish(start(*crowd, "-o", "c.csv", "--workers", 2)).code == 0
    assert same("a.csv", "b.csv")
    assert same("a.csv", "c.csv")


def test_workers_leave_a_tile_compressed_mosaic_without_a_traceback(crowd, demo):
    fits.CompImageHDU(*fits.getdata(demo.field, header=True)).writeto("field.fits.fz")
    assert finish(start(*crowd[:-1], "field.fits.fz", "-o", "out.csv", "--workers", 2)).code == 0


def test_workers_do_not_outlive_a_killed_run(crowd):
    process = start(*crowd, "--workers", 3)
    wait_until(lambda: len(psutil.Process(process.pid).children()) >= 3)
    time.sleep(0.5)
    children = psutil.Process(process.pid).children()
    process.kill()
    process.communicate(timeout=60)  # The pipes stay open for as long as any child lives.
    wait_until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children), 10)


@pytest.fixture
def cluster():
    """A Dask scheduler's address, and its two workers."""
    port = str(free_port())
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--no-nanny", "--nthreads", "4"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *local], stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port", port], worker, worker)
    ]
    from distributed import Client

    with Client(address, timeout=90) as client:
        client.wait_for_workers(2, timeout=90)
    yield address, processes[1:]
    for process in processes:
        process.kill()
        process.wait()


def test_a_dask_run_survives_a_killed_worker_within_the_connection_limit(
    serve, cli, cluster, monkeypatch
):
    address, workers = cluster
    catalogue = spread(160)
    skyview = serve("SKYVIEW", lambda request: Reply(sky(request), delay=0.02))
    process = start(
        "classify", catalogue, "-o", "dask.csv", "--scheduler", address, "--connections", 3
    )
    wait_until(lambda: len(skyview.requests) > 80)
    assert 1 < skyview.most_in_flight <= 3
    os.kill(workers[0].pid, signal.SIGKILL)
    assert finish(process).code == 0
    cli("cache", "--clear")
    cli("classify", catalogue, "-o", "clean.csv")
    assert same("dask.csv", "clean.csv")

    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    field().writeto("sky.fits")
    for local in ([catalogue_of([(180, 30)]), "--images", "sky.fits"], ["."]):
        (row,) = cli("classify", *local, "--json", "--scheduler", address).rows
        assert (row["label"], row["image_source"]) == ("Bent", "sky.fits")
