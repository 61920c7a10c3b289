"""Why a back end finds no GPU. It says so only once, in a log that a run silences, so a new process is asked."""

import os
import re
import subprocess
import sys

_PROBES = {
    "tensorflow": "import tensorflow as tf; tf.config.list_physical_devices('GPU')",
    "jax": "import jax; jax.devices('cuda')",
}
_NEEDS = {"tensorflow": "the extra cuda", "jax": "JAX's CUDA plug-in"}
_VERBOSE = {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "dso_loader=1"}
_CAUSE = re.compile(r"(?:Could not load dynamic library|failed call to cuInit|\w+Error: ).*")
_MOST_CAUSES = 3


def why_no_gpu(backend: str) -> str:
    probe = [sys.executable, "-c", _PROBES[backend]]
    log = subprocess.run(probe, env=os.environ | _VERBOSE, capture_output=True, text=True, errors="replace").stderr
    causes = dict.fromkeys(cause.partition("; LD_LIBRARY_PATH")[0] for cause in _CAUSE.findall(log))
    said = f" ({'; '.join(list(causes)[-_MOST_CAUSES:])})" if causes else ""
    return f"{backend} finds no GPU{said}; it needs an NVIDIA driver and {_NEEDS[backend]}"
