"""The manifests as Kustomize renders them, from a copy in which an operator has done what the docs say."""

import shutil
import subprocess
from pathlib import Path

import yaml

from tests.cluster.servers import run

ROOT = Path(__file__).parents[2]


def render(folder, overlay, *components):
    """The objects by kind and name."""
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("secrets"))
    place = folder / "deploy/k8s/overlays" / overlay
    if overlay == "dev":
        subprocess.run([place / "make-secrets.sh"], check=True, capture_output=True)
    for component in components:
        run("kustomize", "edit", "add", "component", f"../../components/{component}", cwd=place)
    objects = yaml.safe_load_all(run("kubectl", "kustomize", place))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def of_kind(objects, *kinds):
    return [each for each in objects.values() if each["kind"] in kinds]


def selects(selector, labels):
    rules = selector.get("matchExpressions", ())
    assert all(rule["operator"] == "In" for rule in rules)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(rule["key"]) in rule["values"] for rule in rules
    )
