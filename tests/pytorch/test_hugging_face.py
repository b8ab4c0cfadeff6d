"""The examples, which download distilgpt2."""

import contextlib
import io
import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:type .* has multiple")  # From a dependency, on Python 3.15.

EXAMPLES = Path(__file__).parents[2] / "client/python/examples"


def run_example(name, function_name):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path(EXAMPLES / name)[function_name]()
    return output.getvalue().splitlines()


@pytest.fixture(scope="module")
def unsharded_digest():
    example = runpy.run_path(EXAMPLES / "torch_sharded_init.py")
    model = example["create_model"](shard=lambda _: None)
    assert model.lm_head.weight is model.transformer.wte.weight
    assert model.transformer.h[0].mlp.c_fc.weight.std().item() == pytest.approx(0.02, rel=0.01)
    assert model.transformer.h[0].mlp.c_proj.weight.std().item() == pytest.approx(0.02 / 12**0.5, rel=0.01)
    return example["compute_digest"](model)


def test_digest_is_independent_of_sharding(process_group, unsharded_digest):
    lines = process_group.run(run_example, "torch_sharded_init.py", "print_digests")[0]
    assert [line.split()[-1] for line in lines] == [unsharded_digest] * 2


def test_generated_tokens_are_independent_of_the_batch():
    lines = [line.split(maxsplit=1) for line in run_example("torch_generate.py", "main")]
    texts = {label: sorted(text for each, text in lines if each == label) for label, _ in lines}
    assert texts["alone"] == texts["batched"] == texts["reordered"]
    assert len(set(texts["alone"])) == 3
