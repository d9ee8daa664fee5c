"""What the files in deploy/ say."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
IMAGE_USER = re.findall(r"^USER (\S+)", DOCKERFILE, re.MULTILINE)[-1]
IMAGE_ENVIRONMENT = dict(re.findall(r"^ENV (\w+)=(\S+)", DOCKERFILE, re.MULTILINE))
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
MANIFESTS = {
    manifest["kind"]: manifest
    for manifest in (yaml.safe_load(path.read_text()) for path in DEPLOY.glob("kubernetes/*.yaml"))
}
CLUSTERS = {
    "DaskCluster": MANIFESTS["DaskCluster"]["spec"],
    "DaskJob": MANIFESTS["DaskJob"]["spec"]["cluster"]["spec"],
}


def container(pod):
    (only,) = pod["spec"]["containers"]
    return only
