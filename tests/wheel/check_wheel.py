"""Checks the wheels in $VARIATE_WHEELS, for `make wheel` and `make wheel-check`."""

import os
import re
import subprocess
import sys
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import pytest

WHEELS = Path(os.environ["VARIATE_WHEELS"])
TOOLS = Path(os.environ["VARIATE_TOOLS"])
CUDA_TOOLS = TOOLS / "cuda/nvidia/cu13"
RECEIPTS = Path(__file__).parents[1] / "conformance/receipts.jsonl"
(ENGINE_WHEEL,) = WHEELS.glob("variate_engine-*.whl")
(CLIENT_WHEEL,) = WHEELS.glob("variate-*.whl")
SYSTEM_LIBRARY = re.compile(r"lib(c|dl|gcc_s|m|pthread|rt)\.so")
# Replays every receipt, and passes an exception through the module's C++ runtime.
REPLAY_SCRIPT = f"""
import variate
client = variate.local()
for line in open({str(RECEIPTS)!r}, "rb"):
    client.replay(variate.Receipt.from_json(line))
try:
    client.normal(3, scale=-1)
except ValueError as error:
    print(error)
"""


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", directory)
    pip = [sys.executable, "-m", "pip", "--python", directory / "bin/python"]
    options = ["--quiet", "--no-compile", "--only-binary=:all:"]
    run(*pip, "install", *options, f"{CLIENT_WHEEL}[local]", ENGINE_WHEEL, env=os.environ | {"PYTHONPATH": ""})
    return directory


@pytest.fixture(scope="module")
def run_script(environment):
    """Runs a script outside the checkout, with no tool on the PATH and no inherited variable."""
    return lambda script, **variables: run(
        environment / "bin/python", "-c", script, cwd=environment, env={"PATH": "", **variables}
    )


@pytest.fixture(scope="module")
def module(environment):
    (path,) = environment.glob("lib/python*/site-packages/variate_engine.abi3.so")
    return path


def test_meets_manylinux_policy():
    assert ENGINE_WHEEL.name.endswith("-cp312-abi3-manylinux_2_28_x86_64.whl")
    report = " ".join(run(sys.executable, "-m", "auditwheel", "show", ENGINE_WHEEL).split())
    assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', report)[1]) <= 28


def test_uses_only_the_stable_abi():
    assert subprocess.run([sys.executable, "-m", "abi3audit", "--strict", ENGINE_WHEEL]).returncode == 0


def test_links_only_glibc_and_libgcc(module):
    names = re.findall(r"(\S+) => ", run("ldd", module))
    assert "libc.so.6" in names
    assert [name for name in names if not SYSTEM_LIBRARY.match(name)] == []
    assert not re.search("RPATH|RUNPATH", run("readelf", "--dynamic", module))


def test_draw_loads_no_system_copy_of_a_dependency(run_script):
    maps = run_script("""
import sys
sys.modules["_hashlib"] = sys.modules["_ssl"] = None  # Python's own users of the system's OpenSSL.
import variate
variate.local().normal(3, seed=1)
print(open("/proc/self/maps").read())
""")
    assert "variate_engine.abi3.so" in maps
    assert re.findall(r"/lib(?:absl|crypto|cuda|hwy|ssl)\S*", maps) == []


def test_shares_no_symbol_with_other_copies_of_its_libraries(module):
    assert run("nm", "-D", "--defined-only", "-j", module).split() == ["PyInit_variate_engine"]
    imports = re.findall(r" U (\S+)", run("nm", "-D", module))
    assert "PyErr_Occurred" in imports
    assert [name for name in imports if not re.search(r"^_?Py|@(GLIBC|GCC)_", name)] == []


def test_replays_conformance_receipts(run_script):
    assert "scale = -1" in run_script(REPLAY_SCRIPT)


def test_replays_with_other_copies_of_its_libraries_loaded_first(run_script):
    libraries = [
        "libstdc++.so.6",
        TOOLS / "wheel/lib/libcrypto.so.3",
        CUDA_TOOLS / "lib/libcudart.so.13",
    ]
    assert "scale = -1" in run_script("import grpc" + REPLAY_SCRIPT, LD_PRELOAD=" ".join(map(str, libraries)))


@pytest.mark.frameworks
@pytest.mark.parametrize("imports", ["torch, grpc, variate_engine", "variate_engine, torch, grpc"])
def test_shares_a_process_with_pytorch(imports, tmp_path):
    for wheel in (CLIENT_WHEEL, ENGINE_WHEEL):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tmp_path)
    script = f"""import {imports}{REPLAY_SCRIPT}
tensor = torch.empty(1000)
client.normal(1000, seed=1, out=tensor)
assert (tensor.numpy() == client.normal(1000, seed=1)).all()
try:
    tensor.reshape(7)
except RuntimeError as error:
    print(error)
"""
    output = run(TOOLS / "frameworks/bin/python", "-c", script, env={"PYTHONPATH": tmp_path})
    assert "scale = -1" in output
    assert "[7]" in output


def test_ignores_the_openssl_configuration(run_script, tmp_path):
    configuration = tmp_path / "openssl.cnf"
    configuration.write_text("openssl_conf = a\n[a]\nalg_section = b\n[b]\ndefault_properties = fips=yes\n")
    script = "import variate; print(variate.local().normal(3, seed=1))"
    assert run_script(script, OPENSSL_CONF=configuration) == run_script(script)


def test_has_cuda_machine_code(module):
    assert "sm_90" in run(CUDA_TOOLS / "bin/cuobjdump", "--list-elf", module)


def test_has_the_licences_of_bundled_code(module):
    (engine,) = distributions(name="variate-engine", path=[str(module.parent)])
    paths = " ".join(str(file) for file in engine.files if "licenses" in file.parts)
    for name in ("abseil", "cccl", "cuda-runtime", "hwy", "nanobind", "openssl", "robin-map", "sobol", "stdc++"):
        assert name in paths
