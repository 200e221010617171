"""Six processes with TLS and tokens on every hop."""

import io
import secrets
import zipfile
from contextlib import ExitStack

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from kernelgate import AuthenticationError, Client, InputError, JobError, RoleError, UnavailableError
from kernelgate.channel import MAX_MESSAGE_BYTES, bearer, open_channel
from kernelgate.v1 import jobs_pb2
from kernelgate.v1.jobs_pb2_grpc import JobServiceStub
from kernelgate_server.local import ServiceProcess, running, six_processes
from tests.cluster.servers import Certificates
from tests.server.rig import COLUMNS, ask, estimator, peak_mib, samples

PREDICT, OLD_PREDICT, MANAGE, INNER = TOKENS = [secrets.token_hex(16) for _ in range(4)]
DENIED = (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED)


def variables(certificates):
    return {
        "KERNELGATE_TLS_CERT": str(certificates.cert),
        "KERNELGATE_TLS_KEY": str(certificates.key),
        "KERNELGATE_INNER_CA": str(certificates.ca),
        "KERNELGATE_PREDICT_TOKEN": f"{PREDICT}, {OLD_PREDICT}",
        "KERNELGATE_MANAGE_TOKEN": MANAGE,
        "KERNELGATE_INNER_TOKEN": INNER,
    }


@pytest.fixture(scope="module")
def services(tmp_path_factory, certificates):
    services = six_processes(tmp_path_factory.mktemp("access"), ["--log-level=debug"], variables(certificates))
    with running(*services.values()):
        with Client(services["gateway"].address, token=MANAGE, ca=certificates.ca) as client:
            client.models.import_sklearn("m", estimator(1))
        yield services
        shown = "".join(service.log.read_text() + str(samples(service)) for service in services.values())
    assert not any(token[:16] in shown for token in TOKENS)


@pytest.fixture
def dial(certificates):
    with ExitStack() as stack:
        yield lambda to: stack.enter_context(open_channel(grpc, to.address, True, certificates.ca.read_bytes()))


def methods(channel):
    """The path of each method that a server has, less gRPC's own."""
    database = ProtoReflectionDescriptorDatabase(channel)
    pool = descriptor_pool.DescriptorPool(database)
    names = [name for name in database.get_services() if not name.startswith("grpc.")]
    return [f"/{name}/{method.name}" for name in names for method in pool.FindServiceByName(name).methods]


def outcome(channel, path, metadata=(), message=b""):
    call = channel.stream_stream(path)(iter([message]), metadata=metadata, timeout=100)
    try:
        list(call)
    except grpc.RpcError as error:
        return error.code()
    return grpc.StatusCode.OK


def test_every_method_of_every_service_refuses_all_but_its_own_tokens(services, dial):
    for name, service in services.items():
        channel = dial(service)
        own, foreign = (MANAGE, [INNER]) if name == "gateway" else (INNER, [PREDICT, MANAGE])
        wrong = [*map(bearer, ["", own[:-1], own + "0", own.upper(), f"{PREDICT}, {OLD_PREDICT}", *foreign])]
        wrong += [[("authorization", value)] for value in (own, f"Basic {own}", "Bearer", "Bearer ")]
        paths = methods(channel)
        assert paths
        for path in paths:
            assert {outcome(channel, path, metadata) for metadata in wrong} == {DENIED[0]}, path
            assert outcome(channel, path, bearer(own)) not in DENIED, path


def test_the_predict_role_can_neither_change_nor_export_models_nor_see_jobs(services, dial):
    channel = dial(services["gateway"])
    managing = {path for path in methods(channel) if ".ModelService/" in path or ".JobService/" in path}
    managing -= {"/kernelgate.v1.ModelService/GetModel", "/kernelgate.v1.ModelService/ListModels"}
    assert {path for path in methods(channel) if outcome(channel, path, bearer(PREDICT)) in DENIED} == managing


def test_the_sdk_gets_answers_with_each_token_and_is_told_why_not(services, certificates):
    def client(token):
        return Client(services["gateway"].address, token=token, ca=certificates.ca)

    for token in (PREDICT, OLD_PREDICT, MANAGE):
        with client(token) as caller, caller.table.stream("m") as stream:
            assert ask(stream.classify, np.random.default_rng(0)) == 1
    with client(PREDICT) as caller, pytest.raises(RoleError, match="manage token"):
        caller.models.delete("m", force=True)
    with client("wrong") as caller, pytest.raises(AuthenticationError, match="KERNELGATE_TOKEN"):
        caller.models.list()


def test_a_caller_with_no_token_cannot_make_a_service_hold_its_messages(services, dial):
    gateway, message = services["gateway"], bytes(MAX_MESSAGE_BYTES - 1024)
    before, detect = peak_mib(gateway), dial(gateway).unary_unary("/kernelgate.v1.FireService/DetectFire")
    assert {call.code() for call in [detect.future(message, timeout=100) for _ in range(6)]} == {DENIED[0]}
    assert peak_mib(gateway) - before < MAX_MESSAGE_BYTES >> 20


def test_plain_text_and_an_untrusted_certificate_get_nowhere(services, tmp_path):
    address = services["gateway"].address
    for gateway, ca in ((address, None), (address, Certificates(tmp_path).ca), (f"grpcs://{address}", None)):
        with Client(gateway, token=MANAGE, ca=ca) as client, pytest.raises(UnavailableError, match="TLS"):
            client.models.list()


@pytest.mark.parametrize(("flaw", "told"), [("token", "inner token was refused"), ("ca", "TLS with the classifier")])
def test_a_gateway_that_is_set_up_wrongly_does_not_blame_its_caller(services, certificates, tmp_path, flaw, told):
    flags = [f"--classifier-address={services['classifier'].address}"]
    flags += ["--inner-token=wrong"] if flaw == "token" else [f"--inner-ca={Certificates(tmp_path).ca}"]
    gateway = ServiceProcess(services["gateway"].log.parent, "gateway", flags, variables(certificates))
    client = Client(gateway.address, token=PREDICT, ca=certificates.ca)
    with running(gateway), client, pytest.raises(UnavailableError, match=told):
        client.table.classify("m", np.zeros(COLUMNS))


def test_the_probe_port_serves_health_alone(services, dial):
    for service in services.values():
        paths = [*methods(dial(service)), "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"]
        with grpc.insecure_channel(service.probe_address) as probe:
            answer = health_pb2_grpc.HealthStub(probe).Check(health_pb2.HealthCheckRequest())
            assert answer.status == answer.SERVING
            assert {outcome(probe, path) for path in paths} == {grpc.StatusCode.UNIMPLEMENTED}


def test_no_name_of_a_model_a_job_or_an_uploaded_file_leaves_the_store(services, certificates, dial, tmp_path):
    gateway, archive = services["gateway"], io.BytesIO()
    outside = [str(tmp_path / "escaped"), "../" * 30 + str(tmp_path / "escaped").lstrip("/")]
    with zipfile.ZipFile(archive, "w") as packed:
        for name in outside:
            packed.writestr(zipfile.ZipInfo(name), "text")
    spec = jobs_pb2.JobSpec(kind=jobs_pb2.JOB_KIND_TRAIN, task="fire", model="f")
    request = jobs_pb2.CreateJobRequest(request_id="slip", spec=spec, chunk=archive.getvalue())
    JobServiceStub(dial(gateway)).CreateJob(iter([request]), metadata=bearer(MANAGE))
    with Client(gateway.address, token=MANAGE, ca=certificates.ca) as client:
        with pytest.raises(JobError, match=r"^(?!Something failed)"):
            client.jobs.attach("slip").wait(timeout=200)
        for name in outside:
            for use in (
                lambda name: client.models.import_sklearn(name, estimator(1)),
                lambda name: client.train("fire", name, certificates.ca.parent),
                lambda name: client.train("fire", "f", certificates.ca.parent, request_id=name),
                lambda name: client.jobs.attach(name).cancel(),
                client.models.list,
                client.models.delete,
            ):
                with pytest.raises(InputError, match="not a valid"):
                    use(name)
    assert list(tmp_path.iterdir()) == []


def test_on_one_machine_the_same_settings_guard_the_gateway(certificates, tmp_path):
    with running(server := ServiceProcess(tmp_path, env=variables(certificates))):
        with Client(server.address, token=MANAGE, ca=certificates.ca) as client:
            assert client.jobs.list() == ()
        with Client(server.address, token=INNER, ca=certificates.ca) as client, pytest.raises(AuthenticationError):
            client.jobs.list()
