"""What the deployment checks share: the chart's rendering, and programs that they run."""

import contextlib
import json
import re
import subprocess
from pathlib import Path

import yaml
from polling import TIMEOUT_SECONDS

TEST_DIRECTORY = Path(__file__).parent
ROOT = TEST_DIRECTORY.parents[1]
DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm/variate"
ALERTS = CHART / "files/alerts.yaml"
DASHBOARD = json.loads((CHART / "files/dashboard.json").read_text())
VALUE_FLAGS = {"default": (), "everything_on": ("--values", TEST_DIRECTORY / "everything_on.yaml")}


class CommandError(Exception):
    pass


def run(*command, stdin=""):
    """The command's output. If it fails, the error holds all that it printed."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=5 * TIMEOUT_SECONDS)
    if done.returncode != 0:
        raise CommandError(done.stdout + done.stderr)
    return done.stdout


@contextlib.contextmanager
def run_in_background(log, *command):
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class RenderedChart:
    """The chart's objects, for a release named variate in the namespace sampling."""

    def __init__(self, *helm_flags, allow_offline_secrets=True):
        helm_flags += ("--set=allowOfflineSecrets=true",) * allow_offline_secrets
        self.text = run("helm", "template", "variate", CHART, "--namespace=sampling", *helm_flags)
        self.objects = [entry for entry in yaml.safe_load_all(self.text) if entry]
        self.pod = self["Deployment"]["spec"]["template"]["spec"]
        [self.container] = self.pod["containers"]

    def all(self, kind):
        return [entry for entry in self.objects if entry["kind"] == kind]

    def __getitem__(self, kind):
        [only] = self.all(kind)
        return only


def get_dashboard_queries():
    return [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]


def get_alert_rules(rule_file):
    return [rule for group in rule_file["groups"] for rule in group["rules"]]


def find_names_in_deploy(pattern, *globs):
    files = (file for glob in globs for file in DEPLOY.rglob(glob))
    return {name for file in files for name in re.findall(pattern, file.read_text())}


def send_mixed_traffic(client):
    """Calls that go inline, through the queue and by stream."""
    client.normal(4, seed=1)
    client.gamma(500_000, alpha=0.5, seed=2)
    client.uniform(3_000_000, seed=3)
