"""The examples of client/cpp/README.md, built outside the checkout against an installed copy."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

README = (Path(__file__).parents[2] / "client/cpp/README.md").read_text()
CLIENT_PROJECT, CORE_PROJECT = re.findall(r"```cmake\n(.*?)```", README, re.DOTALL)
CLIENT_SOURCE, CORE_SOURCE = re.findall(r"```cpp\n(#include.*?)```", README, re.DOTALL)


def run_program(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def build_example(variate_bin, tmp_path):
    def build(project, source, *flags):
        run_program("cmake", "--install", variate_bin.parent, "--prefix", tmp_path / "installed")
        prefix = (tmp_path / "installed").rename(tmp_path / "moved")
        (tmp_path / "CMakeLists.txt").write_text(project)
        (tmp_path / "example.cc").write_text(source)
        run_program(
            "cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", *flags
        )
        run_program("cmake", "--build", tmp_path / "build")
        return tmp_path / "build/example"

    return build


def assert_output_matches_python_client(printed, remote):
    expected = remote.normal((2, 3), scale=0.02, seed=42)
    np.testing.assert_array_equal(np.array(printed.split(), np.float32), expected.ravel())


def test_client_example(build_example, server, remote):
    assert_output_matches_python_client(
        run_program(build_example(CLIENT_PROJECT, CLIENT_SOURCE), server.address), remote
    )


def test_engine_example_does_not_need_grpc(build_example, remote):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in ("gRPC", "Protobuf")]
    example = build_example(CORE_PROJECT, CORE_SOURCE, *hidden)
    assert_output_matches_python_client(run_program(example), remote)
    assert not re.search("grpc|protobuf", run_program("ldd", example))
