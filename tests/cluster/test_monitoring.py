"""The alerts against promtool, and the dashboards against a real Prometheus that scrapes real traffic."""

import json
import re
import shutil

import numpy as np
import pytest
import urllib3
import yaml

from kernelgate.errors import NotFoundError, UnavailableError
from kernelgate_server.demo.datasets import write_datasets
from kernelgate_server.runtime.settings import SERVICES
from tests.cluster.manifests import ROOT, selects
from tests.cluster.pods import dev_cluster
from tests.cluster.servers import Server, responds, run, tool, wait_for
from tests.cluster.traffic import ask, blaze, train_all

pytestmark = pytest.mark.timeout(900)

MONITORING = ROOT / "deploy/monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["spec"]
ALERTS = {rule["alert"]: rule for group in RULES["groups"] for rule in group["rules"] if "alert" in rule}
DASHBOARDS = [json.loads((MONITORING / f"{name}.json").read_text()) for name in ("services", "workloads")]
PANELS = {panel["title"]: panel for dashboard in DASHBOARDS for panel in dashboard["panels"]}
VARIABLES = {"$namespace": "kernelgate-dev", "$model": ".*", "$__rate_interval": "15m"}


class Prometheus(Server):
    """Scrapes the pods that the PodMonitor selects, with the labels that the Operator would give them."""

    def __init__(self, cluster):
        super().__init__()
        monitor = cluster.objects["PodMonitor", "kernelgate"]
        spec, [endpoint] = monitor["spec"], monitor["spec"]["podMetricsEndpoints"]
        targets = [
            {
                "targets": [f"{pod.ip}:{pod.ports[endpoint['port']]}"],
                "labels": {"job": pod.labels[spec["jobLabel"]], "namespace": monitor["metadata"]["namespace"]}
                | {
                    re.sub(r"\W", "_", f"__meta_kubernetes_pod_label_{key}"): value for key, value in pod.labels.items()
                },
            }
            for pod in cluster.pods
            if selects(spec["selector"], pod.labels)
        ]
        rules = [
            {"source_labels": r["sourceLabels"], "target_label": r["targetLabel"]} for r in endpoint["relabelings"]
        ]
        config = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [{"job_name": "pods", "static_configs": targets, "relabel_configs": rules}],
        }
        (self.folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        (self.folder / "rules.yaml").write_text(yaml.safe_dump(RULES))

    def command(self):
        flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data", f"--web.listen-address={self.address}"]
        return [tool("prometheus"), *flags]

    def is_ready(self):
        return responds(f"http://{self.address}/-/ready")

    def query(self, expression):
        """The labels and the value of each series."""
        for name, value in VARIABLES.items():
            expression = expression.replace(name, value)
        answer = urllib3.request("GET", f"http://{self.address}/api/v1/query", fields={"query": expression}).json()
        assert answer["status"] == "success", answer
        return [(series["metric"], float(series["value"][1])) for series in answer["data"]["result"]]

    def shows(self, panel):
        """Whether each query has a line above zero, with every label that its legend uses."""
        return all(
            any(
                0 < value < np.inf and set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(labels)
                for labels, value in self.query(target["expr"])
            )
            for target in panel["targets"]
        )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dev_cluster(tmp_path_factory.mktemp("monitored"), "monitoring", replicas=1) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def prometheus(cluster, tmp_path_factory):
    """After some of everything that a panel shows, with a scrape between, since a rate needs two samples."""
    folder = tmp_path_factory.mktemp("data")
    data = {task: path for task, path in write_datasets(folder).items() if task in ("fire", "toll")}
    frames = [np.asarray(image) for image in blaze(70)]
    with Prometheus(cluster) as prometheus, cluster.client("manage") as client, client.fire.watch("fire") as stream:

        def use():
            for task in data:
                ask(client, task, folder)
            for line in (folder / "unseen/toll/records.csv").read_text().splitlines()[1:]:
                client.toll.screen("toll", np.array(line.split(","), float))
            assert client.fire.detect("fire", np.zeros((120, 160, 3), np.uint8)).verdict == "cannot_assess"
            with pytest.raises(NotFoundError):
                client.models.get("nothing")

        def scraped():
            [(_, now)] = prometheus.query("vector(time())")
            last = f'count(timestamp(up{{job="kernelgate"}}) > {now} and up == 1) == {len(SERVICES)}'
            wait_for(lambda: prometheus.query(last), "a scrape of every pod")

        train_all(client, data)
        use()
        stream.send(frames[0], 0)
        scraped()
        use()
        events = [stream.send(frame, number / 10, dropped=1).events for number, frame in enumerate(frames[1:], 1)]
        assert any(events)
        cluster.s3.stop()
        with pytest.raises(UnavailableError):
            client.models.list()
        cluster.s3.start()
        scraped()
        yield prometheus


@pytest.mark.parametrize("title", PANELS)
def test_every_panel_shows_data(prometheus, title):
    wait_for(lambda: prometheus.shows(PANELS[title]), f"data for {PANELS[title]['targets']}", 20)


def test_every_variable_has_values(prometheus):
    for dashboard in DASHBOARDS:
        for variable in dashboard["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            assert any(label in labels for labels, _ in prometheus.query(series))


def test_the_alerts_read_series_that_exist_and_only_the_fire_fires(prometheus):
    for rule in ALERTS.values():
        for name in re.findall(r"[\w:]*kernelgate_[\w:]+", rule["expr"]):
            assert prometheus.query(name), name
    firing = wait_for(lambda: prometheus.query('ALERTS{alertstate="firing"}'), "an alert")
    assert [(labels["alertname"], labels["model"]) for labels, _ in firing] == [("KernelgateFireConfirmed", "fire")]


def test_a_sure_no_fire_does_not_look_like_drift(cluster, prometheus):
    [gateway] = (pod for pod in cluster.pods if pod.name == "gateway")
    before = gateway.metric("kernelgate_score_percentile_sum", model="fire")
    meadow = np.random.default_rng(0).integers((0, 120, 0), (40, 255, 40), (120, 160, 3), np.uint8)
    with cluster.client("predict") as client:
        assert client.fire.detect("fire", meadow).verdict == "no_fire"
    assert gateway.metric("kernelgate_score_percentile_sum", model="fire") - before >= 50


def test_promtool_accepts_every_page_of_metrics(cluster, prometheus):
    for pod in cluster.pods:
        assert "kernelgate_requests_total{" in pod.metrics_page()
        run("promtool", "check", "metrics", input=pod.metrics_page())


def test_every_alert_has_a_unit_test_that_passes_and_advice(tmp_path):
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULES))
    tests = shutil.copy(MONITORING / "alerts.test.yaml", tmp_path)
    run("promtool", "check", "rules", tmp_path / "rules.yaml")
    run("promtool", "test", "rules", tests)
    for path in (MONITORING / "alerts.test.yaml", ROOT / "docs/operations.md"):
        assert set(re.findall(r"Kernelgate[A-Z]\w+", path.read_text())) == set(ALERTS), path
