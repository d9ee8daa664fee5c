"""Each file in deploy/ against its own tool's schema, and against the others."""

import copy
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution

import jsonschema
import kubernetes_validate
import pytest
import yaml
from deploy_files import CLUSTERS, DEPLOY, IMAGE_USER, MANIFESTS, SERVICES, container

CRDS = "dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator/crds"


def strict(schema):
    """Kubernetes drops a field that it does not know, so a misspelt one would pass."""
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: strict(each) for name, each in schema["properties"].items()}
        schema["additionalProperties"] = False
    if "items" in schema:
        schema["items"] = strict(schema["items"])
    return schema


def validate(manifest):
    path = distribution("dask-kubernetes").locate_file(f"{CRDS}/{manifest['kind'].lower()}.yaml")
    definition = yaml.safe_load(path.read_text())["spec"]
    (version,) = definition["versions"]
    assert manifest["apiVersion"] == f"{definition['group']}/{version['name']}"
    schema = strict(version["schema"]["openAPIV3Schema"])
    jsonschema.Draft4Validator(schema).validate({"spec": manifest["spec"]})


@pytest.mark.parametrize("kind", ["DaskCluster", "DaskJob", "DaskAutoscaler"])
def test_manifests_fit_the_operators_definitions(kind):
    validate(MANIFESTS[kind])


def test_a_misspelt_field_would_be_caught():
    manifest = copy.deepcopy(MANIFESTS["DaskCluster"])
    container(manifest["spec"]["worker"])["securityContext"]["readOnlyRootFileSystem"] = True
    with pytest.raises(jsonschema.ValidationError, match="readOnlyRootFileSystem"):
        validate(manifest)


def test_the_network_policy_fits_kubernetes_and_covers_every_cluster():
    policy = MANIFESTS["NetworkPolicy"]
    kubernetes_validate.validate(policy, kubernetes_validate.latest_version(), strict=True)
    (members,) = policy["spec"]["podSelector"]["matchExpressions"]
    assert members["values"] == [MANIFESTS[kind]["metadata"]["name"] for kind in CLUSTERS]
    for rule in policy["spec"]["ingress"]:
        assert rule["from"]
        assert all(peer["podSelector"] for peer in rule["from"])


def test_compose_fits_its_specification():
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    subprocess.run([*check, DEPLOY / "compose.yaml"], check=True)


def test_the_dockerfile_passes_hadolint():
    hadolint = shutil.which("hadolint", path=sysconfig.get_path("scripts"))
    subprocess.run([hadolint, DEPLOY / "Dockerfile"], check=True)


def test_compose_publishes_nothing():
    for service in SERVICES.values():
        assert not {"ports", "network_mode"} & service.keys()


@pytest.mark.parametrize("kind", CLUSTERS)
def test_clusters_stay_inside_and_run_as_the_images_user(kind):
    service = CLUSTERS[kind]["scheduler"]["service"]
    assert service["type"] == "ClusterIP"
    assert service["selector"]["dask.org/cluster-name"] == MANIFESTS[kind]["metadata"]["name"]
    for pod in (CLUSTERS[kind]["scheduler"], CLUSTERS[kind]["worker"]):
        assert "hostNetwork" not in pod["spec"]
        assert not any("hostPort" in port for port in container(pod).get("ports", []))
        assert pod["spec"]["securityContext"]["runAsUser"] == int(IMAGE_USER) != 0
        assert container(pod)["image"] == SERVICES["worker"]["image"]
