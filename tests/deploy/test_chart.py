"""The chart as Helm alone can check it."""

import json
import re

import pytest
import yaml
from deployment import (
    ALERTS,
    CHART,
    DASHBOARD,
    VALUE_FLAGS,
    CommandError,
    RenderedChart,
    find_names_in_deploy,
    get_alert_rules,
    run,
)

pytestmark = pytest.mark.deploy


def test_lint_passes(value_flags):
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", CHART, *value_flags)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("replicas=3", "replicas"),
        ("tls.secretname=mine", "secretname"),
        ("replicaCount=-1", "replicaCount"),
        ("gpu.enabled=yes", "gpu/enabled"),
        ("gpu.device=tpu", "gpu/device"),
        ("ports.grpc=443", "ports/grpc"),
        ("userId=0", "userId"),
        ("image.digest=latest", "image/digest"),
        ("server.memoryBudgetMb=8", "memoryBudgetMb"),
        ("resources.limits.memory=512m", "limits/memory"),
        ("resources.limits.memory=null", "memory"),
        ("networkPolicy.clients[0].podSelector.matchLabel.app=mine", "matchLabel"),
        ("tls.enabled=false", "allowInsecure"),
        ("tokens.enabled=false", "allowInsecure"),
        ("allowInsecure=true,tls.enabled=false,tls.clientCaSecretName=mine", "require tls.enabled"),
        ("allowInsecure=true,tokens.enabled=false,tokens.secretName=mine", "requires tokens.enabled"),
        ("ports.health=50051", "must differ"),
        ("autoscaling.minReplicas=11", "must not exceed autoscaling.maxReplicas"),
        ("alerts.enabled=true", "requires serviceMonitor.enabled"),
    ],
)
def test_invalid_value_is_rejected_by_name(setting, cause):
    with pytest.raises(CommandError, match=cause):
        RenderedChart("--set", setting)


def test_default_values_enable_tls_and_generate_unique_credentials():
    first, second = RenderedChart(), RenderedChart()
    flags = {argument.partition("=")[0] for argument in first.container["args"]}
    assert {"--tls_cert", "--tls_key", "--token_file"} <= flags
    assert "--allow_insecure" not in flags
    values = [{value for secret in each.all("Secret") for value in secret["data"].values()} for each in (first, second)]
    assert len(values[0]) == 4
    assert values[0].isdisjoint(values[1])


def test_named_secrets_are_mounted_and_none_is_made():
    chart = RenderedChart(*VALUE_FLAGS["everything_on"])
    assert chart.all("Secret") == []
    mounted = {volume["secret"]["secretName"] for volume in chart.pod["volumes"]}
    assert mounted == {"own-tls", "own-client-ca", "own-tokens"}


def test_empty_peer_list_denies_all_ingress():
    policy = RenderedChart("--set-json", "networkPolicy.clients=[]")["NetworkPolicy"]["spec"]
    assert [rule["ports"] for rule in policy["ingress"]] == [[{"port": 9464}]]


def test_gpu_enabled_requests_and_uses_a_gpu():
    off, on = RenderedChart(), RenderedChart("--set", "gpu.enabled=true")
    assert "--device=cpu" in off.container["args"]
    assert "nvidia.com/gpu" not in off.text
    assert "--device=auto" in on.container["args"]
    assert on.container["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert [toleration["key"] for toleration in on.pod["tolerations"]] == ["nvidia.com/gpu"]


def test_the_grace_period_outlasts_the_sleep_and_the_drain():
    chart = RenderedChart("--set", "server.preStopSeconds=15,server.drainSeconds=300")
    assert chart.pod["terminationGracePeriodSeconds"] > 315


def test_enabling_autoscaling_does_not_scale_below_the_minimum():
    chart = RenderedChart("--set=autoscaling.enabled=true,autoscaling.minReplicas=3")
    assert chart["Deployment"]["spec"]["replicas"] == 3


@pytest.mark.parametrize(("given", "missing"), [("tls", "tokens"), ("tokens", "tls")])
def test_offline_rendering_requires_named_secrets(given, missing):
    with pytest.raises(CommandError, match=rf"set {missing}\.secretName"):
        RenderedChart(f"--set={given}.secretName=mine", allow_offline_secrets=False)


def test_offline_rendering_with_named_secrets_is_deterministic():
    first, second = (RenderedChart(*VALUE_FLAGS["everything_on"], allow_offline_secrets=False) for _ in range(2))
    assert first.text == second.text


def test_monitoring_objects_carry_the_files_for_this_release_alone():
    chart = RenderedChart(*VALUE_FLAGS["everything_on"], "--set", "fullnameOverride=draws")
    assert json.loads(chart["ConfigMap"]["data"]["variate.json"]) == DASHBOARD
    rules = get_alert_rules(chart["PrometheusRule"]["spec"])
    originals = get_alert_rules(yaml.safe_load(ALERTS.read_text()))
    assert [rule["annotations"] for rule in rules] == [rule["annotations"] for rule in originals]
    selectors = [found for rule in rules for found in re.findall(r"\b(?:variate_\w+|up)\b(\{.*?\})?", rule["expr"])]
    assert len(selectors) >= len(rules)
    assert all(selector.startswith('{job="draws", namespace="sampling"') for selector in selectors)


def test_the_chart_is_for_this_version(variate_bin):
    version = run(variate_bin / "variate-server", "--version").strip()
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


def test_the_server_has_every_flag_named(variate_bin):
    named = find_names_in_deploy(r'(?:- |")(--\w+)', "*.tpl", "*.yaml", "Containerfile")
    assert "--health_listen" in named
    assert named <= set(re.findall(r"--\w+", run(variate_bin / "variate-server", "--help")))
