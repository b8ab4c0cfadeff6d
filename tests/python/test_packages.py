"""The packages install as users install them. The tests marked `packages` need the package registry."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import variate

ROOT = Path(__file__).parents[2]
SCRIPT = """
import sys, variate
client = variate.connect(sys.argv[1]) if sys.argv[1:] else variate.local()
request = variate.request.normal((1200, 2000), loc=range(2000), seed="a", dtype="bfloat16")
receipt = variate.Receipt.from_json(client.receipt(request).to_json())
print(receipt.sha256, client.replay(receipt).shape, client.batch([variate.request.uniform(2, seed=1)])[0].tolist())
"""


@pytest.fixture
def python(tmp_path):
    """Runs the Python of a new virtual environment, outside the checkout."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    return lambda *arguments: subprocess.check_output(
        [tmp_path / "venv/bin/python", *arguments], cwd=tmp_path, text=True
    )


@pytest.fixture
def expected(run_python):
    return run_python(SCRIPT)


def test_extras_require_the_engine_of_the_same_version():
    client, engine = (
        tomllib.loads((ROOT / directory / "pyproject.toml").read_text())["project"]
        for directory in ("client/python", "client/python/engine")
    )
    assert engine["version"] == variate.__version__
    for extra in ("local", "torch"):
        assert f"variate-engine=={variate.__version__}" in client["optional-dependencies"][extra]


@pytest.mark.packages
def test_install_both_packages_from_directories(python, server, expected):
    python("-m", "pip", "install", ROOT / "client/python", ROOT / "client/python/engine")
    assert python("-c", SCRIPT) == python("-c", SCRIPT, server.address) == expected


@pytest.mark.packages
def test_install_from_git(python, server, expected):
    url = f"git+{ROOT.as_uri()}#subdirectory=client/python"
    python("-m", "pip", "install", url)
    assert python("-c", SCRIPT, server.address) == expected

    python("-m", "pip", "install", f"variate[local] @ {url}", f"variate-engine @ {url}/engine")
    assert python("-c", SCRIPT) == expected


@pytest.mark.packages
def test_install_from_wheel(python, server, expected, tmp_path):
    python("-m", "pip", "wheel", "--no-deps", ROOT / "client/python")
    (wheel,) = tmp_path.glob("variate-*-py3-none-any.whl")
    python("-m", "pip", "install", wheel)
    assert python("-c", SCRIPT, server.address) == expected
