import pytest
from process_groups import ProcessGroup


@pytest.fixture(scope="session", params=[1, 2, 3, 4], ids="{} ranks".format)
def process_group(request, tmp_path_factory):
    group = ProcessGroup(request.param, tmp_path_factory.mktemp("gloo") / "store")
    yield group
    group.close()
