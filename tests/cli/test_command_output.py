"""The command's output formats, replays, histograms and progress bar."""

import contextlib
import hashlib
import io
import json
import os
import pty
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

UNBOUNDED_SAMPLE = "sample normal --shape 1e15 --seed 1"


@pytest.mark.parametrize(
    "draw",
    [
        "normal --dtype float16",
        "normal --dtype bfloat16",
        "cauchy --dtype float32",
        "normal --scale 1e-300 --dtype float64",
        "integers --low -128 --high 128 --dtype int8",
        f"integers --high {2**64} --dtype uint64",
        "bernoulli --p 0.5",
    ],
)
def test_every_format_has_the_same_values(command, draw):
    draw += " --shape 2,3,4 --seed 1"
    expected = command.sample_array(draw)
    as_json = json.loads(command(f"sample {draw} --format JSON"))
    assert_array_equal(np.array(as_json, expected.dtype), expected, strict=True)
    command(f"sample {draw} --out x.CSV")
    assert_array_equal(np.loadtxt(command.directory / "x.CSV", expected.dtype, delimiter=","), expected.reshape(6, 4))
    assert_array_equal(np.loadtxt(io.StringIO(command(f"sample {draw}")), expected.dtype), expected.reshape(6, 4))


@pytest.mark.parametrize("shape", ["[]", "1", "0,3", "1,1,1", "3,100001"])
def test_json_nests_any_shape(command, shape):
    draw = f"integers --high 9 --shape {shape} --seed 1"
    assert json.loads(command(f"sample {draw} --threads 1 --format json")) == command.sample_array(draw).tolist()


def test_text_columns_are_aligned(command):
    text = command("sample normal --loc [[[1,-20]],[[300,0.5]]] --scale 0 --shape 2,1,2")
    assert text == "  1  -20\n\n300  0.5\n"


def test_a_receipt_has_the_digest_of_the_raw_bytes(command):
    command("sample normal --shape 1e6 --dtype bfloat16 --out x.bin --receipt r.json")
    digest = hashlib.sha256((command.directory / "x.bin").read_bytes()).hexdigest()
    assert json.loads((command.directory / "r.json").read_text())["sha256"] == digest
    assert command("replay r.json") == f"r.json: match, sha256 {digest}\n"


def test_replay_saves_values_only_if_they_match(command):
    values = command.sample_array("gamma --alpha 1,2 --shape 3,2 --receipt r.json")
    receipt = json.loads((command.directory / "r.json").read_text())
    (command.directory / "edited.json").write_text(json.dumps(receipt, indent=2), "utf-8-sig", newline="\r\n")
    command("replay edited.json --out again.npy")
    assert_array_equal(np.load(command.directory / "again.npy"), values, strict=True)

    receipt["request"]["path"] = [{"text": "another"}]
    (command.directory / "edited.json").write_text(json.dumps(receipt))
    result = command.run("replay edited.json --out other.npy")
    assert (result.returncode, "MISMATCH" in result.stdout) == (1, True)
    assert not (command.directory / "other.npy").exists()


@pytest.mark.parametrize("draw", ["normal", "cauchy", "uniform --low 1e6 --high 1000001 --dtype float64"])
def test_histograms_count_exactly(command, draw):
    draw += " --shape 300000 --seed 1"
    values = command.sample_array(draw).astype(float)
    *lines, summary = command(f"sample {draw} --hist").splitlines()
    bars = [bar.groups() for line in lines if (bar := re.match(r" *\[(\S+), (\S+)\) +(\d+)", line))]
    assert len(bars) >= 8
    for low, high, count in bars:
        assert int(count) == ((values >= float(low)) & (values < float(high))).sum() < len(values) / 2
    assert sum(int(line.rstrip("█ ").split()[-1]) for line in lines) == len(values)
    assert f"mean {values.mean():.6g}  std {values.std():.6g}" in summary


def test_histogram_has_one_bin_per_integer_in_small_range(command):
    draw = f"integers --low {2**64 - 4} --high {2**64} --dtype uint64 --shape 1000 --seed 1"
    bars = [line.split()[:2] for line in command(f"sample {draw} --hist").splitlines()[:-1]]
    assert bars == [
        [str(x), str(n)] for x, n in zip(*np.unique(command.sample_array(draw), return_counts=True), strict=True)
    ]


@pytest.mark.parametrize(("options", "count"), [("--shape 0", 0), ("--shape 1", 1), ("--shape 9 --scale 0", 9)])
def test_histograms_of_empty_and_constant_tensors(command, options, count):
    assert f"count {count}" in command(f"sample normal --hist {options}")


def test_closed_pipe_ends_unbounded_draw(command):
    with command.start(UNBOUNDED_SAMPLE) as process:
        first = process.stdout.readline()
        process.stdout.close()
    assert first == command("sample normal --shape 1 --seed 1")


def test_progress_bar_is_drawn_on_terminal(command):
    controller, terminal = pty.openpty()
    with command.start(
        f"{UNBOUNDED_SAMPLE} --threads 1 --out /dev/null --format npy --timeout 60", stderr=terminal
    ) as process:
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError):
            while b"left" not in output:
                output += os.read(controller, 1000)
        process.terminate()
    os.close(controller)
    assert re.search(rb"\r.*\[ +\] +0% .* s left", output)


def test_timeout_ends_long_draw(command):
    message = command.get_error(f"{UNBOUNDED_SAMPLE} --hist --timeout 0.05", code=3)
    assert message == "variate: the deadline was exceeded\n"


def test_timeout_interrupts_one_long_row(command):
    np.save(command.directory / "weights.npy", np.ones(10_000_000, np.uint8))
    line = "sample multinomial --weights weights.npy --shape 1e7 --window 9999999: --seed 1 --threads 1 --timeout 0.2"
    assert "deadline" in command.get_error(line, code=3)


@pytest.mark.parametrize("window", [":,2", ":,2:3", "1,2", "-1", "1::100,2", f"1::{2**60}"])
def test_replay_writes_the_same_file(command, window):
    command("sample normal --shape 4,5 --out first.npy --receipt r.json --window", window)
    command("replay r.json --out second.npy")
    files = command.snapshot_files()
    assert files["first.npy"] == files["second.npy"]
    assert np.load(command.directory / "first.npy").shape == eval(f"full[{window}].shape", {"full": np.empty((4, 5))})


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("separator", ["\n", "\r", "\r\n\r\n", "\n\ufeff"])
def test_replay_reads_several_receipts_from_standard_input(command, indent, separator):
    receipt = json.loads(command("sample normal --shape 3 --window 0:2 --out /dev/null --receipt -"))
    text = separator.join([json.dumps(receipt, indent=indent)] * 3)
    result = command.run("replay -", stdin_text=text)
    assert (result.returncode, result.stdout.count(": match")) == (0, 3)
    invalid_line = len(text.splitlines()) + 1
    assert f"-:{invalid_line}: not a receipt" in command.get_error("replay -", stdin_text=f"{text}\ninvalid\n")


def test_non_finite_values_give_valid_json_and_histograms(command):
    draw = "normal --scale 60000 --dtype float16 --shape 100 --seed 1,2 --algorithm tensorflow"
    expected = command.sample_array(draw)
    assert {np.inf, -np.inf} <= set(expected.tolist())
    values = json.loads(command(f"sample {draw} --format json"), parse_constant=pytest.fail)
    assert [float(np.float16(value)) for value in values] == expected.tolist()
    assert command(f"sample {draw} --hist").endswith(f"non-finite {np.isinf(expected).sum()}\n")
