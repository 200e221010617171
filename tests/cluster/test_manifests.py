"""Both overlays, with both components, against a real API server and its controllers."""

from collections import Counter
from copy import deepcopy

import pytest

from kernelgate_server.runtime.settings import SERVICES
from tests.cluster.kubernetes import control_plane
from tests.cluster.manifests import ROOT, of_kind, render, selects
from tests.cluster.servers import wait_for


def stand_in(kind):
    """A definition that takes any content, since the Prometheus Operator's own come from no package."""
    group, plural = "monitoring.coreos.com", f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def api(certificates):
    with control_plane(certificates) as api:
        api.apply([stand_in("PodMonitor"), stand_in("PrometheusRule")])
        api.kubectl("wait", "--for=condition=Established", "--timeout=100s", "customresourcedefinitions", "--all")
        yield api


@pytest.fixture(scope="module", params=["dev", "prod"])
def objects(request, tmp_path_factory):
    return render(tmp_path_factory.mktemp(request.param), request.param, "monitoring", "camera")


@pytest.fixture(scope="module")
def namespace(api, objects):
    api.apply(objects.values())
    [namespace] = of_kind(objects, "Namespace")
    return namespace["metadata"]["name"]


def templates(objects):
    workloads = of_kind(objects, "Deployment", "StatefulSet")
    return {each["metadata"]["name"].removeprefix("kernelgate-"): each["spec"]["template"] for each in workloads}


def test_the_controllers_create_every_pod_and_each_selector_finds_its_own(api, objects, namespace):
    replicas = 2 if namespace == "kernelgate" else 1
    wanted = {name: replicas if name in SERVICES else 1 for name in templates(objects)}

    def pods(selector):
        found = (pod["metadata"] for pod in api.get("pods", namespace))
        return Counter(pod["name"].split("-")[1] for pod in found if selects(selector, pod["labels"]))

    wait_for(lambda: pods({}) == wanted, f"the pods {wanted}")
    for service in SERVICES:
        name, own = f"kernelgate-{service}", {service: replicas}
        assert objects["Service", name]["spec"]["clusterIP"] == "None"
        assert pods({"matchLabels": objects["Service", name]["spec"]["selector"]}) == own
        assert pods(objects["PodDisruptionBudget", name]["spec"]["selector"]) == own
    assert set(pods(objects["PodMonitor", "kernelgate"]["spec"]["selector"])) == set(SERVICES)
    scaled = {each["spec"]["scaleTargetRef"]["name"] for each in of_kind(objects, "HorizontalPodAutoscaler")}
    assert scaled == {f"kernelgate-{service}" for service in SERVICES if service != "trainer"}


def test_a_pod_that_may_run_as_root_is_noticed(api, objects, namespace):
    lax = deepcopy(objects["Deployment", "kernelgate-gateway"])
    lax["metadata"]["name"], lax["spec"]["replicas"] = "lax", 0
    del lax["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"]
    with pytest.raises(AssertionError, match='would violate PodSecurity "restricted'):
        api.apply([lax])


def test_every_container_is_bounded_and_read_only_with_no_api_token(objects):
    for template in templates(objects).values():
        [container] = template["spec"]["containers"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert template["spec"]["automountServiceAccountToken"] is False
        assert [set(container["resources"][kind]) for kind in ("requests", "limits")] == [{"cpu", "memory"}] * 2
        assert ":" in container["image"]


def test_the_policies_admit_only_the_calls_that_are_needed(objects):
    pods = {name: template["metadata"]["labels"] for name, template in templates(objects).items()}
    callers = {name: (None, labels) for name, labels in pods.items()} | {
        "stranger": ("other", pods["gateway"]),
        "prometheus": ("monitoring", {"app.kubernetes.io/name": "prometheus"}),
    }

    def matches(peer, namespace, labels):
        if "namespaceSelector" in peer:
            near = selects(peer["namespaceSelector"], {"kubernetes.io/metadata.name": namespace})
        else:
            near = namespace is None
        return near and selects(peer["podSelector"], labels)

    def admitted(name):
        specs = [policy["spec"] for policy in of_kind(objects, "NetworkPolicy")]
        policies = [spec for spec in specs if selects(spec["podSelector"], pods[name])]
        assert policies, f"{name} is open to all"
        return {
            port["port"]: {
                caller
                for caller, place in callers.items()
                if "from" not in rule or any(matches(peer, *place) for peer in rule["from"])
            }
            for policy in policies
            for rule in policy.get("ingress", ())
            for port in rule["ports"]
        }

    wanted = {service: {8500: {"gateway"}, 9500: {"prometheus"}} for service in SERVICES}
    wanted["gateway"][8500] = set(callers)
    wanted |= {"camera": {}, "postgres": {5432: {"trainer"}}, "minio": {9000: set(SERVICES)}}
    assert {name: admitted(name) for name in pods} == {name: wanted[name] for name in pods}


def test_no_secret_has_a_default_and_the_docs_name_each_that_is_needed(tmp_path):
    prod = render(tmp_path / "prod", "prod", "camera")
    assert not of_kind(prod, "Secret")
    docs = (ROOT / "docs/operations.md").read_text().splitlines()
    for template in templates(prod).values():
        for variable in template["spec"]["containers"][0]["env"]:
            if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                assert any(f"`{source['name']}`" in line and f"`{source['key']}`" in line for line in docs), source

    first, second = (of_kind(render(tmp_path / name, "dev"), "Secret") for name in ("first", "second"))
    shared = [key for a, b in zip(first, second, strict=True) for key in a["data"] if a["data"][key] == b["data"][key]]
    assert shared == ["AWS_ACCESS_KEY_ID", "AWS_ALLOW_HTTP", "AWS_ENDPOINT_URL", "AWS_REGION", "KERNELGATE_STORE"]
