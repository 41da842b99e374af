"""ONNX Runtime sessions that send no telemetry, and run where they were told to or not at all."""

import contextlib
import io
import os
import re

import numpy as np

from radioclf.errors import RadioclfError

# ONNX Runtime reads this as it is imported. Its function to the same end comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Its two packages share one folder, so removing either leaves the other broken.
_REINSTALL = "run pip uninstall onnxruntime onnxruntime-gpu, then in radioclf's clone: pip install"

try:
    import onnxruntime
    from onnxruntime import InferenceSession
except ImportError as error:
    raise RadioclfError(f"ONNX Runtime is missing or broken ({error}): {_REINSTALL} .") from error

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"

version: str = onnxruntime.__version__


def open_session(weights: bytes, gpu: bool, threads: int, device: int = 0) -> InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on the cores that are reading the next images.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not gpu:
        return InferenceSession(weights, options, providers=[CPU])

    if CUDA not in onnxruntime.get_available_providers():
        raise RadioclfError(
            "no usable GPU: this ONNX Runtime is built without CUDA. Leave out --gpu or, on Linux "
            f'or Windows on x86-64, {_REINSTALL} ".[gpu]"'
        )
    # It reports missing libraries on stdout, where results go, and then carries on with the CPU.
    onnxruntime.set_default_logger_severity(4)
    with contextlib.redirect_stdout(io.StringIO()) as report:
        onnxruntime.preload_dlls()
        # TF32 would move probabilities by about 1e-3.
        cuda = {"use_tf32": 0, "device_id": device}
        session = InferenceSession(weights, options, providers=[(CUDA, cuda)])
    if CUDA not in session.get_providers():
        missing = re.findall(r"^Failed to load ([^\s:]+):", report.getvalue(), re.MULTILINE)
        raise _no_gpu(
            f"NVIDIA's libraries are missing ({', '.join(missing)})"
            if missing
            else f"CUDA found no NVIDIA GPU number {device} with a driver that it can use (see "
            "nvidia-smi)"
        )
    session.disable_fallback()
    _try_once(session)
    return session


def _try_once(session: InferenceSession) -> None:
    """A missing cuDNN, or a card that is too old, shows only at the first convolution."""
    blanks = {
        entry.name: np.zeros([n if isinstance(n, int) else 1 for n in entry.shape], np.float32)
        for entry in session.get_inputs()
    }
    try:
        session.run(None, blanks)
    except Exception as error:
        raise _no_gpu(f"a trial run failed ({' '.join(str(error).split())})") from error


def _no_gpu(cause: str) -> RadioclfError:
    return RadioclfError(
        f"no usable GPU: {cause}. In radioclf's clone, "
        'pip install ".[gpu]" brings CUDA 13, which needs driver 580 or later and a T4 or newer '
        "card. For an older driver or card, such as a V100, "
        'pip install ".[gpu-cuda12]" instead. Or leave out --gpu.'
    )
