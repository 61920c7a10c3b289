"""Which NVIDIA GPUs a process may use and what they have free, found without TensorFlow or JAX."""

import contextlib
import ctypes
import functools
import itertools
import os
import re
import shutil
import subprocess
from collections.abc import Mapping

from coinrun.errors import SettingsError

VISIBLE = "CUDA_VISIBLE_DEVICES"
_DRIVER = "libcuda.so.1"


def view() -> tuple[str | None, str]:
    """Equal for ranks that see the same GPUs. The variable cannot tell: Slurm may call each rank's own GPU 0."""
    return os.environ.get(VISIBLE), _listing()


def visible_gpus(environment: Mapping[str, str] = os.environ) -> list[str]:
    """Each as an index, a UUID or a MIG name."""
    installed = _installed_gpus()
    if VISIBLE not in environment:
        return installed

    def is_gpu(name: str) -> bool:
        if name.isdecimal():
            return not installed or int(name) < len(installed)
        return name.startswith(("GPU-", "MIG-"))

    names = (name.strip() for name in environment[VISIBLE].split(","))
    return list(itertools.takewhile(is_gpu, names))  # as CUDA does, at -1 or any other name of nothing


def share_of_gpus(local_rank: int, local_size: int, environment: Mapping[str, str] = os.environ) -> list[str]:
    """The GPUs to leave visible to a rank; it uses the first. Empty if there is nothing to divide."""
    if count := environment.get("RCALL_NUM_GPU", "").strip():
        if not count.isdecimal() or int(count) == 0:
            raise SettingsError(f"RCALL_NUM_GPU must be a whole number above 0, got {count!r}")
        index = local_rank % int(count)
        if gpus := visible_gpus(environment):
            return [gpus[index % len(gpus)]]
        return [] if VISIBLE in environment else [str(index)]
    gpus = visible_gpus(environment) if local_size > 1 else []
    return gpus[local_rank % len(gpus) :: local_size] if gpus else []


def free_gpu_memory() -> int | None:
    """The bytes free on the first visible GPU, as its driver reports them. None if unknown.

    This fixes which GPUs the process sees, so call it after `claim_gpu`. What a framework has already reserved
    is not free, so call it before one opens the GPU.
    """
    device, context = ctypes.c_int(), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
        driver = ctypes.CDLL(_DRIVER)
        _check(driver.cuInit(0))
        _check(driver.cuDeviceGet(ctypes.byref(device), 0))
        _check(driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device))
        undo.callback(driver.cuDevicePrimaryCtxRelease_v2, device)
        _check(driver.cuCtxPushCurrent_v2(context))
        undo.callback(driver.cuCtxPopCurrent_v2, ctypes.byref(context))
        _check(driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)))
        return free.value
    return None


def _check(status: int) -> None:
    if status:
        raise OSError(f"the CUDA driver returned error {status}")


def _installed_gpus() -> list[str]:
    gpus = re.split(r"^GPU ", _listing(), flags=re.MULTILINE)[1:]
    uuids = [re.findall(r"\(UUID: (.+?)\)", gpu) for gpu in gpus]  # a GPU's own, then those of its MIG devices
    if all(len(found) <= 1 for found in uuids):
        return [str(index) for index in range(len(gpus))]
    return [name for found in uuids for name in found[1:] or found]  # an index cannot name a MIG device


@functools.cache
def _listing() -> str:
    if shutil.which("nvidia-smi") is None:
        return ""
    return subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=False).stdout
