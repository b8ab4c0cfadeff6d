"""--keys and --text-keys give the values of the Python client."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

DRAW = "normal --shape 2,3 --seed 1"


@pytest.mark.parametrize(
    ("option", "value", "keys"),
    [
        ("--keys", "ada, 7", ["ada", 7]),
        ("--keys", "[-1,18446744073709551615]", [-1, 2**64 - 1]),
        ("--keys", "(path,12),(path, text:5)", [("path", 12), ("path", "5")]),
        ("--keys", "a.txt,b.txt", ["a.txt", "b.txt"]),
        ("--text-keys", "007,1e3", ["007", "1e3"]),
    ],
)
def test_list(command, local, option, value, keys):
    assert_array_equal(command.sample_array(DRAW, option, value), local.normal((2, 3), seed=1, keys=keys))


@pytest.mark.parametrize(
    ("option", "text", "keys"),
    [
        ("--keys", "\ufeffada\r\n émile \r\n\r\n", ["ada", "émile"]),
        ("--keys", "12\n-5", [12, -5]),
        ("--keys", "path,12\n(path, 5)\n", [("path", 12), ("path", 5)]),
        ("--keys", "12\ntext:a,b\n", [12, "a,b"]),
        ("--text-keys", "0012\nLovelace, Ada\n", ["0012", "Lovelace, Ada"]),
    ],
)
def test_lines(command, local, option, text, keys):
    (command.directory / "keys.txt").write_bytes(text.encode())
    assert_array_equal(command.sample_array(DRAW, option, "keys.txt"), local.normal((2, 3), seed=1, keys=keys))
    assert command.run(f"sample {DRAW} {option} -", stdin_text=text).stdout == command(
        f"sample {DRAW} {option} keys.txt"
    )


def test_array_from_a_server_has_a_receipt(command, local, server):
    keys = np.array([[1, -2], [3, 4]], ">i4").T
    np.save(command.directory / "keys.npy", keys)
    values = command.sample_array(f"{DRAW} --keys keys.npy --receipt r.json --server {server.address}")
    assert_array_equal(values, local.normal((2, 3), seed=1, keys=keys))
    assert ": match" in command("replay r.json")


@pytest.mark.parametrize(
    ("arguments", "contents", "message"),
    [
        (["--keys", ""], b"", "--keys: the value is empty"),
        (["--keys", "a,b,c"], b"", "keys"),
        (["--keys", "007,8"], b"", "leading zero"),
        (["--keys", "a,b", "--text-keys", "a,b"], b"", "only one"),
        (["--keys", "missing.txt"], b"", "cannot read missing.txt"),
        (["--keys", "keys.txt"], b"a\n\nb\n", "line 2 is blank"),
        (["--keys", "keys.txt"], b"1\n2.5\n", "line 2"),
        (["--keys", "keys.txt"], b"a1b2\n1234\n", "line 2 is an integer, but line 1 is a text"),
        (["--text-keys", "keys.txt"], "a\nb\n".encode("utf-16"), "UTF-16"),
        (["--text-keys", "keys.txt"], "a\né\n".encode("latin-1"), "keys[1]"),
        (["--keys", "keys.txt", "--out", "keys.txt"], b"a\nb\n", "keys.txt"),
    ],
)
def test_errors_name_the_cause(command, arguments, contents, message):
    (command.directory / "keys.txt").write_bytes(contents)
    assert message in command.get_error(f"sample {DRAW}", *arguments)
