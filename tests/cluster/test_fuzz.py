"""Thousands of malformed requests, images, tables and model files: each gets an answer or a plain refusal."""

import copy
import math
import random
import resource
from collections import Counter
from functools import partial

import grpc
import numpy as np
import polars as pl
import pytest
from google.protobuf import descriptor_pool
from google.protobuf.message_factory import GetMessageClass
from PIL import Image
from tritonclient.grpc import service_pb2  # noqa: F401 (it adds the inference protocol to the pool, as ours would)

from kernelgate import Client, InputError, JobError, NotFoundError, StateError
from kernelgate.channel import bearer
from kernelgate.errors import translate
from kernelgate.estimators import svm_request
from kernelgate.wire import to_array, to_table
from kernelgate_server.local import ServiceProcess, running
from tests.cluster import malformed
from tests.cluster.trained import train
from tests.server.rig import COLUMNS, ask, estimator, events, model_file, peak_mib

TOKEN = "token"
IMAGE_TASKS = ("camera-detect", "camera-classify", "fire", "texture")
RECORD_TASKS = ("toll", "table")


def ledger(rows=300):
    """Synthetic records with a column of each kind."""
    rng = np.random.default_rng(0)
    axles = rng.choice([2, 3, 5], rows)
    return pl.DataFrame(
        {
            "time": [f"2026-03-{1 + row // 24:02} {row % 24:02}:30:00" for row in range(rows)],
            "plate": [f"AB{number}" for number in rng.integers(1000, 9999, rows)],
            "lane": rng.choice(["north", "south"], rows),
            "weight": 4 * axles + rng.normal(size=rows),
            "axles": axles,
            "kind": np.where(axles > 2, "truck", "car"),
        }
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has a token, as any that strangers can reach. With none, grpcio never answers a unary call with no request."""
    with running(server := ServiceProcess(tmp_path_factory.mktemp("fuzz"), env={"KERNELGATE_MANAGE_TOKEN": TOKEN})):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (4 << 30, 4 << 30))  # a failure spares the machine
        yield server
    assert server.process.returncode == 0


@pytest.fixture(scope="module")
def client(server, trained):
    """It has a model named for each task, and the imported `svm`."""
    with Client(server.address, token=TOKEN) as client:
        trained.install(client, *IMAGE_TASKS)
        for task in RECORD_TASKS:
            client.models.import_file(task, train(task, ledger(), server.log.with_name(task)))
        client.models.import_sklearn("svm", estimator(1))
        yield client


@pytest.fixture(scope="module")
def picture(trained):
    return Image.open(trained.unseen / "fire/fire0.png").resize((128, 96))


@pytest.fixture
def fuzz(server, client):
    """Runs `case(rng)` for so many seeds, and counts the answers and the refusals."""

    def fuzz(case, count):
        ends, faults, logged = Counter(), {}, len(events(server, "unexpected failure"))
        for seed in range(count):
            try:
                case(random.Random(seed))
                ends["answered"] += 1
            except (InputError, NotFoundError, StateError):
                ends["refused"] += 1
            except Exception as error:
                faults[seed] = repr(error)[:200]
                assert len(faults) < 10, faults
        causes = {failure["exception"][-400:] for failure in events(server, "unexpected failure")[logged:]}
        assert not faults, "\n".join([str(faults), *causes])
        assert ask(partial(client.table.classify, "svm"), np.random.default_rng(0)) == 1
        assert peak_mib(server) < 1500
        return ends

    return fuzz


def predict(client, task, model, given):
    """Asks in the task's own way. A number that comes back is finite, unless its row is marked as unreadable."""
    if task == "camera-detect":
        scores = [found.score for found in client.camera.detect(model, given, preview_pixels=32).detections]
    elif task == "texture":
        scores = [area.area for area in client.texture.segment(model, given, preview_pixels=32).areas]
    elif task == "toll":
        scores = [row.score for row in client.toll.screen(model, given) if row.verdict != "cannot_score"]
    elif task == "table":
        scores = [row.score for row in client.table.classify(model, given) if not row.error]
    else:
        scores = [(client.fire.detect if task == "fire" else client.camera.classify)(model, given).score]
    assert all(map(math.isfinite, scores))


def sound_requests(picture):
    """For each method, the fields of requests that it would answer. CreateJob's lacks data, so that no job starts."""
    pixels, zones = np.asarray(picture), [{"coordinates": [0, 0, 20, 0, 20, 20]}]
    image, matrix = {"pixels": to_array(pixels)}, to_array(np.ones((2, COLUMNS)))
    frames = [{"frame": {"image": {"pixels": to_array(np.roll(pixels, 9 * n, 1))}, "seconds": n}} for n in range(3)]
    table = to_table({name: cells.cast(str).to_list() for name, cells in ledger(3).to_dict().items()})
    lines, box = [{"name": "gate", "x1": 60, "x2": 60, "y2": 90}], {"x": 9, "y": 9, "width": 30, "height": 30}
    svm = {field.name: value for field, value in svm_request(estimator(1), ()).ListFields()}
    tensor = {"name": "input", "datatype": "FP32", "shape": [1, COLUMNS], "contents": {"fp32_contents": [1] * COLUMNS}}
    ours = {
        "CameraService/Detect": [{"model": "camera-detect", "image": image}],
        "CameraService/ClassifyCrop": [{"model": "camera-classify", "image": image}],
        "CameraService/WatchTraffic": [
            {"setup": {"model": "camera-classify", "lines": lines, "zones": zones}} | frames[0],
            *frames[1:],
        ],
        "FireService/DetectFire": [{"model": "fire", "image": image}],
        "FireService/WatchFire": [{"setup": {"model": "fire", "zones": zones, "burning": [box]}} | frames[0], *frames],
        "TextureService/Segment": [
            {"model": "texture", "pixels": {"type": 1, "shape": [16, 16]}},
            {"chunk": pixels[:16, :16, 0].tobytes()},
        ],
        "TollService/Screen": [{"model": "toll", "table": table}],
        "TableService/ClassifyRows": [{"model": "table", "table": table}],
        "TableService/StreamRows": [{"model": "svm", "matrix": matrix}] * 2,
        "ModelService/GetModel": [{"model": "svm@1"}],
        "ModelService/ListModels": [{"name": "svm"}],
        "ModelService/PromoteModel": [{"model": "svm"}],
        "ModelService/RollbackModel": [{"name": "svm"}],
        "ModelService/ExportModel": [{"model": "svm"}],
        "ModelService/ImportModel": [{"name": "imported"}, {"chunk": model_file(1)}],
        "ModelService/ImportSvm": [svm | {"name": "imported"}],
        "JobService/CreateJob": [{"request_id": "job", "spec": {"kind": 1, "task": "fire", "model": "fire"}}],
        "JobService/GetJob": [{"id": "job"}],
        "JobService/ListJobs": [{"limit": 1}],
        "JobService/CancelJob": [{"id": "job"}],
    }
    return {f"kernelgate.v1.{path}": requests for path, requests in ours.items()} | {
        "inference.GRPCInferenceService/ModelInfer": [{"model_name": "svm", "inputs": [tensor]}],
        "inference.GRPCInferenceService/ModelMetadata": [{"name": "svm"}],
    }


def test_requests(server, fuzz, picture):
    sound = {}
    for path, requests in sound_requests(picture).items():
        method = descriptor_pool.Default().FindMethodByName(path.replace("/", "."))
        sound[path] = [GetMessageClass(method.input_type)(**fields) for fields in requests]

    def case(rng):
        [path] = rng.choices(list(sound), [1 if requests[0].ByteSize() < 10 else 5 for requests in sound.values()])
        requests = [copy.deepcopy(request) for request in sound[path]]
        for _ in range(rng.choice((1, 1, 2, 3))):
            malformed.spoil_message(rng, rng.choice([requests[0], *requests]))
        raw = [request.SerializeToString() for request in requests]
        if rng.random() < 0.1:
            raw[0] = malformed.spoil_bytes(rng, raw[0])
        try:
            list(
                channel.stream_stream(f"/{path}")(
                    iter(raw[: rng.choice((0, *[9] * 30))]), timeout=60, metadata=bearer(TOKEN)
                )
            )
        except grpc.RpcError as error:
            raise translate(error, path) from None

    with grpc.insecure_channel(server.address) as channel:
        assert min(fuzz(case, 3000).values()) > 300


@pytest.mark.parametrize("task", IMAGE_TASKS)
def test_images(client, fuzz, picture, task):
    def case(rng):
        image = malformed.odd_pixels(rng) if rng.random() < 0.4 else malformed.damaged_image(rng, picture)
        predict(client, task, task, image)

    assert min(fuzz(case, 200).values()) > 20


@pytest.mark.parametrize("model", [None, "camera-detect", "camera-classify", "fire"])
def test_streams_whose_frames_change_in_size_and_jump_in_time(client, fuzz, picture, model):
    def case(rng):
        image, seconds = np.asarray(picture), 0
        with (client.fire if model == "fire" else client.camera).watch(model) as stream:
            for _ in range(8):
                image = malformed.odd_pixels(rng) if rng.random() < 0.2 else np.roll(image, 3, axis=1)
                seconds = rng.choice(malformed.REALS) if rng.random() < 0.2 else seconds + 0.1
                stream.send(image, seconds)

    assert fuzz(case, 50)["answered"] > 5


@pytest.mark.parametrize("task", RECORD_TASKS)
def test_tables(client, fuzz, task):
    def case(rng):
        records = ledger(rng.choice((1, 3))).to_dicts()
        for _ in range(rng.choice((1, 2, 6))):
            record = rng.choice(records)
            record[rng.choice(list(record))] = rng.choice((*malformed.TEXTS, *malformed.REALS, *malformed.WHOLES, None))
        if rng.random() < 0.1:
            records[0][rng.choice(malformed.TEXTS)] = records[0].pop(rng.choice(list(records[0])))
        predict(client, task, task, malformed.odd_pixels(rng)[:, :5] if rng.random() < 0.1 else records)

    assert fuzz(case, 600)["answered"] > 300


@pytest.mark.parametrize("task", [*IMAGE_TASKS, *RECORD_TASKS])
def test_forged_model_files_are_refused_or_can_be_used(client, fuzz, picture, tmp_path, task):
    client.models.export(task, file := tmp_path / "model")
    sound, name = file.read_bytes(), f"forged-{task}"

    def case(rng):
        file.write_bytes((malformed.spoil_bytes if rng.random() < 0.1 else malformed.forged_model)(rng, sound))
        model = client.models.import_file(name, file).reference
        try:
            predict(client, task, model, ledger(30) if task in RECORD_TASKS else np.asarray(picture))
            assert client.models.list(name)
        finally:
            client.models.delete(model, force=True)

    assert min(fuzz(case, 120).values()) > 10


@pytest.mark.parametrize("options", [{"budget_seconds": math.nan}, {"target": "\0", "group_by": "("}])
def test_a_job_with_senseless_options_fails_plainly(client, options):
    with pytest.raises((InputError, JobError), match=r"^(?!Something failed|The job)"):
        client.train("table", "senseless", ledger(), **options).wait(timeout=200)
