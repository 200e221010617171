"""A real Kubernetes control plane. It has no node, so pods are created and admitted, but never run."""

import json
import secrets
from contextlib import ExitStack, contextmanager, suppress

import yaml

from kernelgate_server.local import free_address
from tests.cluster.servers import Server, responds, run, tool


class Etcd(Server):
    def command(self):
        clients, peers = f"http://{self.address}", f"http://{free_address()}"
        return [
            tool("etcd"),
            *(f"--{flag}-urls={clients}" for flag in ("listen-client", "advertise-client")),
            *(f"--{flag}-urls={peers}" for flag in ("listen-peer", "initial-advertise-peer")),
            f"--initial-cluster=default={peers}",
        ]

    def is_ready(self):
        return responds(f"http://{self.address}/health")


class ApiServer(Server):
    def __init__(self, etcd, certificates):
        super().__init__()
        self._etcd, self._tls, token = etcd, certificates, secrets.token_hex(16)
        (self.folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        cluster = {"server": f"https://{self.address}", "certificate-authority": str(certificates.ca)}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig = self.folder / "kubeconfig"
        self.kubeconfig.write_text(yaml.safe_dump(config))

    def command(self):
        return [
            tool("kube-apiserver"),
            f"--etcd-servers=http://{self._etcd.address}",
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={self.port}"),
            *(f"--tls-cert-file={self._tls.cert}", f"--tls-private-key-file={self._tls.key}"),
            *(f"--service-account-key-file={self._tls.cert}", f"--service-account-signing-key-file={self._tls.key}"),
            f"--service-account-issuer=https://{self.address}",
            "--token-auth-file=tokens.csv",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
        ]

    def is_ready(self):
        with suppress(AssertionError):
            return self.kubectl("get", "--raw=/readyz")
        return False

    def kubectl(self, *arguments, **options):
        flags = (f"--kubeconfig={self.kubeconfig}", "--warnings-as-errors")
        return run("kubectl", *flags, *arguments, **self.options, **options)

    def apply(self, objects):
        return self.kubectl("apply", "--validate=strict", "--filename=-", input=yaml.safe_dump_all(objects))

    def get(self, kind, namespace):
        return json.loads(self.kubectl("get", kind, f"--namespace={namespace}", "--output=json"))["items"]


class Controllers(Server):
    def __init__(self, api):
        super().__init__()
        self._api = api

    def command(self):
        return [
            tool("kube-controller-manager"),
            f"--kubeconfig={self._api.kubeconfig}",
            "--controllers=deployment,replicaset,statefulset,serviceaccount,horizontalpodautoscaling,disruption",
            *("--secure-port=0", "--leader-elect=false", "--flex-volume-plugin-dir=plugins"),
        ]

    def is_ready(self):
        return bool(self._api.get("serviceaccounts", "default"))


@contextmanager
def control_plane(certificates):
    with ExitStack() as stack:
        api = stack.enter_context(ApiServer(stack.enter_context(Etcd()), certificates))
        stack.enter_context(Controllers(api))
        yield api
