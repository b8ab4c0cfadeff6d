import pytest
import torch
from references import assert_equal, create_input, draw

import variate
import variate.torch as vt

LOGITS = create_input(4, 2000)
KEYS = torch.tensor([[7, 0], [7, 1], [8, 0], [-1, 2**40]])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"keys": KEYS, "temperature": 0.7, "top_k": 50, "top_p": 0.9, "min_p": 0},
        {"keys": ["a", "b", ("c", 1), 2], "temperature": torch.tensor([0, 0.5, 1, 2]), "top_k": [1, 0, 5, -1]},
        {"path": ["p"], "top_p": torch.tensor(0.5), "min_p": torch.tensor([0, 0.1, 0.2, 1])},
    ],
)
def test_tokens_equal_multinomial(dtype, arguments):
    logits = LOGITS.to(dtype)
    expected = draw("multinomial", (4, 1), logits=logits, seed=1, **arguments)[:, 0]
    assert_equal(vt.sample_tokens(logits, seed=1, **arguments), expected)
    last_position = torch.stack([logits, logits], 1).requires_grad_()[:, -1]
    assert_equal(vt.sample_tokens(last_position, seed=1, **arguments), expected)


def test_token_is_independent_of_the_batch():
    tokens = vt.sample_tokens(LOGITS, seed=1, keys=KEYS, top_p=0.9)
    for rows in [2], [3, 0], []:
        assert_equal(vt.sample_tokens(LOGITS[rows], seed=1, keys=KEYS[rows], top_p=0.9), tokens[rows])
    assert_equal(vt.sample_tokens(LOGITS[0], seed=1, path=KEYS[0].tolist(), top_p=0.9), tokens[0])


def test_zero_temperature_is_greedy():
    assert_equal(vt.sample_tokens(LOGITS.view(2, 2, -1), seed=1, temperature=0), LOGITS.view(2, 2, -1).argmax(-1))


@pytest.mark.parametrize(
    ("logits", "arguments", "message"),
    [
        (torch.tensor(1.0), {}, "logits = .*axis"),
        (torch.tensor([[0, torch.nan]]), {}, "logits"),
        (torch.full((1, 2), -torch.inf), {}, "logits"),
        (LOGITS, {"top_p": 0}, "top_p = 0"),
        (LOGITS, {"temperature": torch.ones(3)}, "temperature"),
        (LOGITS, {"keys": KEYS[:3]}, "keys"),
    ],
)
def test_invalid_argument_is_rejected(logits, arguments, message):
    with pytest.raises(variate.InvalidRequestError, match=message):
        vt.sample_tokens(logits, seed=1, **arguments)
