"""Runs the grpcurl examples of docs/api.md."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text()
EXAMPLES = re.findall(r"```sh\n(.*?)```\n(?:\n```json\n(.*?)```)?", PAGE, re.DOTALL)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl, which `make test-grpcurl` installs")
@pytest.mark.parametrize(("commands", "shown_reply"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(server, commands, shown_reply):
    script = commands.replace("localhost:50051", server.address)
    output = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True).stdout
    if shown_reply:
        assert json.loads(output) == json.loads(shown_reply)
    else:
        assert re.search(r'"(float|int)Values"|"SERVING"', output)
