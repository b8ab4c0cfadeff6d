"""Loads the MKL that `make bench-peers` installs, on one thread and at full speed on any vendor's CPU."""

import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path

MKL_LIBRARY = Path(os.environ["VARIATE_TOOLS"]) / "mkl/lib/libmkl_rt.so"


@functools.cache
def load_mkl() -> ctypes.CDLL:
    os.environ["MKL_THREADING_LAYER"] = "sequential"
    with tempfile.TemporaryDirectory() as directory:
        shim, source = f"{directory}/full_speed.so", Path(__file__).with_name("mkl_full_speed.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, source], check=True)
        ctypes.CDLL(shim, ctypes.RTLD_GLOBAL)
    return ctypes.CDLL(MKL_LIBRARY)
