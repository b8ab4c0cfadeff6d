import re
from pathlib import Path


def test_code_blocks_run():
    manual = (Path(__file__).parents[2] / "docs/pytorch.md").read_text()
    namespace = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), namespace)
    assert namespace["resumed"].state_dict()["offset"] == 8 * 32
