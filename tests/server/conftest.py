import json
import subprocess

import pytest
from polling import TIMEOUT_SECONDS


@pytest.fixture
def get_startup_error(variate_bin):
    """`get_startup_error(*flags)` returns the cause that the server logs as it exits."""

    def run(*flags):
        command = [variate_bin / "variate-server", "--listen=127.0.0.1:0", "--metrics_listen=off", *flags]
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        assert result.returncode in (1, 2), result.stderr
        return json.loads(result.stderr.splitlines()[-1])["cause"]

    return run
