"""The alert rules and the dashboard, against promtool and a real server's metrics."""

import re
import urllib.request

import pytest
import yaml
from deployment import (
    ALERTS,
    TEST_DIRECTORY,
    find_names_in_deploy,
    get_alert_rules,
    get_dashboard_queries,
    run,
    send_mixed_traffic,
)

pytestmark = pytest.mark.deploy

RULES = get_alert_rules(yaml.safe_load(ALERTS.read_text()))
RULE_TESTS = TEST_DIRECTORY / "alerts_test.yaml"
SCRAPE_LABELS = {"namespace", "job", "instance"}


@pytest.fixture(scope="module")
def exposition(server, remote):
    send_mixed_traffic(remote)
    with urllib.request.urlopen(server.metrics_url) as reply:
        return reply.read().decode()


def test_alerts_fire_when_they_should():
    assert f"{len(RULES)} rules found" in run("promtool", "check", "rules", "--lint-fatal", ALERTS)
    assert "SUCCESS" in run("promtool", "test", "rules", RULE_TESTS)


def test_each_alert_has_firing_and_inactive_cases():
    cases = [case for test in yaml.safe_load(RULE_TESTS.read_text())["tests"] for case in test["alert_rule_test"]]
    tested = {(case["alertname"], "exp_alerts" in case) for case in cases}
    assert tested == {(rule["alert"], firing) for rule in RULES for firing in (False, True)}


def test_the_servers_metrics_pass_promtools_lint(exposition):
    own_lines = re.findall(r"^(?:# \w+ )?variate_.*\n", exposition, re.MULTILINE)
    assert run("promtool", "check", "metrics", stdin="".join(own_lines)) == ""


def test_the_server_has_every_metric_named(exposition):
    named = find_names_in_deploy(r"\bvariate_\w+", "*.yaml", "*.json")
    assert "variate_calls_total" in named
    assert named <= set(re.findall(r"^\w+", exposition, re.MULTILINE))


def test_the_server_has_every_label_that_a_query_selects_or_groups_by(exposition):
    for query in [rule["expr"] for rule in RULES] + get_dashboard_queries():
        metrics = "|".join(re.findall(r"variate_\w+", query))
        series = "".join(re.findall(rf"^(?:{metrics})\{{.*\}}", exposition, re.MULTILINE))
        used = re.findall(r'(\w+)(?:=~?|!=)"', query) + re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        assert set(used) <= SCRAPE_LABELS | set(re.findall(r'(\w+)="', series)), query
