"""The image, built by buildah and run by runc as a kubelet would run the chart's pod."""

import base64
import contextlib
import json
import os
import secrets
import shutil
import urllib.request
from pathlib import Path

import grpc
import numpy as np
import pytest
from deployment import DEPLOY, CommandError, RenderedChart, run, run_in_background
from polling import TIMEOUT_SECONDS, wait_until

import variate

pytestmark = pytest.mark.deploy

SERVING = b"\x08\x01"  # A serialized grpc.health.v1.HealthCheckResponse.
SERVICE_HOST = "variate.sampling.svc.cluster.local"


class Image:
    def __init__(self, directory, context):
        self.directory = directory
        base = self.buildah("from", "scratch")
        self.buildah("add", base, os.environ["VARIATE_BASE_ROOT"], "/")
        self.buildah("commit", "--rm", base, "base")
        offline = ["--pull-never", "--isolation=chroot", "--build-arg=BASE=localhost/base"]
        self.buildah("build", *offline, "--file", DEPLOY / "Containerfile", "--tag=variate", context)
        self.config = json.loads(self.buildah("inspect", "--type=image", "variate"))["OCIv1"]["config"]
        self.container = self.buildah("from", "--pull-never", "variate")
        self.root = self.buildah("mount", self.container)

    def buildah(self, *arguments):
        storage = ["--storage-driver=vfs", f"--root={self.directory}/root", f"--runroot={self.directory}/run"]
        return run("buildah", *storage, *arguments).strip()


class Pod:
    """The chart's container: its arguments, user, read-only root, limits and Secrets."""

    def __init__(self, chart, image, directory):
        self.chart, self.directory, self.name = chart, directory, f"variate-check-{secrets.token_hex(4)}"
        self.ports = {port["name"]: port["containerPort"] for port in chart.container["ports"]}
        self.host = "[::1]" if any("[::]" in argument for argument in chart.container["args"]) else "127.0.0.1"
        self.secrets = {
            secret["metadata"]["name"]: {key: base64.b64decode(value) for key, value in secret["data"].items()}
            for secret in chart.all("Secret")
        } or {
            "own-tls": create_identity(directory),
            "own-client-ca": create_identity(directory),
            "own-tokens": {"tokens": b"a-token\n"},
        }
        self.volumes = {volume["name"]: volume["secret"] for volume in chart.pod["volumes"]}
        for volume in self.volumes:
            self.write_volume(volume)
        run("runc", "spec", "--bundle", directory)
        defaults = json.loads((directory / "config.json").read_text())
        (directory / "config.json").write_text(json.dumps(self.runtime_config(defaults, image)))

    def runtime_config(self, config, image):
        container, user = self.chart.container, self.chart.pod["securityContext"]
        config["root"] = {"path": image.root, "readonly": container["securityContext"]["readOnlyRootFilesystem"]}
        config["process"] = {
            "args": image.config["Entrypoint"] + container["args"],
            "env": image.config["Env"],
            "cwd": "/",
            "user": {"uid": user["runAsUser"], "gid": user["runAsGroup"]},
            "capabilities": {},
            "noNewPrivileges": True,
        }
        config["mounts"] += [
            {
                "destination": mount["mountPath"],
                "source": str(self.directory / mount["name"]),
                "options": ["bind", "ro"],
            }
            for mount in container["volumeMounts"]
        ]
        limits = container["resources"]["limits"]
        config["linux"]["resources"] |= {
            "memory": {"limit": int(limits["memory"].removesuffix("Gi")) * 2**30},
            "cpu": {"quota": limits["cpu"] * 100_000, "period": 100_000},
        }
        # It shares this private network.
        config["linux"]["namespaces"] = [{"type": kind} for kind in ("pid", "ipc", "uts", "mount", "cgroup")]
        return config

    def secret(self, volume):
        return self.secrets[self.volumes[volume]["secretName"]]

    def write_volume(self, volume):
        """As a kubelet does: links through `..data`, which moves in one step."""
        source, directory, version = self.volumes[volume], self.directory / volume, f"..{secrets.token_hex(4)}"
        (directory / version).mkdir(parents=True)
        for item in source["items"]:
            file = directory / version / item["path"]
            file.write_bytes(self.secret(volume)[item["key"]])
            file.chmod(source["defaultMode"])
            os.chown(file, 0, self.chart.pod["securityContext"]["fsGroup"])
            if not (link := directory / item["path"]).is_symlink():
                link.symlink_to(Path("..data") / item["path"])
        (directory / "..next").symlink_to(version)
        (directory / "..next").replace(directory / "..data")

    def runc(self, *arguments):
        return ["runc", "--root", self.directory / "state", *arguments]

    @contextlib.contextmanager
    def started(self):
        with run_in_background(
            self.directory / "log", *self.runc("run", "--bundle", self.directory, self.name)
        ) as self.process:
            try:
                wait_until(lambda: self.process.poll() is not None or self.probe("startupProbe"), grpc.RpcError)
                assert self.process.poll() is None, self.log()
                yield self
            finally:
                run(*self.runc("delete", "--force", self.name))

    def log(self):
        return (self.directory / "log").read_text()

    def probe(self, name):
        with grpc.insecure_channel(f"{self.host}:{self.chart.container[name]['grpc']['port']}") as channel:
            return channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=TIMEOUT_SECONDS) == SERVING

    def connect(self, *, token=None, show_certificate=True):
        """A client that knows the server by the Service's name."""
        files = {"ca_file": self.secret("tls")["ca.crt"]}
        if show_certificate and "client-ca" in self.volumes:
            files |= {"cert_file": self.secret("client-ca")["tls.crt"], "key_file": self.secret("client-ca")["tls.key"]}
        for name, contents in files.items():
            (self.directory / name).write_bytes(contents)
        tls = variate.Tls(**{name: self.directory / name for name in files}, server_name=SERVICE_HOST)
        token = token or self.secret("tokens")["tokens"].decode()
        return variate.connect(f"{self.host}:{self.ports['grpc']}", tls=tls, token=token, retries=0)

    def draw(self, **credentials):
        with self.connect(**credentials) as client:
            return client.gamma((2000, 1000), alpha=2.5, seed=42)


def create_identity(directory):
    """A certificate that is its own authority."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", directory / "new.key"]
    subject = ["-subj", "/CN=check", "-addext", f"subjectAltName=DNS:{SERVICE_HOST}"]
    certificate = run("openssl", "req", "-x509", *key, *subject).encode()
    return {"ca.crt": certificate, "tls.crt": certificate, "tls.key": (directory / "new.key").read_bytes()}


@pytest.fixture(scope="module")
def image(private_network, variate_bin, tmp_path_factory):
    directory = tmp_path_factory.mktemp("image")
    yield Image(directory, variate_bin.parent)
    shutil.rmtree(directory)


@pytest.fixture
def pod(value_flags, image, tmp_path):
    with Pod(RenderedChart(*value_flags), image, tmp_path).started() as started:
        yield started


def test_the_image_is_not_root_and_will_not_serve_unprotected(image):
    assert image.config["User"] == "65532:65532"
    with pytest.raises(CommandError, match="--allow_insecure"):
        image.buildah("run", "--isolation=chroot", image.container, *image.config["Entrypoint"], *image.config["Cmd"])


def test_a_pod_passes_its_probes_serves_and_stops(pod, remote):
    assert pod.probe("readinessProbe")
    assert pod.probe("livenessProbe")
    np.testing.assert_array_equal(pod.draw(), remote.gamma((2000, 1000), alpha=2.5, seed=42))
    with urllib.request.urlopen(f"http://{pod.host}:{pod.ports['metrics']}/metrics") as reply:
        assert 'variate_calls_total{code="OK",distribution="gamma"' in reply.read().decode()

    run(*pod.runc("kill", pod.name, "TERM"))
    assert pod.process.wait(TIMEOUT_SECONDS) == 0
    assert json.loads(pod.log().splitlines()[-1])["event"] == "stopped"


def test_pod_rejects_unauthenticated_clients(pod):
    with pytest.raises(variate.Error, match="UNAUTHENTICATED"):
        pod.draw(token="a-guess")
    if "client-ca" in pod.volumes:
        with pytest.raises(variate.UnavailableError):
            pod.draw(show_certificate=False)


def test_pod_reloads_renewed_secrets(pod):
    before = pod.draw()
    pod.secret("tls").update(create_identity(pod.directory))
    pod.secret("tokens").update(tokens=b"renewed")
    pod.write_volume("tls")
    pod.write_volume("tokens")
    assert wait_until(lambda: np.array_equal(pod.draw(), before), variate.Error)


def test_the_server_sizes_itself_from_the_containers_limits(image, tmp_path):
    chart = RenderedChart("--set=resources.limits.cpu=1,resources.requests.cpu=1")
    with Pod(chart, image, tmp_path).started() as pod:
        [serving] = wait_until(lambda: [line for line in pod.log().splitlines() if '"serving"' in line])
        assert json.loads(serving).items() >= {"threads": 1, "memory_budget_mb": 1024}.items()
        assert len(run(*pod.runc("exec", pod.name, "variate", "sample", "normal", "--shape=3")).split()) == 3
