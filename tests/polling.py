"""Polling with a timeout, for every pytest suite."""

import contextlib
import time

TIMEOUT_SECONDS = 120


def wait_until(condition, *ignored_errors):
    """Polls `condition()` and returns its first true result. `ignored_errors` count as false until the timeout."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(*ignored_errors):
            if result := condition():
                return result
        time.sleep(0.02)
    result = condition()
    assert result, f"the condition was still false after {TIMEOUT_SECONDS} s"
    return result
