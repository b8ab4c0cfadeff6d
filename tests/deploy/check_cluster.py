"""The chart against a real API server that enforces the restricted pod security level. No kubelet runs."""

import json
import secrets

import pytest
from deployment import CHART, TEST_DIRECTORY, CommandError, RenderedChart, run, run_in_background
from polling import wait_until

pytestmark = pytest.mark.deploy

ETCD, ETCD_PEER, API = "http://127.0.0.1:12379", "http://127.0.0.1:12380", "https://127.0.0.1:16443"


def kubectl(*arguments, stdin=""):
    return run("kubectl", "--namespace=sampling", *arguments, stdin=stdin)


def helm(verb, *flags):
    return run("helm", verb, "variate", "--namespace=sampling", *flags)


def dry_run(manifest):
    return kubectl("apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f-", stdin=manifest)


def read_secrets():
    found = json.loads(kubectl("get", "secrets", "--selector=app.kubernetes.io/name=variate", "--output=json"))
    return {secret["metadata"]["name"]: secret["data"] for secret in found["items"]}


@pytest.fixture(scope="module", autouse=True)
def cluster(private_network, tmp_path_factory):
    directory, token = tmp_path_factory.mktemp("cluster"), secrets.token_hex()
    (directory / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", directory / "accounts.key", "2048")
    etcd = [
        f"--data-dir={directory}/etcd",
        f"--listen-client-urls={ETCD}",
        f"--advertise-client-urls={ETCD}",
        f"--listen-peer-urls={ETCD_PEER}",
        f"--initial-advertise-peer-urls={ETCD_PEER}",
        f"--initial-cluster=default={ETCD_PEER}",
    ]
    api_server = [
        f"--etcd-servers={ETCD}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--secure-port=16443",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={directory}",
        f"--token-auth-file={directory}/tokens.csv",
        "--authorization-mode=RBAC",
        f"--service-account-issuer={API}",
        f"--service-account-key-file={directory}/accounts.key",
        f"--service-account-signing-key-file={directory}/accounts.key",
        "--service-cluster-ip-range=127.1.0.0/24",
    ]
    with (
        run_in_background(directory / "etcd.log", "etcd", *etcd),
        run_in_background(directory / "api.log", "kube-apiserver", *api_server),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("KUBECONFIG", str(directory / "config"))
        patch.setenv("KUBECACHEDIR", str(directory / "cache"))
        run(
            "kubectl",
            "config",
            "set-cluster",
            "x",
            f"--server={API}",
            f"--certificate-authority={directory}/apiserver.crt",
        )
        kubectl("config", "set-credentials", "x", f"--token={token}")
        kubectl("config", "set-context", "x", "--cluster=x", "--user=x")
        kubectl("config", "use-context", "x")
        wait_until(lambda: kubectl("get", "--raw=/readyz"), CommandError)
        kubectl("create", "namespace", "sampling")
        levels = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
        kubectl("label", "namespace", "sampling", *levels)
        kubectl("apply", "-f", TEST_DIRECTORY / "operator_crds.yaml")
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        kubectl("create", "priorityclass", "services")
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}}
        kubectl("create", "-f-", stdin=json.dumps(runtime | {"handler": "nvidia"}))
        yield


@pytest.fixture
def installed():
    yield helm("install", CHART)
    helm("uninstall")
    kubectl("delete", "secrets", "--all")


def test_every_object_is_valid(value_flags):
    chart = RenderedChart(*value_flags)
    assert dry_run(chart.text).count("created") == len(chart.objects)


def test_the_chart_is_valid_with_everything_off():
    switches = ("tls", "tokens", "networkPolicy", "disruptionBudget")
    settings = [f"{switch}.enabled=false" for switch in switches] + ["userId=null", "server.preStopSeconds=0"]
    chart = RenderedChart("--set=allowInsecure=true", "--set-json=spread.topologyKeys=[]", "--set", ",".join(settings))
    assert dry_run(chart.text).count("created") == 3


@pytest.mark.parametrize(
    ("right", "wrong", "expected_error"),
    [("runAsNonRoot: true", "runAsNonRoot: false", "restricted"), ("readinessProbe", "readinesProbe", "unknown field")],
)
def test_dry_run_detects_an_invalid_manifest(right, wrong, expected_error):
    with pytest.raises(CommandError, match=expected_error):
        dry_run(RenderedChart().text.replace(right, wrong))


def test_an_upgrade_gives_a_pod_that_is_admitted(installed, value_flags):
    helm("upgrade", CHART, *value_flags)
    template = json.loads(kubectl("get", "deployment", "variate", "--output=json"))["spec"]["template"]
    template["metadata"] |= {"name": "replica"}
    assert "created" in dry_run(json.dumps({"apiVersion": "v1", "kind": "Pod", **template}))


def test_an_upgrade_keeps_the_certificate_and_the_token(installed):
    before = read_secrets()
    assert set(before) == {"variate-tls", "variate-tokens"}
    assert all(name in installed for name in before)
    helm("upgrade", CHART, "--set=image.tag=next")
    assert read_secrets() == before


def test_autoscaling_keeps_the_replica_count_across_upgrades_and_rollbacks(installed):
    def read_replica_count():
        return int(kubectl("get", "deployment", "variate", "--output=jsonpath={.spec.replicas}"))

    autoscaling = "--set=autoscaling.enabled=true,autoscaling.minReplicas=3"
    helm("upgrade", CHART, autoscaling)
    assert read_replica_count() == 3
    helm("upgrade", CHART, autoscaling, "--set=image.tag=second")
    assert read_replica_count() == 3
    kubectl("scale", "deployment", "variate", "--replicas=7")  # The subresource that an autoscaler writes.
    helm("upgrade", CHART, autoscaling, "--set=image.tag=third")
    assert read_replica_count() == 7
    kubectl("scale", "deployment", "variate", "--replicas=5")
    helm("upgrade", CHART, autoscaling, "--set=image.tag=fourth")
    helm("rollback")
    assert read_replica_count() == 5


def test_rollback_does_not_restore_a_revoked_token(installed):
    kubectl("patch", "secret", "variate-tokens", "--patch", json.dumps({"stringData": {"tokens": "renewed"}}))
    renewed = read_secrets()
    helm("upgrade", CHART, "--set=image.tag=next")
    helm("rollback")
    assert read_secrets() == renewed
