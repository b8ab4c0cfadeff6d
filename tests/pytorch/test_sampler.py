import itertools
import json
import pickle

import pytest
from references import client
from torch.utils.data import DataLoader

import variate
import variate.torch as vt


def get_permutation(size, epoch=0):
    return client.permutation(size, seed=7, path=[epoch]).tolist() if size else []


def create_samplers(size, world_size, **options):
    return [vt.ShuffleSampler(size, seed=7, rank=rank, world_size=world_size, **options) for rank in range(world_size)]


@pytest.mark.parametrize("size", [0, 2, 10, 20_003])
@pytest.mark.parametrize("drop_last", [False, True])
def test_ranks_partition_the_epochs_permutation(size, drop_last):
    for epoch, sampler in itertools.product([0, 5], create_samplers(size, 3, drop_last=drop_last)):
        sampler.set_epoch(epoch)
        expected = get_permutation(size, epoch)[: size - size % 3 * drop_last][sampler.rank :: 3]
        assert list(sampler) == list(sampler) == expected
        assert len(sampler) == len(expected)


def test_huge_dataset_is_shuffled_lazily():
    sampler = vt.ShuffleSampler(2**60, seed=7, rank=3, world_size=8)
    expected = client.permutation(2**60, seed=7, path=[0], window=slice(3, 40, 8))
    assert list(itertools.islice(sampler, 5)) == expected.tolist()


@pytest.mark.parametrize("drop_last", [False, True])
def test_state_resumes_under_other_world_sizes(drop_last):
    state, visited = {"size": 103, "seed": 7, "epoch": 2, "offset": 0}, []
    for world_size, step_count in (3, 7), (5, 0), (2, 4), (4, None):
        samplers = create_samplers(103, world_size, drop_last=drop_last)
        for sampler in samplers:
            sampler.load_state_dict(json.loads(json.dumps(state)))
            sampler.set_epoch(2)
        steps = itertools.zip_longest(*[list(itertools.islice(sampler, step_count)) for sampler in samplers])
        visited += [index for step in steps for index in step if index is not None]
        state = samplers[0].state_dict()
        assert all(sampler.state_dict() == state for sampler in samplers)
    assert visited == get_permutation(103, 2)[: 101 if drop_last else 103]


def test_loaded_state_applies_to_one_iteration_of_its_epoch():
    state = {"size": 10, "seed": 7, "epoch": 1, "offset": 6}
    sampler = vt.ShuffleSampler(10, seed=7)
    sampler.load_state_dict(state)
    iter(sampler)
    assert list(pickle.loads(pickle.dumps(sampler))) == list(sampler) == get_permutation(10, 1)[6:]
    assert list(sampler) == get_permutation(10, 1)
    sampler.load_state_dict(state)
    sampler.set_epoch(2)
    assert list(sampler) == get_permutation(10, 2)


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_consumed_count_excludes_prefetched_indices():
    sampler = vt.ShuffleSampler(100, seed=7)
    loader = DataLoader(range(100), batch_size=4, sampler=sampler, num_workers=1, multiprocessing_context="fork")
    visited = [index for batch in itertools.islice(loader, 3) for index in batch.tolist()]
    assert sampler.state_dict()["offset"] > 12
    sampler.load_state_dict(sampler.state_dict(consumed=12))
    assert visited + [index for batch in loader for index in batch.tolist()] == get_permutation(100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vt.ShuffleSampler([1, 2], seed=7), r"size = \[1, 2\].*len\(dataset\)"),
        (lambda: vt.ShuffleSampler(9, seed=None), "seed = None"),
        (lambda: vt.ShuffleSampler(9, seed=7, rank=2, world_size=2), "rank = 2"),
        (lambda: vt.ShuffleSampler(9, seed=7).state_dict(consumed=1), "consumed = 1"),
        (lambda: vt.ShuffleSampler(9, seed=7).load_state_dict(vt.ShuffleSampler(8, seed=7).state_dict()), "size"),
        (lambda: vt.ShuffleSampler(9, seed=7).load_state_dict(vt.ShuffleSampler(9, seed=8).state_dict()), "seed"),
    ],
)
def test_invalid_argument_is_rejected(call, message):
    with pytest.raises(variate.InvalidRequestError, match=message):
        call()
