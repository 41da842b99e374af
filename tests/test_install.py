"""What each platform installs, and what is said when an installation is not whole."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from radioclf import RadioclfError
from radioclf.model import runtime
from radioclf.model.card import shipped_models
from radioclf.model.model import Model
from radioclf.system import machine

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
HAS_CUDA = {
    ("linux", "x86_64"): True,
    ("win32", "AMD64"): True,
    ("linux", "aarch64"): False,
    ("win32", "ARM64"): False,
    ("darwin", "arm64"): False,
    ("darwin", "x86_64"): False,
}


def selected(platform, extra):
    environment = dict(zip(("sys_platform", "platform_machine"), platform, strict=True))
    lines = PROJECT["dependencies"] + (PROJECT["optional-dependencies"][extra] if extra else [])
    wanted = map(Requirement, lines)
    return [one for one in wanted if not one.marker or one.marker.evaluate(environment)]


@pytest.mark.parametrize("extra", [None, *PROJECT["optional-dependencies"]])
@pytest.mark.parametrize("platform", HAS_CUDA, ids="-".join)
def test_each_platform_gets_one_runtime_and_cuda_only_where_it_exists(platform, extra):
    requirements = selected(platform, extra)
    runtimes = {one.name for one in requirements if one.name.startswith("onnxruntime")}
    assert runtimes == {"onnxruntime-gpu" if HAS_CUDA[platform] else "onnxruntime"}
    if not HAS_CUDA[platform]:
        assert not [one for one in requirements if "cuda" in str(one) or "nvidia" in one.name]


@pytest.mark.parametrize(
    "stand_in", ["None", "type(sys)('onnxruntime')"], ids=["missing", "half removed"]
)
def test_without_onnx_runtime_the_command_says_what_to_install(stand_in):
    program = (
        f"import sys; sys.modules['onnxruntime'] = {stand_in}; import radioclf.cli as c; c.main()"
    )
    outcome = subprocess.run(
        [sys.executable, "-c", program, "demo"], capture_output=True, text=True
    )
    assert outcome.returncode == 1
    assert "pip uninstall onnxruntime onnxruntime-gpu" in outcome.stderr
    assert "Traceback" not in outcome.stderr


@pytest.fixture
def cpu_as_cuda(monkeypatch):
    monkeypatch.setattr(runtime, "CUDA", runtime.CPU)


@pytest.mark.parametrize("name", shipped_models())
def test_each_model_passes_its_trial_run(cpu_as_cuda, name):
    assert Model(name, gpu=True).provider == runtime.CPU


def test_a_gpu_that_cannot_convolve_is_found_out_as_the_model_loads(cpu_as_cuda, monkeypatch):
    def fail(*_):
        raise RuntimeError("Conv node:\ncuDNN is unavailable")

    monkeypatch.setattr(runtime.InferenceSession, "run", fail)
    with pytest.raises(RadioclfError, match=r"cuDNN is unavailable.*driver 580.*V100.*gpu-cuda12"):
        Model(gpu=True)


@pytest.mark.parametrize(("platform", "sizes"), [("win32", [8, 61]), ("linux", [8, 128])])
def test_windows_gets_no_more_workers_than_it_allows(monkeypatch, platform, sizes):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        assert [machine.pool_size(8), machine.pool_size(128)] == sizes
