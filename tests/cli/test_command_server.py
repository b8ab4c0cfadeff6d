"""The command, and with it the C++ library, against real servers."""

import os
import re
import select
import socket
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from polling import wait_until

import variate

ROOT = Path(__file__).parents[2]
TOKEN = "a-token#that-is-long-enough"


@pytest.mark.parametrize("through_server", [False, True])
def test_conformance(command, server, through_server):
    receipts = ROOT / "tests/conformance/receipts.jsonl"
    report = command("replay", receipts, *(["--server", server.address] if through_server else []))
    assert report.count(": match, sha256 ") == receipts.read_bytes().count(b"\n")


@pytest.mark.parametrize(
    ("line", "name", "shape", "arguments"),
    [
        ("--shape 2,3 --seed 42", "normal", (2, 3), {"seed": 42}),
        ("--shape 2e6 --alpha 2.5 --seed run", "gamma", 2_000_000, {"alpha": 2.5, "seed": "run"}),
        (
            "--shape 1e9,1e9 --seed -1,5 --path a,7 --dtype float64 --window -1,5:50:7",
            "uniform",
            (10**9, 10**9),
            {"seed": (-1, 5), "path": ["a", 7], "dtype": "float64", "window": np.s_[-1, 5:50:7]},
        ),
        ("--shape 5,2 --weights 4,3,2 --seed 0", "multinomial", (5, 2), {"weights": [4, 3, 2], "seed": 0}),
    ],
)
def test_python_and_the_command_share_values_and_receipts(command, server, remote, line, name, shape, arguments):
    request = getattr(variate.request, name)(shape, **arguments)
    expected = remote.sample(request)
    assert_array_equal(command.sample_array(f"{name} {line}"), expected, strict=True)
    assert_array_equal(command.sample_array(f"{name} {line} --server {server.address} --receipt c.json"), expected)
    assert remote.replay(variate.Receipt.load(command.directory / "c.json")).tobytes() == expected.tobytes()
    remote.receipt(request).save(command.directory / "python.json")
    assert ": match" in command("replay python.json --server", server.address)


def test_info(command, server):
    info = command("info --server", server.address)
    assert f"version: {command('--version').split()[1]}" in info
    assert re.search(r"algorithms: v1.*distributions: .*normal.*cpu: .*max_request_bytes: \d+", info, re.DOTALL)


def test_error_names_unreachable_address(command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert address in command.get_error("sample normal --shape 3 --out x.npy --server", address, code=3)
    assert not list(command.directory.iterdir())


def test_tls_client_certificates_and_tokens(command, start_server):
    directory = command.directory
    for name in ("server", "client"):
        openssl = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN={name}"
        openssl += f" -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        subprocess.run(openssl.split(), cwd=directory, check=True, capture_output=True)
    (directory / "token").write_text("a-token-that-is-long-enough\r\n")
    files = {"tls_cert": "server.pem", "tls_key": "server.key", "tls_client_ca": "client.pem", "token_file": "token"}
    server = start_server(*(f"--{flag}={directory / name}" for flag, name in files.items()))

    draw = "sample normal --shape 3 --seed 1"
    remote_draw = f"{draw} --server {server.address} --tls-cert client.pem --tls-key client.key"
    assert command(f"{remote_draw} --tls-ca server.pem --token-file token") == command(draw)
    assert "token" in command.get_error(f"{remote_draw} --tls-ca server.pem", code=3)
    assert server.address in command.get_error(
        f"{remote_draw} --tls-ca client.pem --token-file token --timeout 1", code=3
    )


@pytest.fixture
def token_server(start_server, tmp_path):
    (tmp_path / "server_tokens").write_text(TOKEN)
    return start_server(f"--token_file={tmp_path / 'server_tokens'}")


def test_token_file_forms(command, token_server):
    line = f"info --server {token_server.address} --token-file token"
    for text in (TOKEN, f"\ufeff# comment\r\n\r\n  {TOKEN}\t# rotated\r\n", f"# comment\r{TOKEN}\rsecond-token\r"):
        (command.directory / "token").write_text(text)
        assert "version" in command(line)
    for contents, cause in [
        (b"", "must contain a token"),
        (b"# comment\n", "must contain a token"),
        (f"\nBearer {TOKEN}".encode(), "line 2"),
        (TOKEN.encode("utf-16"), "UTF-8"),
    ]:
        (command.directory / "token").write_bytes(contents)
        message = command.get_error(line)
        assert cause in message
        assert TOKEN not in message


@pytest.mark.parametrize("contents", ["", "\ufeff\r\n", "# no certificate\n"])
def test_ca_file_without_certificate_is_rejected(command, server, contents):
    (command.directory / "ca.pem").write_text(contents)
    assert "--tls-ca = ca.pem" in command.get_error(f"info --server {server.address} --tls-ca ca.pem")


def test_only_loopback_addresses_bypass_the_proxy(command, token_server):
    port = token_server.address.rpartition(":")[2]
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = dict.fromkeys(["grpc_proxy", "https_proxy", "http_proxy"], url)
        for host in ("127.0.0.1", "localhost", "dns:///localhost", "ipv4:127.0.0.1"):
            result = command.run(f"info --server {host}:{port} --token-file server_tokens", env=environment)
            assert result.returncode == 0, result.stderr
        assert not select.select([proxy], [], [], 0)[0]

        proxy.settimeout(60)
        with command.start("info --server variate.invalid:1", env=environment) as process, proxy.accept()[0] as peer:
            request = peer.recv(100)
            process.terminate()
        assert request.startswith(b"CONNECT variate.invalid:1")


def test_draw_past_max_call_seconds_is_streamed(command, start_server):
    server = start_server("--threads=1")

    def is_streaming():
        assert process.poll() is None, process.stderr.read()
        with build_opener(ProxyHandler({})).open(server.metrics_url) as metrics:
            return b'variate_calls_in_flight{method="SampleStream"} 1' in metrics.read()

    # The result is small, but each of its million rows has its own table of 4 million categories.
    np.save(command.directory / "logits.npy", np.linspace(0, 1, 4_000_000, dtype=np.float32))
    np.save(command.directory / "temperature.npy", np.linspace(1, 2, 1_000_000))
    line = "sample multinomial --logits logits.npy --temperature temperature.npy --dtype int32 --shape 1e6,1"
    with command.start(f"{line} --timeout 30 --server {server.address}") as process:
        wait_until(is_streaming)
        process.terminate()


def test_first_sample(command, variate_bin):
    environment = {**os.environ, "VARIATE_BIN": str(variate_bin)}
    output = subprocess.check_output(ROOT / "make/first-sample", env=environment, text=True, timeout=120)
    assert command("sample normal --shape 2,3 --seed 42") in output
