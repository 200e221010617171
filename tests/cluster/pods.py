"""What a kubelet would do with the dev overlay, done with processes.

Each pod gets a loopback address of its own, so it keeps its manifest's ports, and the gateway finds it by the name in
the manifest and checks that name against the certificate. Only addresses and mounted paths are replaced.
"""

import os
import re
import secrets
import sys
from base64 import b64decode
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import grpc
import psycopg
import urllib3
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from kernelgate import Client
from kernelgate_server.local import free_address
from kernelgate_server.runtime.settings import SERVICES
from tests.cluster.dns import name_server
from tests.cluster.manifests import of_kind, render
from tests.cluster.servers import Postgres, Server, responds, tool


class Pod(Server):
    def __init__(self, cluster, name, ip):
        super().__init__()
        [workload] = (each for each in cluster.workloads if each["metadata"]["name"] == f"kernelgate-{name}")
        template = workload["spec"]["template"]
        self.name, self.ip, self.labels, self.spec = name, ip, template["metadata"]["labels"], template["spec"]
        [self.container] = self.spec["containers"]
        self.ports = {port["name"]: port["containerPort"] for port in self.container.get("ports", ())}
        self._cluster = cluster
        self._replacements = cluster.addresses | {"0.0.0.0": ip} | self._mount()
        self.env = self._environment()
        programs = os.pathsep.join([str(Path(sys.executable).parent), str(Path(tool("minio")).parent), os.defpath])
        self.options["env"] |= {"PATH": programs, "TMPDIR": self._replacements["/tmp"]}
        self.options["env"] |= {name: self._local(value) for name, value in self.env.items()}

    def command(self):
        words = [*self.container.get("command", ["kernelgate"]), *self.container.get("args", ())]
        return [re.sub(r"\$\((\w+)\)", lambda found: self.env[found[1]], self._local(word)) for word in words]

    def is_ready(self):
        return all(self.passes(probe) for probe in ("startupProbe", "readinessProbe") if probe in self.container)

    def passes(self, name):
        probe = self.container[name]
        if "httpGet" in probe:
            return responds(self._local(f"http://0.0.0.0:{probe['httpGet']['port']}") + probe["httpGet"]["path"])
        address, options = f"{self.ip}:{probe['grpc']['port']}", [("grpc.use_local_subchannel_pool", 1)]
        request = health_pb2.HealthCheckRequest(service=probe["grpc"].get("service", ""))
        with grpc.insecure_channel(address, options) as channel, suppress(grpc.RpcError):
            answer = health_pb2_grpc.HealthStub(channel).Check(request, timeout=probe["timeoutSeconds"])
            return answer.status == health_pb2.HealthCheckResponse.SERVING
        return False

    def metrics_page(self):
        return urllib3.request("GET", f"http://{self.ip}:{self.ports['metrics']}/metrics").data.decode()

    def metric(self, name, **labels):
        samples = (s for family in text_string_to_metric_families(self.metrics_page()) for s in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def _mount(self):
        volumes, places = {volume["name"]: volume for volume in self.spec["volumes"]}, {}
        for mount in self.container["volumeMounts"]:
            (place := self.folder / mount["name"]).mkdir()
            places[mount["mountPath"]] = str(place)
            if source := volumes.get(mount["name"], {}).get("secret"):
                data = self._cluster.secret(source["secretName"])
                for item in source.get("items") or [{"key": key, "path": key} for key in data]:
                    (place / item["path"]).write_text(data[item["key"]])
        return places

    def _environment(self):
        env = {}
        for source in self.container.get("envFrom", ()):
            env |= self._cluster.secret(source["secretRef"]["name"])
        for variable in self.container["env"]:
            match variable:
                case {"valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}:
                    env[variable["name"]] = self._cluster.secret(secret)[key]
                case {"valueFrom": {"fieldRef": {"fieldPath": path}}}:
                    env[variable["name"]] = self.labels[re.fullmatch(r"metadata\.labels\['(.*)'\]", path)[1]]
                case _:
                    env[variable["name"]] = variable["value"]
        return env

    def _local(self, text):
        return re.sub("|".join(map(re.escape, self._replacements)), lambda found: self._replacements[found[0]], text)


class Cluster:
    def __init__(self, folder, stack, components):
        self.objects = render(folder, "dev", *components)
        self.workloads = of_kind(self.objects, "Deployment", "StatefulSet")
        self.own_secrets = {}  # those that the operator creates
        self.pods = []
        self._stack, self._secrets = stack, folder / "deploy/k8s/overlays/dev/secrets"
        network = f"127.{secrets.randbelow(250) + 1}.{secrets.randbelow(250)}"  # so that two runs can share a machine
        self._ips = (f"{network}.{host}" for host in count(1))
        dns, self._records = stack.enter_context(name_server())
        self.postgres, s3 = stack.enter_context(Postgres()), free_address()
        self.addresses = {
            "dns:///": f"dns://{dns}/",
            "kernelgate-postgres:5432": self.postgres.address,
            "kernelgate-minio:9000": s3,
            "0.0.0.0:9000": s3,  # MinIO would also listen on 127.0.0.1, so it cannot keep its port
        }
        self._create_database()
        self.s3 = stack.enter_context(self.pod("minio"))

    def secret(self, name):
        if name in self.own_secrets:
            return self.own_secrets[name]
        return {key: b64decode(value).decode() for key, value in self.objects["Secret", name]["data"].items()}

    def token(self, role):
        return (self._secrets / role).read_text()

    def client(self, role, service="gateway"):
        address = f"{self.addresses['dns:///']}kernelgate-{service}:8500"
        return Client(address, token=self.token(role), ca=self._secrets / "ca.crt")

    def pod(self, name):
        pod = Pod(self, name, next(self._ips))
        self._stack.callback(pod.remove)
        return pod

    def add(self, *names):
        pods = [self.pod(name) for name in names]
        for pod in pods:
            pod.launch()
        for pod in pods:
            pod.start()
            self._records[f"kernelgate-{pod.name}"].add(pod.ip)
        self.pods += pods
        return pods

    def delete(self, *pods):
        """Their exit statuses, which must come within the manifest's grace period."""
        for pod in pods:
            self.pods.remove(pod)
            self._records[f"kernelgate-{pod.name}"].remove(pod.ip)
            pod.process.terminate()
        return [pod.process.wait(pod.spec["terminationGracePeriodSeconds"]) for pod in pods]

    def _create_database(self):
        """As the entry point of PostgreSQL's image does."""
        env = self.pod("postgres").env
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {env['POSTGRES_DB']}")
            connection.execute(f"ALTER ROLE {env['POSTGRES_USER']} PASSWORD '{env['POSTGRES_PASSWORD']}'")


@contextmanager
def dev_cluster(folder, *components, replicas):
    with ExitStack() as stack:
        cluster = Cluster(folder, stack, components)
        cluster.add(*SERVICES * replicas)
        yield cluster
