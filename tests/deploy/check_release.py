"""The release build's programs, outside the image."""

import re

import pytest
from deployment import ROOT, run

pytestmark = pytest.mark.deploy

RECEIPTS = ROOT / "tests/conformance/receipts.jsonl"


@pytest.mark.parametrize("cpu_target", ["", "scalar"], ids=["best", "scalar"])
def test_the_server_gives_the_frozen_bytes(variate_bin, start_server, monkeypatch, cpu_target):
    monkeypatch.setenv("VARIATE_CPU_TARGET", cpu_target)
    results = run(variate_bin / "variate", "replay", RECEIPTS, "--server", start_server().address)
    assert results.count(": match") == len(RECEIPTS.read_text().splitlines())


def test_the_server_holds_the_cuda_kernels(variate_bin):
    assert ".nv_fatbin" in run("readelf", "--sections", "--wide", variate_bin / "variate-server")


def test_the_server_loads_its_own_grpc(variate_bin):
    [library] = re.findall(r"libgrpc\.so\S* => (\S+)", run("ldd", variate_bin / "variate-server"))
    assert library.startswith(str(variate_bin))
