"""The engine inside a Python process: threads, signals, fork and memory."""

import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import variate


def test_output_is_independent_of_thread_count():
    expected = variate.local(threads=1).gamma(500_000, alpha=0.5, seed=1).tobytes()
    shared = variate.local(threads=3)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: shared.gamma(500_000, alpha=0.5, seed=1).tobytes(), range(8))) == {expected}


def test_invalid_thread_count_is_rejected():
    with pytest.raises(ValueError, match="threads"):
        variate.local(threads=0)


def test_missing_engine_error_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "variate_engine", None)
    with pytest.raises(ModuleNotFoundError, match="pip install"):
        variate.local()


@pytest.mark.parametrize("window", [None, ...], ids=["direct", "through a Request"])
def test_parameters_and_out_are_not_copied(local, window):
    loc, out = np.ones(1_000_000), np.empty(1_000_000, np.float32)
    tracemalloc.start()
    local.normal(out.shape, loc=loc, scale=0, out=out, window=window)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < out.nbytes / 10
    assert (out == 1).all()


def test_draws_leak_no_references(local):
    loc, dtype = np.zeros(4), np.dtype("float32")
    before = sys.getrefcount(loc), sys.getrefcount(dtype)
    for window in [None, ...] * 100:
        local.normal(4, loc=loc, dtype=dtype, window=window)
    assert (sys.getrefcount(loc), sys.getrefcount(dtype)) == before


def test_draw_releases_the_gil():
    """With the GIL held throughout, no thread could ever see a half-written `out`."""
    client, out, seen = variate.local(threads=1), np.zeros(2_000_000), threading.Event()

    def draw_until_seen():
        for iteration in range(1, 2000):
            client.uniform(out.shape, low=iteration, high=iteration + 1, dtype="float64", out=out)
            if seen.is_set():
                return

    ends, thread = memoryview(out)[:: out.size - 1], threading.Thread(target=draw_until_seen)
    thread.start()
    while thread.is_alive():
        first, last = ends.tolist()
        if int(first) != int(last):
            seen.set()
    assert seen.is_set()


# About 10^12 weights to read, so it cannot finish within the test's timeout.
LONG_DRAW = "client.multinomial((10**6, 10), weights=np.ones(10**6), temperature=np.linspace(1, 2, 10**6), out=out)"


def test_ctrl_c_stops_a_draw_and_the_client_stays_usable(run_python):
    output = run_python(f"""
        import os, signal, threading, time, numpy as np, variate
        signal.signal(signal.SIGINT, signal.default_int_handler)
        client, out = variate.local(threads=2), np.full((10**6, 10), -1)

        def interrupt_once_started():
            while out[0, 0] < 0:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt_once_started).start()
        try:
            {LONG_DRAW}
        except KeyboardInterrupt:
            print("stopped", client.integers(10**6, low=3, high=4).sum())
    """)
    assert output == "stopped 3000000\n"


def test_interpreter_exits_cleanly_while_a_daemon_thread_draws(run_python):
    output = run_python("""
        import threading, time, variate
        client, started = variate.local(threads=2), threading.Event()

        def draw():
            while True:
                client.normal(300_000)
                started.set()

        threading.Thread(target=draw, daemon=True).start()
        print(started.wait())
    """)
    assert output == "True\n"


def test_forked_children_get_new_seeds_while_the_parent_draws(run_python):
    output = run_python("""
        import multiprocessing, threading, variate
        client, done = variate.local(threads=3), threading.Event()

        def draw(_):
            return client.normal(4).tobytes(), hash(client.normal(10**6, seed=1).tobytes())

        def draw_until_done():
            while not done.is_set():
                draw(0)

        draws, busy = [draw(0)], threading.Thread(target=draw_until_done)
        busy.start()
        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            draws += pool.map(draw, range(6), chunksize=1)
        done.set()
        print(*(len(set(column)) for column in zip(*draws, draw(0))))
    """)
    assert output == "8 1\n"


def test_failed_allocation_raises_memory_error(run_python):
    """The engine's tables for 20 million categories exceed the address space that is left."""
    output = run_python("""
        import resource, numpy as np, variate
        client, weights = variate.local(threads=1), np.ones(20_000_000, np.float16)
        with open("/proc/self/statm") as statm:
            limit = int(statm.read().split()[0]) * resource.getpagesize() + (32 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            client.multinomial(weights.size, weights=weights, window=np.s_[-1:], seed=1)
        except MemoryError:
            print("MemoryError", client.integers(2, low=3, high=4))
    """)
    assert output == "MemoryError [3 3]\n"
