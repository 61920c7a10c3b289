import ctypes
import subprocess
from pathlib import Path

import pytest

from coinrun.cluster import gpus
from coinrun.errors import SettingsError

TWO_GPUS = "GPU 0: NVIDIA H100 (UUID: GPU-aa)\nGPU 1: NVIDIA H100 (UUID: GPU-bb)\n"
ONE_IS_SPLIT = """GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aa)
  MIG 3g.20gb     Device  0: (UUID: MIG-11)
  MIG 3g.20gb     Device  1: (UUID: MIG-GPU-aa/2/0)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-bb)
"""
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n"


@pytest.mark.parametrize(
    ("listing", "visible", "count", "shares"),
    [
        ("", "4,5", None, [""]),
        ("", "4, 5", None, ["4", "5", "4"]),
        ("", "0,1,2,3", None, ["0,2", "1,3"]),
        ("", "0,2,-1,1", None, ["0", "2", "0"]),
        ("", None, "2", ["0", "1", "0"]),
        ("", "5,6,7", "2", ["5", "6", "5"]),
        (NO_DRIVER, None, None, ["", ""]),
        (TWO_GPUS, None, None, ["0", "1", "0"]),
        (TWO_GPUS, "", None, ["", ""]),
        (TWO_GPUS, "-1", None, ["", ""]),
        (TWO_GPUS, "-1,0", None, ["", ""]),
        (TWO_GPUS, "NoDevFiles", "2", ["", ""]),
        (TWO_GPUS, "0,1,2,3", None, ["0", "1", "0", "1"]),
        (TWO_GPUS, "GPU-bb,GPU-a", None, ["GPU-bb", "GPU-a", "GPU-bb"]),
        (ONE_IS_SPLIT, None, None, ["MIG-11", "MIG-GPU-aa/2/0", "GPU-bb"]),
        (ONE_IS_SPLIT, None, "2", ["MIG-11", "MIG-GPU-aa/2/0", "MIG-11"]),
        (ONE_IS_SPLIT, "MIG-GPU-aa/2/0,MIG-11", None, ["MIG-GPU-aa/2/0", "MIG-11"]),
    ],
)
def test_ranks_divide_the_visible_gpus(listing, visible, count, shares, monkeypatch):
    monkeypatch.setattr(gpus, "_listing", lambda: listing)
    variables = {"CUDA_VISIBLE_DEVICES": visible, "RCALL_NUM_GPU": count}
    environment = {name: value for name, value in variables.items() if value is not None}
    assert [",".join(gpus.share_of_gpus(rank, len(shares), environment)) for rank in range(len(shares))] == shares


@pytest.mark.parametrize("count", ["0", "two", "-1"])
def test_a_senseless_gpu_count_is_refused(count):
    with pytest.raises(SettingsError, match="RCALL_NUM_GPU"):
        gpus.share_of_gpus(0, 1, {"RCALL_NUM_GPU": count})


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    library = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    subprocess.run(["c++", "-shared", "-fPIC", Path(__file__).with_name("cuda_driver.cpp"), "-o", library], check=True)
    return str(library)


@pytest.mark.parametrize(
    ("failing", "free"),
    [("", 7_000_000_000), ("cuInit", None), ("cuDevicePrimaryCtxRetain", None), ("cuMemGetInfo_v2", None)],
)
def test_the_driver_is_asked_for_free_memory_and_left_as_it_was(failing, free, driver, monkeypatch):
    monkeypatch.setattr(gpus, "_DRIVER", driver)
    monkeypatch.setenv("FAILING_CALL", failing)
    assert gpus.free_gpu_memory() == free
    assert ctypes.CDLL(driver).contexts_held() == 0


def test_without_a_driver_free_memory_is_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(gpus, "_DRIVER", str(tmp_path / "libcuda.so.1"))
    assert gpus.free_gpu_memory() is None
