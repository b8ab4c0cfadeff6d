"""The dashboard and the alerts, in a real Prometheus that scrapes a real server."""

import json
import math
import re
import urllib.parse
import urllib.request

import pytest
import yaml
from deployment import ALERTS, DASHBOARD, get_alert_rules, run_in_background, send_mixed_traffic
from polling import wait_until

pytestmark = pytest.mark.deploy

ADDRESS = "127.0.0.1:19090"
PANELS = [panel for panel in DASHBOARD["panels"] if "targets" in panel]
VARIABLES = [variable for variable in DASHBOARD["templating"]["list"] if variable["type"] == "query"]


def query_prometheus(path, **parameters):
    with urllib.request.urlopen(f"http://{ADDRESS}/api/v1/{path}?{urllib.parse.urlencode(parameters)}") as reply:
        return json.load(reply)["data"]


def substitute_variables(query):
    """With every variable set to All."""
    for variable in VARIABLES:
        query = query.replace("$" + variable["name"], variable["allValue"])
    return query.replace("$__rate_interval", "5m")


@pytest.fixture(scope="module", autouse=True)
def prometheus(private_network, server, remote, tmp_path_factory):
    directory = tmp_path_factory.mktemp("prometheus")
    target = {"targets": [urllib.parse.urlsplit(server.metrics_url).netloc], "labels": {"namespace": "sampling"}}
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ALERTS)],
        "scrape_configs": [{"job_name": "variate", "static_configs": [target]}],
    }
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    flags = [
        f"--config.file={directory}/config.yaml",
        f"--storage.tsdb.path={directory}",
        f"--web.listen-address={ADDRESS}",
    ]

    def has_seen_traffic():
        send_mixed_traffic(remote)
        return query_prometheus("query", query="min(count_over_time(variate_calls_total[5m])) > 3")["result"]

    with run_in_background(directory / "log", "prometheus", *flags):
        wait_until(has_seen_traffic, OSError)
        yield


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_each_query_gives_numbers_and_the_labels_of_its_legend(panel):
    for target in panel["targets"]:
        found = query_prometheus("query", query=substitute_variables(target["expr"]))["result"]
        assert any(math.isfinite(float(series["value"][1])) for series in found), target["expr"]
        legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
        assert all(legend <= series["metric"].keys() for series in found)


@pytest.mark.parametrize("variable", VARIABLES, ids=lambda variable: variable["name"])
def test_each_variable_has_a_choice(variable):
    selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", substitute_variables(variable["query"])).groups()
    assert query_prometheus(f"label/{label}/values", **{"match[]": selector})


def test_every_rule_evaluates_and_none_fires():
    states = {(rule["health"], rule["state"] == "firing") for rule in get_alert_rules(query_prometheus("rules"))}
    assert states == {("ok", False)}
