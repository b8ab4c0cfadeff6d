import copy
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from references import assert_equal, draw
from torch import nn
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper

import variate
import variate.torch as vt


def initialize_weight(initialize, dtype=torch.float32):
    module = nn.ParameterDict({"weight": nn.Parameter(torch.zeros(6, 8, dtype=dtype))})
    return vt.initialize_(module, seed=1, init_fn=lambda module: initialize(module.weight)).weight.detach()


def test_default_initialization_equals_the_definition():
    model = nn.Sequential(nn.Embedding(5, 4, padding_idx=2), nn.Sequential(nn.Linear(4, 3)))
    assert vt.initialize_(model, seed=1) is model
    embedding = draw("normal", (5, 4), seed=1, path=["0.weight", 0])
    embedding[2] = 0
    assert_equal(model[0].weight.data, embedding)
    assert_equal(model[1][0].bias.data, draw("uniform", (3,), low=-0.5, high=0.5, seed=1, path=["1.0.bias", 0]))


@pytest.mark.parametrize(
    ("initialize", "distribution", "parameters"),
    [
        (lambda weight: weight.uniform_(), "uniform", {}),
        (lambda weight: weight.data.uniform_(to=3), "uniform", {"high": 3}),
        (lambda weight: weight.detach().normal_(std=2, generator=torch.Generator()), "normal", {"scale": 2}),
        (lambda weight: nn.init.kaiming_normal_(weight), "normal", {"scale": math.sqrt(2) / math.sqrt(8)}),
        (lambda weight: weight.log_normal_(), "lognormal", {"loc": 1, "scale": 2}),
        (lambda weight: weight.cauchy_(1, 2), "cauchy", {"loc": 1, "scale": 2}),
        (lambda weight: weight.exponential_(4), "exponential", {"scale": 0.25}),
        (lambda weight: weight.geometric_(0.1), "geometric", {"p": 0.1}),
        (lambda weight: weight.bernoulli_(), "bernoulli", {"p": 0.5}),
        (lambda weight: weight.bernoulli_(torch.full((8,), 0.25)), "bernoulli", {"p": 0.25}),
        (lambda weight: weight.random_(), "integers", {"high": 2**24 + 1}),
        (lambda weight: weight.random_(9), "integers", {"high": 9}),
        (lambda weight: weight.random_(-3, 9), "integers", {"low": -3, "high": 9}),
        (nn.init.trunc_normal_, "truncated_normal", {"low": -2, "high": 2}),
        (
            lambda weight: nn.init.trunc_normal_(weight, 1, 0.5, 6, 7),
            "truncated_normal",
            {"loc": 1, "scale": 0.5, "low": 6, "high": 7},
        ),
    ],
)
def test_operator_is_served_by_its_distribution(initialize, distribution, parameters):
    expected = draw(distribution, (6, 8), seed=1, path=["weight", 0], **parameters)
    assert_equal(initialize_weight(initialize), expected.float())


def test_view_is_drawn_with_its_own_shape_and_the_next_ordinal():
    def initialize(weight):
        weight.normal_()
        weight.T[2:5].uniform_().mul_(2)

    expected = draw("normal", (6, 8), seed=1, path=["weight", 0], dtype="bfloat16")
    expected.T[2:5] = 2 * draw("uniform", (3, 6), seed=1, path=["weight", 1], dtype="bfloat16")
    assert_equal(initialize_weight(initialize, torch.bfloat16), expected)


def test_tied_weight_has_its_first_name():
    model = nn.ModuleDict({"first": nn.Embedding(3, 4), "second": nn.Embedding(3, 4)})
    model.second.weight = model.first.weight
    assert_equal(
        vt.initialize_(model, seed=1).first.weight.data, draw("normal", (3, 4), seed=1, path=["first.weight", 1])
    )


def test_parameters_in_one_storage_keep_their_names():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    expected = vt.initialize_(copy.deepcopy(model), seed=1)
    nn.utils.vector_to_parameters(torch.zeros(40), model.parameters())
    assert_equal(vt.initialize_(model, seed=1).state_dict(), expected.state_dict())


def test_buffers_and_replaced_parameters_are_served():
    def initialize(module):
        module.running_mean.normal_()
        module.weight = nn.Parameter(torch.empty(5))
        module.bias.data = torch.empty(5)
        module.weight.normal_(), module.bias.normal_()

    module = vt.initialize_(nn.BatchNorm1d(5), seed=1, init_fn=initialize)
    for name in "running_mean", "weight", "bias":
        assert_equal(getattr(module, name).data, draw("normal", (5,), seed=1, path=[name, 0]))


def create_layers():
    return nn.ModuleList(
        [
            nn.TransformerEncoderLayer(8, 2, 16),
            nn.LSTM(4, 4),
            nn.Conv2d(3, 4, 2).to(memory_format=torch.channels_last),
            nn.BatchNorm1d(4),
        ]
    )


def test_result_is_independent_of_pytorchs_generator_and_of_wrappers():
    expected = vt.initialize_(create_layers(), seed=1)
    with torch.device("meta"):
        model = create_layers()
    with pytest.raises(variate.InvalidRequestError, match="to_empty"):
        vt.initialize_(model, seed=1)
    model.to_empty(device="cpu")
    model[1], model[2] = checkpoint_wrapper(model[1]), torch.compile(model[2], backend="eager")
    generator_state = torch.get_rng_state()
    vt.initialize_(model, seed=1)
    assert_equal(torch.get_rng_state(), generator_state)
    assert_equal(list(model.parameters()), list(expected.parameters()))
    assert model[2].weight.is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(
    "initialize",
    [
        nn.init.orthogonal_,
        lambda weight: nn.init.sparse_(weight, 0.5),
        lambda weight: weight.copy_(torch.randn_like(weight)),
        lambda weight: weight.copy_(torch.empty(6, 8).normal_()),
        lambda weight: torch.rand(6, 8, out=weight),
    ],
)
def test_unserved_random_operator_raises(initialize):
    original, generator_state = nn.init._no_grad_trunc_normal_, torch.get_rng_state()
    with pytest.raises(NotImplementedError, match="initialize_ cannot serve"):
        initialize_weight(initialize)
    assert_equal(torch.get_rng_state(), generator_state)
    assert nn.init._no_grad_trunc_normal_ is original


def test_inference_mode_gives_the_same_values():
    with torch.inference_mode():
        model = vt.initialize_(create_layers(), seed=1)
    assert_equal(model.state_dict(), vt.initialize_(create_layers(), seed=1).state_dict())


def test_invalid_draw_names_the_parameter():
    with pytest.raises(variate.InvalidRequestError, match=r"weight\.normal_: scale = -1"):
        initialize_weight(lambda weight: weight.normal_(0, -1))


def test_parameter_without_a_default_initializer_is_reported():
    model = nn.Linear(2, 2)
    model.extra = nn.ParameterDict({"token": nn.Parameter(torch.empty(3))})
    with pytest.warns(UserWarning, match=r"extra\.token.*init_fn"):
        vt.initialize_(model, seed=1)


def test_other_threads_keep_pytorchs_operators():
    def draw_with_pytorch():
        return nn.init.trunc_normal_(torch.empty(9), generator=torch.Generator().manual_seed(1))

    with ThreadPoolExecutor(1) as executor:
        results = []
        initialize_weight(lambda _: results.append(executor.submit(draw_with_pytorch).result()))
    assert_equal(results, [draw_with_pytorch()])
