"""A failed run leaves every existing file unchanged, and no output replaces an input."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from polling import wait_until

SAMPLE = "sample normal --shape 3"


@pytest.fixture
def existing_files(command):
    """Creates a receipt, a parameter and an older output, and returns their contents."""
    command(f"{SAMPLE} --out loc.npy --receipt r.json")
    (command.directory / "old.bin").write_text("old")
    return command.snapshot_files()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_preserves_existing_files(command, number):
    (command.directory / "r.json").write_text("old")
    os.mkfifo(pipe := command.directory / "pipe")
    # The receipt goes to a pipe without a reader, so the first run blocks with its .npy file open.
    for options in ("--out r.json --format npy --receipt pipe", "--out /dev/null --format raw --receipt r.json"):
        restore_default_handler = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
        with command.start(f"sample normal --shape 1e15 {options}", preexec_fn=restore_default_handler) as process:
            wait_until(lambda: list(command.directory.glob(".*.part")))
            process.send_signal(number)
        assert process.returncode == -number
        assert sorted(command.directory.iterdir()) == [pipe, command.directory / "r.json"]
        assert (command.directory / "r.json").read_text() == "old"


def test_a_failed_write_leaves_no_file(command):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    draw = "sample normal --shape 1e6 --receipt r.json"
    assert "x.npy: File too large" in command.get_error(f"{draw} --out x.npy", code=3, preexec_fn=limit_file_size)
    assert "No space left" in command.get_error(f"{draw} --out /dev/full", code=3)
    assert "No such file" in command.get_error(f"{draw} --out missing/x.npy", code=3)
    assert "needs at least" in command.get_error(
        "sample normal --shape 1e18 --out x.npy", code=3, preexec_fn=limit_file_size
    )
    assert not list(command.directory.iterdir())


def test_replacing_a_file_keeps_its_mode_and_its_links(command):
    (private := command.directory / "private.npy").touch(0o600)
    (command.directory / "link.npy").symlink_to(private)
    command("sample normal --shape 3 --out link.npy")
    assert (np.load(private).shape, private.stat().st_mode & 0o777) == ((3,), 0o600)


def test_dangling_symbolic_links_are_followed(command):
    (command.directory / "sub").mkdir()
    (command.directory / "sub/second.npy").symlink_to("target.npy")
    (link := command.directory / "first.npy").symlink_to("sub/second.npy")
    assert "same file" in command.get_error(f"{SAMPLE} --out first.npy --receipt sub/target.npy")
    command(f"{SAMPLE} --out first.npy")
    assert link.is_symlink()
    assert np.load(command.directory / "sub/target.npy").shape == (3,)

    (command.directory / "cycle.npy").symlink_to("cycle.npy")
    assert "symbolic links" in command.get_error(f"{SAMPLE} --out cycle.npy", code=3)


@pytest.mark.parametrize("descriptors", [[2], [0, 2], [1, 2], [0, 1, 2]])
def test_closed_standard_descriptors_do_not_corrupt_files(command, descriptors):
    line = f"{SAMPLE} --out a.npy --receipt r.json"
    assert command.run(line, preexec_fn=lambda: [os.close(number) for number in descriptors]).returncode == 0
    command("replay r.json --out b.npy")
    files = command.snapshot_files()
    assert files["a.npy"] == files["b.npy"]


@pytest.mark.parametrize("fault", ["full", "closed", "broken pipe"])
@pytest.mark.parametrize(
    "line",
    [
        f"{SAMPLE} --hist --out old.bin --receipt r.json",
        f"{SAMPLE} --out old.bin --receipt -",
        f"{SAMPLE} --receipt r.json",
        "replay r.json --out old.bin",
        "--help",
    ],
)
def test_failed_write_to_standard_output_preserves_files(command, existing_files, line, fault):
    def break_standard_output():
        os.dup2(os.open("/dev/full", os.O_WRONLY) if fault == "full" else os.pipe()[1], 1)
        if fault == "closed":
            os.close(1)

    result = command.run(line, preexec_fn=break_standard_output)
    assert result.returncode == (-signal.SIGPIPE if fault == "broken pipe" else 3)
    assert command.snapshot_files() == existing_files


@pytest.mark.parametrize("output", ["old.bin", "new.bin"])
def test_failed_second_rename_undoes_the_first(command, existing_files, output):
    # The histogram exceeds the pipe's capacity, so the run cannot commit before it is read.
    line = f"sample integers --high 1000 --shape 1e6 --hist --bins 1000 --out {output} --receipt blocked"
    with command.start(line, pipesize=4096) as process:
        wait_until(lambda: len(list(command.directory.glob(".*.part"))) == 2)
        (command.directory / "blocked").mkdir()
        assert "cannot write blocked" in process.communicate()[1]
    assert process.returncode == 3
    assert command.snapshot_files() == existing_files


@pytest.mark.parametrize(
    "line",
    [
        "replay r.json --out r.json",
        "replay r.json --out symbolic.json",
        "replay symbolic.json --out ./r.json",
        "replay r.json --out hard.json",
        "replay - --out r.json",
        f"{SAMPLE} --loc loc.npy --out loc.npy",
        f"{SAMPLE} --loc loc.npy --receipt loc.npy",
        f"{SAMPLE} --server SERVER --token-file old.bin --out old.bin",
        f"{SAMPLE} --server SERVER --tls-ca ca.pem --receipt ca.pem",
    ],
)
def test_output_that_is_an_input_is_rejected(command, server, existing_files, line):
    (command.directory / "symbolic.json").symlink_to("r.json")
    (command.directory / "hard.json").hardlink_to(command.directory / "r.json")
    (command.directory / "ca.pem").write_text("-----BEGIN CERTIFICATE-----\n")
    expected = command.snapshot_files()
    with (command.directory / "r.json").open() as receipt:
        assert "same file as the input" in command.get_error(line.replace("SERVER", server.address), stdin=receipt)
    assert command.snapshot_files() == expected


def test_input_is_not_replaced_through_redirection_or_missing_directory(command, existing_files):
    with (command.directory / "r.json").open("a") as receipt:
        assert "same file as the input" in command.get_error("replay r.json", stdout=receipt, stdin=subprocess.DEVNULL)
    assert "No such file" in command.get_error("replay r.json --out missing/../r.json", code=3)
    assert command.snapshot_files() == existing_files
