import json

import pytest
from deployment import VALUE_FLAGS, run


@pytest.fixture(params=VALUE_FLAGS)
def value_flags(request):
    """Helm's flags for the default values, and for every feature enabled."""
    return VALUE_FLAGS[request.param]


@pytest.fixture(scope="session")
def private_network():
    """Fixed ports and wildcard addresses are safe only where nothing else can reach them."""
    links = [link["ifname"] for link in json.loads(run("ip", "-json", "link", "show", "up")) if link]
    if links != ["lo"]:
        pytest.fail("These checks need a network with only loopback; run `make deploy-check`.")
