"""How the command reads requests."""

import json
import re
import shlex

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def get_recorded_request(command, *options):
    command("sample uniform --shape 1 --receipt r.json", *options)
    return json.loads((command.directory / "r.json").read_text())["request"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0", {"integer": "0"}),
        (" +42 ", {"integer": "42"}),
        ("-9223372036854775808", {"integer": "-9223372036854775808"}),
        ("18446744073709551615", {"unsignedInteger": "18446744073709551615"}),
        ("-1,5", {"pair": {"first": "-1", "second": "5"}}),
        ("(1, 2)", {"pair": {"first": "1", "second": "2"}}),
        ("größe-7", {"text": "größe-7"}),
        ("a,b", {"text": "a,b"}),
        ("text:42", {"text": "42"}),
        ("text: 1,2 ", {"text": " 1,2 "}),
        ("text:", {"text": ""}),
    ],
)
def test_seeds(command, text, expected):
    assert get_recorded_request(command, "--seed", text)["seed"] == expected


@pytest.mark.parametrize(
    "text", ["", "--hist", "1.5", "1e3", "0x10", "1_000", "1,000", "1,2,3", "18446744073709551616"]
)
def test_ambiguous_seed_is_rejected(command, text):
    assert "--seed" in command.get_error("sample uniform --shape 1 --seed", text)


def test_paths(command):
    path = get_recorded_request(command, "--path", "layer3, -7,text:7", "--path", "text:a,b", "--path=8")["path"]
    assert path == [{"text": "layer3"}, {"integer": "-7"}, {"text": "7"}, {"text": "a,b"}, {"integer": "8"}]


@pytest.mark.parametrize(("algorithm", "pattern"), [("v1", r"\d+"), ("aes", "text:[0-9a-f]{64}")])
def test_generated_seed_is_printed_and_replays(command, algorithm, pattern):
    arguments = f"sample normal --shape 5 --algorithm {algorithm}"
    first = command.run(arguments)
    again = command.run(arguments, "--seed", re.fullmatch(rf"seed: ({pattern})\n", first.stderr)[1])
    assert (again.stdout, again.stderr) == (first.stdout, "")
    assert command(arguments) != first.stdout


@pytest.mark.parametrize(
    ("text", "expected"), [("2, 3", (2, 3)), ("(3,)", (3,)), ("[]", ()), ("1.5e3", (1500,)), ("0,5", (0, 5))]
)
def test_shapes(command, text, expected):
    assert command.sample_array("normal --shape", text).shape == expected


@pytest.mark.parametrize("window", [":,2:5", "1::2, -3:", "2", "...,-1", "1,2,3", "0,...,::4", "3:1", "-99:99"])
def test_windows_match_numpy_indexing(command, window):
    full = command.sample_array("normal --shape 4,7,9 --seed 1")
    expected = eval(f"full[{window}]", {"full": full})
    assert_array_equal(command.sample_array("normal --shape 4,7,9 --seed 1 --window", window), expected, strict=True)


def test_negative_infinite_and_extreme_values(command):
    assert (command.sample_array("truncated-normal --low -inf --high -.5e1 --shape 99") <= -5).all()
    assert (
        command("sample integers --low -9223372036854775808 --high=-9223372036854775807 --shape 1") == f"{-(2**63)}\n"
    )
    top = f"sample integers --low {2**64 - 1} --high {2**64} --dtype UINT64 --shape 1"
    assert command(top) == f"{2**64 - 1}\n"
    assert command("sample integers --low 9.007199254740993e15 --high 9007199254740994 --shape 1") == f"{2**53 + 1}\n"
    assert command("sample Multinomial --logits -inf,0,-INF --replacement --top_k 2 --shape 2") == "1\n1\n"


def test_lists(command):
    assert command.sample_array("normal --scale 0 --shape 2,2 --loc", "[[1, -2], [3, 4e1]]").tolist() == [
        [1, -2],
        [3, 40],
    ]
    assert command.sample_array("normal --scale 0 --shape 2,2 --loc [1],[2]").tolist() == [[1, 1], [2, 2]]
    extremes = command.sample_array(f"integers --low {2**64 - 2},0 --high {2**64 - 1},1 --dtype uint64 --shape 2")
    assert extremes.tolist() == [2**64 - 2, 0]
    full_range = "sample integers --dtype uint64 --shape 2 --seed 1 --high"
    assert command(full_range, f"{2**64},{2**64}") == command(full_range, 2**64)


@pytest.mark.parametrize("dtype", ["<f8", ">f8", ">f4", ">f2", ">i2", "<i8", ">u4", "u1", "?"])
@pytest.mark.parametrize(("order", "version"), [("C", (1, 0)), ("F", (2, 0)), ("F", (3, 0))])
def test_npy_parameters_in_any_form(command, dtype, order, version):
    loc = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    with (command.directory / "loc.npy").open("wb") as file:
        np.lib.format.write_array(file, loc, version)
    assert_array_equal(command.sample_array("normal --loc loc.npy --scale 0 --shape 2,3,4"), loc)


@pytest.mark.parametrize(
    ("array", "corrupt", "cause"),
    [
        (np.ones(3), lambda data: data[:-1], "23 bytes of data"),
        (np.ones(3), lambda data: data[:20], "ends within its header"),
        (np.ones(3), lambda data: b"1,2,3\n", "not a .npy file"),
        (np.ones(3), lambda data: data.replace(b"(3,), }" + b" " * 12, b"(1e18,1e18,1e18), }"), "shape"),
        (np.ones(3, complex), bytes, "c16"),
        (np.array([None]), bytes, '"O"'),
        (np.ones(3, "f4,f4"), bytes, "descr"),
    ],
)
def test_invalid_npy_files_are_rejected(command, array, corrupt, cause):
    file = command.directory / "loc.npy"
    np.save(file, array)
    file.write_bytes(corrupt(file.read_bytes()))
    message = command.get_error("sample normal --shape 3 --loc loc.npy")
    assert "loc.npy" in message
    assert cause in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "name a command"),
        ("sample --shape 3", "name a distribution"),
        ("sample norml --shape 3", "norml"),
        ("sample normal", "--shape"),
        ("sample gamma --shape 3", "--alpha"),
        ("sample gamma --shape 3 --alpha -1", "alpha"),
        ("sample normal --shape 3 --sigma 2", "--sigma"),
        ("sample normal --shape 3 4", "4"),
        ("sample normal --shape 3 --loc 1 --loc 2", "--loc"),
        ("sample normal --shape 3 --loc abc", "abc"),
        ("sample normal --shape 3 --loc 1,,2", "--loc"),
        ("sample normal --shape 3 --loc [[1,2],[3]]", "differ in length"),
        ("sample normal --shape 3 --loc [1,[2]]", "differ in length"),
        ("sample normal --shape 3 --loc missing.npy", "missing.npy"),
        ("sample truncated_normal --shape 3 --high 1e999", "does not fit"),
        ("sample integers --shape 3 --high 2.5", "not an integer"),
        ("sample normal --shape 1,000", "thousands"),
        ("sample normal --shape -1", "negative"),
        ("sample normal --shape 1e30", "does not fit"),
        ("sample normal --shape 3 --dtype float8", "float8"),
        ("sample normal --shape 3 --window 3", "outside axis 0"),
        ("sample normal --shape 3 --window ::-1", "step"),
        ("sample normal --shape 3 --window 1,1", "2 axes"),
        ("sample normal --shape 3 --out x.xlsx", "--format"),
        ("sample normal --shape 3 --out x.json --receipt ./x.json", "same file"),
        ("sample truncated_normal --shape 3 --low 0", "--high inf for a one-sided interval, or --high (loc + 2"),
        ("sample truncated_normal --shape 3 --high 0", "--low -inf for a one-sided interval, or --low (loc - 2"),
        (f"sample integers --shape 2 --low -1,{2**63} --high 5", "does not fit int64"),
        ("sample permutation --shape 5 --n [5]", "n = "),
        ("sample normal --shape 3 --format npy --receipt -", "standard output"),
        ("sample normal --shape 3 --tls", "--server"),
    ],
)
def test_errors_name_the_cause_and_leave_no_file(command, line, cause):
    assert cause in command.get_error(line)
    assert not list(command.directory.iterdir())


def test_every_distribution_has_examples_that_run(command):
    names = re.search(r"^distributions: (.*)", command("info"), re.MULTILINE)[1].split(", ")
    for name in names:
        examples = re.findall(r"^  variate (.*)", command(f"sample {name} --help"), re.MULTILINE)
        assert len(examples) == 3
        for example in examples:
            command("", *shlex.split(example))
