"""variate.Generator's seeds, copies, children and threads."""

import base64
import copy
import hashlib
import json
import pickle
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.random import SeedSequence
from numpy.testing import assert_array_equal

import variate

RECORDED_PICKLE = base64.b64decode(
    "gAWVHQIAAAAAAACMB3ZhcmlhdGWUjAlHZW5lcmF0b3KUk5QpgZSMFG51bXB5LnJhbmRvbS5fcGlja2xllIwUX19iaXRfZ2VuZXJhdG9yX2N0b3KU"
    "k5SMHHZhcmlhdGUuX251bXB5LmJpdF9nZW5lcmF0b3KUjAxWYXJpYXRlUENHNjSUk5SFlFKUfZQojA1iaXRfZ2VuZXJhdG9ylGgIjAVzdGF0ZZR9"
    "lChoDooQzIzU1ziLnyTG7DusF+cnPowDaW5jlIoQL/LLKLwT0xCANSaaxCCebHWMCmhhc191aW50MzKUSwCMCHVpbnRlZ2VylEsAaAB9lCiMBHNl"
    "ZWSUjAR0ZXh0lIwEcGF0aJQpjApjYWxsX2NvdW50lEsBdXWMGm51bXB5LnJhbmRvbS5iaXRfZ2VuZXJhdG9ylIwbX19weXhfdW5waWNrbGVfU2Vl"
    "ZFNlcXVlbmNllJOUaBiMDFNlZWRTZXF1ZW5jZZSTlEoiouoDToeUUpQoaAeMDF9UZXh0RW50cm9weZSTlGgVhZRSlEsAjBNudW1weS5fY29yZS5u"
    "dW1lcmljlIwLX2Zyb21idWZmZXKUk5QolhAAAAAAAAAANvxV0XB74v0nwcl1kgfi+pSMBW51bXB5lIwFZHR5cGWUk5SMAnU0lImIh5RSlChLA4wB"
    "PJROTk5K/////0r/////SwB0lGJLBIWUjAFDlHSUUpRLBCl0lGKGlGJOfZSHlGIu"
)


def hash_text(text):
    return struct.unpack("<QQ", hashlib.sha256(text.encode()).digest()[:16])


def draw_from_both_sources(rng):
    return [rng.random(), *rng.normal(size=3), *rng.permutation(9), rng.bit_generator.random_raw()]


@pytest.mark.parametrize(
    ("seed", "request_seed", "path"),
    [
        (42, 42, []),
        (np.uint64(2**64 - 1), 2**64 - 1, []),
        ([42], 42, []),
        (SeedSequence(42), 42, []),
        ("42", "42", []),
        (np.array([42, 0]), (42, 0), []),
        (2**64, hash_text("10000000000000000"), []),
        (range(9, 12), hash_text("9,a,b"), []),
        ([], hash_text(""), []),
        (SeedSequence(42, spawn_key=(3, 1)), 42, [3, 1]),
        (SeedSequence(42, spawn_key=(2**64,)), hash_text("2a/10000000000000000"), []),
        (SeedSequence(42, spawn_key=(0,) * 255), 42, [0] * 255),
        (SeedSequence(42, spawn_key=(0,) * 256), hash_text("2a/" + ",".join("0" * 256)), []),
    ],
)
def test_seeds_map_as_specified(seed, request_seed, path, local):
    rng = variate.Generator(seed)
    for index in range(2):
        assert_array_equal(rng.random(5), local.uniform(5, seed=request_seed, path=[*path, index], dtype="float64"))


@pytest.mark.parametrize("seed", [-1, [1, -1], 1.5, [1.5], object()])
def test_invalid_seed_raises_numpys_exception(seed):
    with pytest.raises((TypeError, ValueError)) as expected:
        np.random.default_rng(seed)
    with pytest.raises(expected.type):
        variate.Generator(seed)


def test_unseeded_generators_differ_and_can_be_replayed():
    rng = variate.Generator()
    values = draw_from_both_sources(rng)
    assert values != draw_from_both_sources(variate.Generator())
    assert values == draw_from_both_sources(variate.Generator(rng.bit_generator.seed_seq.entropy))


@pytest.mark.parametrize("create", [variate.Generator, np.random.default_rng, np.random.PCG64, np.random.RandomState])
def test_generator_as_seed_is_advanced(create):
    source = create(1)
    first, second = variate.Generator(source).random(), variate.Generator(source).random()
    assert first != second
    assert first == variate.Generator(create(1)).random()


def test_default_rng_returns_the_generator():
    rng = variate.Generator(1)
    assert np.random.default_rng(rng) is rng


@pytest.mark.parametrize("seed", [7, "text", 2**100])
def test_children_extend_the_path(seed, client):
    rng = variate.Generator(seed, client=client)
    request_seed = rng.bit_generator.state["variate"]["seed"]
    rng.spawn(2)
    grandchild = rng.spawn(1)[0].spawn(2)[1]
    assert type(grandchild) is variate.Generator
    assert grandchild.random() == client.uniform((), seed=request_seed, path=[2, 1, 0], dtype="float64")
    assert rng.random() == variate.Generator(seed).random()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
@pytest.mark.parametrize("seed", [None, "text"])
def test_copy_continues_independently(duplicate, seed, client):
    rng = variate.Generator(seed, client=client)
    draw_from_both_sources(rng)
    rng.spawn(1)
    other = duplicate(rng)
    assert type(other) is variate.Generator
    assert draw_from_both_sources(rng) == draw_from_both_sources(other)
    assert draw_from_both_sources(rng.spawn(1)[0]) == draw_from_both_sources(other.spawn(1)[0])


def test_recorded_pickle_loads():
    expected = variate.Generator("text")
    expected.random()
    assert draw_from_both_sources(pickle.loads(RECORDED_PICKLE)) == draw_from_both_sources(expected)


def test_bit_generator_state_restores_another_generator_through_json():
    rng, other = variate.Generator([1, 2]).spawn(1)[0], variate.Generator()
    draw_from_both_sources(rng)
    draw_from_both_sources(other)
    other.bit_generator.state = json.loads(json.dumps(rng.bit_generator.state))
    assert draw_from_both_sources(other) == draw_from_both_sources(rng)
    with pytest.raises(ValueError, match=r"must be the state of a variate\.Generator"):
        rng.bit_generator.state = np.random.PCG64().state


def test_jumped_and_advanced_bit_generators_give_other_streams():
    base = variate.Generator(1).bit_generator
    sources = [base.jumped(), base.jumped(2), copy.copy(base).advance(10), base]
    assert len({variate.Generator(source).random() for source in sources}) == 4
    assert variate.Generator(base.jumped(2)).random() == variate.Generator(base.jumped().jumped()).random()


def test_loop_of_single_draws_equals_arrays_of_one():
    """The engine computes ahead once a call repeats."""

    def run_loop(size):
        rng, values = variate.Generator(1), []
        initial = rng.bit_generator.state
        for step in range(300):
            values += [rng.normal(size=size), rng.normal(step // 50, 2, size), rng.poisson(step, size)]
            values += [rng.integers(-9, 9, size, np.int8), rng.random(size, np.float32), rng.gamma(0.5, size=size)]
            if step % 100 == 10:
                rng.bit_generator.state = initial if step < 100 else variate.Generator(step).bit_generator.state
        return np.hstack(values)

    assert_array_equal(run_loop(None), run_loop(1))


def test_repeated_invalid_call_is_always_rejected():
    rng = variate.Generator(1)
    for _ in range(10):
        rng.normal(0, 0.0)
        for scale in [-0.0, np.inf]:
            with pytest.raises(ValueError, match=r"^scale = "):
                rng.normal(0, scale)
    assert rng.bit_generator.state["variate"]["call_count"] == 10


def test_threads_never_share_a_call():
    rng, serial = variate.Generator(1), variate.Generator(1)
    # A NumPy integer as the size takes the path through Python, and 20,000 values release the GIL.
    sizes = [None, np.int64(1), None, 20_000] * 200
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            values = list(pool.map(lambda size: np.ravel(rng.random(size))[0], sizes))
    finally:
        sys.setswitchinterval(interval)
    assert sorted(values) == sorted(serial.random(1)[0] for _ in sizes)


def test_works_with_a_server_and_no_engine(run_python, server):
    script = """
        import sys
        sys.modules["variate_engine"] = None
        import variate
        rng = variate.Generator(1, client=variate.connect(sys.argv[1]))
        print(rng.normal(), rng.permutation(5))
    """
    rng = variate.Generator(1)
    assert run_python(script, server.address) == f"{rng.normal()} {rng.permutation(5)}\n"


def test_rejects_a_client_that_does_not_compute():
    with pytest.raises(TypeError, match=r"^client = "):
        variate.Generator(1, client=variate.request)
