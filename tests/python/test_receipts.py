"""Receipts, and the conformance file that every client must reproduce."""

import hashlib
import json
import os
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest

import variate

CONFORMANCE = Path(__file__).parents[1] / "conformance/receipts.jsonl"
SHARED_CASES = [
    json.loads(line) for line in (CONFORMANCE.parents[1] / "clients/receipt_cases.jsonl").read_bytes().splitlines()
]


@pytest.fixture
def receipt(local):
    options = {"seed": (-1, 2**64 - 1), "path": ["é", 2**63], "dtype": "bfloat16", "window": np.s_[1:, ::2]}
    return local.receipt(variate.request.truncated_normal((3, 4), loc=np.arange(4), low=-1, high=np.inf, **options))


def test_conformance(client):
    lines = CONFORMANCE.read_text(encoding="utf-8").splitlines()
    assert len(lines) >= 25
    for line in lines:
        case, receipt = json.loads(line), variate.Receipt.from_json(line)
        assert hashlib.sha256(client.sample(receipt.request).tobytes()).hexdigest() == case["sha256"], case["name"]
        rewritten = variate.Receipt.from_json(receipt.to_json())
        assert client.receipt(rewritten.request).sha256 == case["sha256"], case["name"]


def test_receipt_holds_seed_algorithm_and_digest(client):
    request = variate.request.poisson(5, rate=3)
    values = client.sample(request)
    assert json.loads(variate.Receipt.of(request, values).to_json()) == {
        "request": {
            "shape": ["5"],
            "dtype": "DTYPE_INT64",
            "seed": {"integer": str(request.seed)},
            "algorithm": "v1",
            "poisson": {"rate": 3},
        },
        "sha256": hashlib.sha256(values.astype("<i8").tobytes()).hexdigest(),
    }


def test_command_replays_saved_receipt(receipt, variate_bin, tmp_path):
    receipt.save(tmp_path / "receipt.json")
    assert subprocess.run([variate_bin / "variate", "replay", tmp_path / "receipt.json"]).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_reformatted_receipt_loads(client, receipt, tmp_path, encoding):
    text = json.dumps(json.loads(receipt.to_json()), indent=2, ensure_ascii=False)
    (file := tmp_path / "r.json").write_text(
        text.replace(receipt.sha256, receipt.sha256.upper()), encoding, newline="\r\n"
    )
    assert client.replay(variate.Receipt.load(file)).tobytes() == client.sample(receipt.request).tobytes()


def test_digest_mismatch_is_reported(client, receipt):
    with pytest.raises(variate.ReceiptError, match=receipt.sha256):
        client.replay(variate.Receipt(receipt.request, "0" * 64))


def format_receipt(**fields):
    return json.dumps({"request": {"seed": {"integer": 1}, **fields}, "sha256": "0" * 64})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Expecting value"),
        ("[]", "JSON object"),
        ('{"request": {}, "sha256": "abc"}', "64 hexadecimal digits"),
        (format_receipt(), "distribution"),
        (format_receipt(normal={}, seed=None), "seed"),
        (format_receipt(normal={"mean": 1}), "mean"),
        (format_receipt(normal={}, window=[{}]), "window"),
        (format_receipt(normal={"locArray": {"doubleValues": [1], "shape": [2]}}), "loc"),
        (format_receipt(normal={"locArray": {"doubleValues": [1], "intValues": [2]}}), "loc"),
        (format_receipt(integers={"highDecimal": "ten"}), "high"),
        (format_receipt(integers={"highDecimal": "1_0"}), "high"),
        (format_receipt(normal={"locArray": {"doubleValues": [1], "shape": [-1]}}), "loc"),
        (format_receipt(normal={"locArray": {"doubleValues": [1], "dtype": "DTYPE_INT8"}}), "loc"),
        (format_receipt(normal={"locArray": {"data": "AA*AA", "dtype": "DTYPE_INT8", "shape": [3]}}), "base64"),
        (format_receipt(normal={}).replace("{", '{"sha256": "", ', 1), "only once"),
        (format_receipt(normal={}, seed={"integer": 2.0**53}), "integer = .*decimal digits"),
        (format_receipt(normal={}, path=[{"integer": "9007199254740993.0"}]), "integer = .*decimal digits"),
        (format_receipt(normal={"scale": "1_0"}), "scale"),
        (format_receipt(normal={}, dtype=True), "dtype"),
        (format_receipt(normal={}).encode("utf-16"), "UTF-16"),
    ],
)
def test_invalid_receipt_is_rejected(text, cause):
    with pytest.raises(variate.ReceiptError, match=cause):
        variate.Receipt.from_json(text)


@pytest.mark.parametrize("case", SHARED_CASES, ids=lambda case: case["name"])
def test_accepts_the_same_receipts_as_the_other_clients(local, case):
    for text in case["text"], case["text"].encode():
        if "error" in case:
            with pytest.raises(variate.ReceiptError, match=case["error"]):
                variate.Receipt.from_json(text)
        else:
            receipt = variate.Receipt.from_json(text)
            assert local.receipt(receipt.request).sha256 == receipt.sha256


def test_receipt_replays_after_a_parameter_buffer_is_reused(client, tmp_path):
    loc = np.arange(4.0)
    request = variate.request.normal(4, loc=loc)
    expected = client.sample(request)
    loc[:] = 9
    variate.Receipt.of(request, expected).save(tmp_path / "r.json")
    assert client.replay(variate.Receipt.load(tmp_path / "r.json")).tolist() == expected.tolist()


@pytest.mark.parametrize("result", [np.zeros(3, np.float32), np.zeros(4), [0.0] * 4])
def test_result_of_another_size_or_dtype_is_rejected(result):
    with pytest.raises(variate.InvalidRequestError, match=r"result = .*4 elements of float32"):
        variate.Receipt.of(variate.request.normal(4), result)


def test_failed_save_preserves_the_existing_file(run_python, tmp_path):
    (file := tmp_path / "r.json").write_text("previous")
    script = """
        import errno, resource, sys, variate
        receipt = variate.Receipt(variate.request.normal(1000, loc=range(1000)), "0" * 64)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try:
            receipt.save(sys.argv[1])
        except OSError as error:
            print(errno.errorcode[error.errno], error.filename)
    """
    assert run_python(script, file) == f"EFBIG {file}\n"
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_text() == "previous"


@pytest.mark.parametrize("target_exists", [False, True])
def test_save_writes_the_target_of_a_symbolic_link(receipt, tmp_path, target_exists):
    link, target = tmp_path / "link.json", tmp_path / "target.json"
    link.symlink_to(target.name)
    if target_exists:
        target.touch(0o600)
    receipt.save(link)
    assert link.is_symlink()
    assert variate.Receipt.load(target).sha256 == receipt.sha256
    if target_exists:
        assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_save_writes_to_a_pipe(receipt):
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as reader:
        with open(write_end, "wb"):
            receipt.save(f"/dev/fd/{write_end}")
        assert variate.Receipt.from_json(reader.read()).sha256 == receipt.sha256
