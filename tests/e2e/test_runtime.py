import json

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from grpc_status import rpc_status

from kernelgate.v1.common_pb2 import Image
from kernelgate.v1.fire_pb2 import DetectFireRequest
from kernelgate.v1.fire_pb2_grpc import FireServiceStub


def test_every_service_has_health_and_reflection(deployment):
    for service, process in deployment.processes.items():
        expected = f"kernelgate.v1.{'Fire' if service == 'gateway' else service.title()}Service"
        with grpc.insecure_channel(process.address) as channel:
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=expected))
            assert health.status == health.SERVING
            assert expected in ProtoReflectionDescriptorDatabase(channel).get_services()


def test_a_request_id_reaches_the_error_and_the_log_of_each_hop(deployment, trained, name):
    trained("fire")
    request = DetectFireRequest(model="fire", image=Image(encoded=b"junk"))
    with grpc.insecure_channel(deployment.address) as channel, pytest.raises(grpc.RpcError) as raised:
        FireServiceStub(channel).DetectFire(request, metadata=[("x-request-id", name)])
    rpc_status.from_call(raised.value).details[0].Unpack(detail := ErrorInfo())
    assert (raised.value.code(), detail.reason, detail.metadata["request_id"]) == (
        grpc.StatusCode.INVALID_ARGUMENT,
        "BAD_INPUT",
        name,
    )
    events = [json.loads(line) for line in deployment.logs().splitlines()]
    hops = {event["service"] for event in events if event.get("request_id") == name}
    assert hops == ({"gateway", "features"} if len(deployment.processes) > 1 else {"all"})


def test_answers_are_counted_by_model_version_and_outcome(deployment, client, trained, unseen):
    def counts():
        return [
            deployment.metric("kernelgate_predictions_total", model="fire", version="1", outcome="no_fire"),
            deployment.metric("kernelgate_requests_total", method="DetectFire", code="OK"),
            deployment.metric("kernelgate_score_percentile_count", model="fire"),
        ]

    trained("fire")
    before = counts()
    client.fire.detect("fire", unseen / "fire" / "lamps.png")
    assert counts() == [count + 1 for count in before]
