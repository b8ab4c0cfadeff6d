"""The remote clients' calls, timeouts, cancellation, signals and fork."""

import asyncio
import pickle

import grpc
import numpy as np
import pytest
from polling import TIMEOUT_SECONDS
from relay import STREAMED_SIZE, BlockingFault, create_fault

import variate


@pytest.mark.parametrize(
    ("size", "method"),
    [(16, "Sample"), (1_048_000, "Sample"), (2**20, "SampleStream"), (STREAMED_SIZE, "SampleStream")],
)
def test_draw_makes_one_call(draw, relay, local, size, method):
    assert np.array_equal(draw(size, relay.address), local.normal(size, seed=1))
    assert relay.calls == [method]


def test_sizes_around_the_reply_limit(remote, local):
    for seed in 1, "x" * 60_000:
        limit = 2**22 - (len(seed) if isinstance(seed, str) else 0)
        for size in range(limit - 200, limit + 1, 40):
            assert np.array_equal(remote.bernoulli(size, p=1, seed=seed), np.ones(size, bool))


def test_batch_makes_one_call(relay):
    with variate.connect(relay.address) as client:
        assert len(client.batch([variate.request.normal(16)] * 256)) == 256
    assert relay.calls == ["SampleBatch"]


def test_parameter_may_exceed_the_reply_limit(remote):
    loc = np.arange(1_000_000.0)
    assert np.array_equal(remote.normal(loc.shape, loc=loc, scale=0), loc)


@pytest.mark.parametrize("size", [16, STREAMED_SIZE])
def test_timeout_ends_a_call(draw, relay, size):
    relay.faults = [BlockingFault()]
    with pytest.raises(TimeoutError, match=relay.address):
        draw(size, relay.address, timeout=0.1)


def test_with_timeout_does_not_modify_the_original_client(relay):
    with variate.connect(relay.address) as client:
        relay.faults = [BlockingFault()]
        with pytest.raises(variate.DeadlineExceededError):
            client.with_timeout(0.1).normal(4)
        relay.faults = [create_fault(grpc.StatusCode.RESOURCE_EXHAUSTED, pushback="200")]
        assert client.normal(4).size == 4


def test_closing_the_chunks_cancels_the_call(relay):
    fault = BlockingFault()

    def send_one_reply(replies, context):
        yield next(replies)
        fault(replies, context)

    relay.faults = [send_one_reply]
    with variate.connect(relay.address) as client:
        chunks = client.chunks(variate.request.normal(STREAMED_SIZE))
        next(chunks)
        assert fault.started.wait(TIMEOUT_SECONDS)
        chunks.close()
        assert fault.ended.wait(TIMEOUT_SECONDS)


@pytest.mark.parametrize("size", [16, STREAMED_SIZE])
def test_cancelling_a_task_cancels_its_call(relay, size):
    relay.faults = [fault := BlockingFault()]

    async def cancel():
        async with variate.aio.connect(relay.address) as client:
            task = asyncio.create_task(client.normal(size))
            await asyncio.to_thread(fault.started.wait, TIMEOUT_SECONDS)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            return await asyncio.to_thread(fault.ended.wait, TIMEOUT_SECONDS)

    assert asyncio.run(cancel())


def test_asyncio_methods_match_the_blocking_client(server, remote):
    small, large = variate.request.normal(4), variate.request.normal(STREAMED_SIZE)
    expected = remote.sample(large)

    async def use(client):
        async with client:
            assert np.array_equal(np.concatenate([chunk async for chunk in client.chunks(large)]), expected)
            batch = await client.batch([small, large])
            assert np.array_equal(batch[0], remote.sample(small))
            assert np.array_equal(batch[1], expected)
            receipt = await client.receipt(large)
            assert receipt.sha256 == variate.Receipt.of(large, expected).sha256
            assert np.array_equal(await client.replay(receipt), expected)
            assert await client.server_info() == remote.server_info()

    asyncio.run(use(pickle.loads(pickle.dumps(variate.aio.connect(server.address)))))


def test_asyncio_client_outlives_its_first_event_loop(server, remote):
    client = variate.aio.connect(server.address)
    for seed in range(3):
        assert np.array_equal(asyncio.run(client.normal(4, seed=seed)), remote.normal(4, seed=seed))


def test_package_version_equals_server_version(remote):
    assert remote.server_info().version == variate.__version__


def test_client_stays_usable_after_ctrl_c_while_grpc_holds_a_lock(run_python, server):
    script = """
        import itertools, sys, threading, variate
        from concurrent.futures import ThreadPoolExecutor

        def interrupt_before_unlocking(index):
            indices = itertools.count()

            def trace(frame, event, argument):
                if frame.f_code is threading.Condition.__exit__.__code__ and next(indices) == index:
                    raise KeyboardInterrupt

            sys.settrace(trace)

        with variate.connect(sys.argv[1]) as client, ThreadPoolExecutor(1) as other_thread:
            for index in range(6):
                chunks = client.chunks(variate.request.normal(2**60), max_elements=4)
                next(chunks)
                try:
                    interrupt_before_unlocking(index)
                    sum(chunks)
                except KeyboardInterrupt:
                    print(other_thread.submit(client.normal, 1_500_000).result().size)
    """
    assert run_python(script, server.address).split() == ["1500000"] * 6


FORK = """
    import os, sys, variate
    client = variate.connect(sys.argv[1])
    chunks = client.chunks(variate.request.normal(10**10), max_elements=4)
    if sys.argv[2] == "used":
        next(chunks)
    if os.fork() == 0:
        for draw in lambda: client.normal(4), lambda: next(chunks):
            try:
                print(draw().size, end=" ", flush=True)
            except variate.ForkError:
                print("rejected", end=" ", flush=True)
        del client
        sys.exit()
    print(os.wait()[1], client.normal(4).size)
"""


@pytest.mark.parametrize(("before_fork", "in_child"), [("unused", "4 4"), ("used", "rejected rejected")])
def test_forked_child_draws_or_raises_fork_error(run_python, server, before_fork, in_child):
    assert run_python(FORK, server.address, before_fork) == f"{in_child} 0 4\n"


def test_unary_call_past_max_call_seconds_is_streamed(draw, relay, local):
    relay.faults = [create_fault(grpc.StatusCode.INVALID_ARGUMENT, details="the limit is 600 (max_call_seconds)")]
    assert np.array_equal(draw(16, relay.address), local.normal(16, seed=1))
    assert relay.calls == ["Sample", "SampleStream"]


@pytest.mark.parametrize("method", ["sample", "batch"])
def test_real_max_call_seconds_rejection_starts_a_stream(remote, monkeypatch, method):
    """The draw would read 2 * 10^12 weights, so the test stops it where the stream starts."""

    class StreamStartedError(Exception):
        pass

    def start_stream(stream):
        raise StreamStartedError

    monkeypatch.setattr(remote, "_stream", start_stream)
    temperature, weights = np.linspace(1, 2, 10**6, dtype=np.float32), np.ones(2 * 10**6, np.float16)
    request = variate.request.multinomial((10**6, 1), weights=weights, temperature=temperature, dtype="int32")
    with pytest.raises(StreamStartedError):
        remote.sample(request) if method == "sample" else remote.batch([request])
