import logging
import os
import socket
import sys
from pathlib import Path
from unittest.mock import patch

import hypothesis
import pytest

from benchmarks.loopback import StandIn
from radioclf.cli import main
from radioclf.remote import service
from radioclf.simulation.demo import make_demo
from tests.helpers import Outcome

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    # The workers of `-n` inherit it. Their idle BLAS threads would spin on each other's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def closed_port_url():
    """The port is held, though nothing listens, so that no stand-in can be given it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/service"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, closed_port_url):
    """An empty folder and cache, and every service's address on a closed loopback port."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RADIOCLF_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("RADIOCLF_OFFLINE", raising=False)
    for name in ("SKYVIEW", "FIRST", "TAP", "VIZIER", "SESAME", "CADC", "LOTSS", "XMATCH"):
        monkeypatch.setenv(f"RADIOCLF_{name}_URL", closed_port_url)
    monkeypatch.setattr(service, "FIRST_WAIT_S", 0.002)
    logging.getLogger("radioclf").setLevel(logging.INFO)
    # A job that runs in this process sets variables which later tests should not inherit.
    with patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("RADIOCLF_DATA"):
        pytest.skip("needs the public data: set RADIOCLF_DATA to the folder that holds it")
    return Path(os.environ["RADIOCLF_DATA"])


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return make_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def serve(monkeypatch):
    """Start a stand-in for a service, and point radioclf at it."""
    started = []

    def start(name, answer):
        started.append(StandIn(answer))
        monkeypatch.setenv(f"RADIOCLF_{name}_URL", started[-1].url)
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process. Any traceback fails the test."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["radioclf", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    from tests.browsers import Reader

    reader = Reader(request.param, tmp_path_factory.mktemp("downloads"))
    yield reader
    reader.driver.quit()


@pytest.fixture
def reader(browser):
    """An error in the page's script fails the test."""
    yield browser
    browser.forget()
