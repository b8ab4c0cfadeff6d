import subprocess

import numpy as np
import pytest


class Command:
    """Runs `variate` in a directory. A string is split at spaces; further arguments are passed unchanged."""

    def __init__(self, program, directory):
        self.program, self.directory = program, directory

    def start(self, line, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen([self.program, *line.split(), *map(str, arguments)], cwd=self.directory, **options)

    def run(self, line, *arguments, stdin_text="", **options):
        with self.start(line, *arguments, **{"stdin": subprocess.PIPE, **options}) as process:
            out, errors = process.communicate(stdin_text if process.stdin else None)
        return subprocess.CompletedProcess(process.args, process.returncode, out, errors)

    def __call__(self, line, *arguments):
        """Returns the output of a run that must succeed."""
        result = self.run(line, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def get_error(self, line, *arguments, code=2, **options):
        """Returns the message of a run that must fail."""
        result = self.run(line, *arguments, **options)
        assert result.returncode == code, result.stderr
        assert not result.stdout
        return result.stderr

    def sample_array(self, line, *arguments):
        """Returns the result of `variate sample`, as NumPy reads it."""
        self(f"sample {line}", *arguments, "--out", "result.npy")
        return np.load(self.directory / "result.npy")

    def snapshot_files(self):
        """Returns the contents of every regular file in the directory, hidden ones included."""
        return {path.name: path.read_bytes() for path in self.directory.iterdir() if path.is_file()}


@pytest.fixture
def command(variate_bin, tmp_path):
    return Command(variate_bin / "variate", tmp_path)
