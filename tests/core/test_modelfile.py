"""The model file: round trips, and files that are damaged or made to do harm."""

import json
import pickle
import tracemalloc
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelgate_core import modelfile
from kernelgate_core.errors import InputError
from kernelgate_core.records.column import Column
from kernelgate_core.records.indicators import Indicators
from kernelgate_core.records.schema import Schema, Span
from kernelgate_core.report import Mistake, Report
from kernelgate_core.run import Options
from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.svm.decision import Calibration
from kernelgate_core.svm.kernels import Kernel
from kernelgate_core.svm.machine import KernelMachine
from kernelgate_core.svm.scaling import standard
from kernelgate_core.table.model import Features, numeric_table_model
from kernelgate_core.toll.lookup import Keys

ROWS = np.random.default_rng(0).normal(size=(20, 3))
MANIFEST = modelfile.Manifest(
    "table",
    Options(seed=7, class_names={1: "猫"}),
    {"C": 2.0, "vectors": 5, "kernel": "rbf", "mirrored": True},
    Report("Synthetic rows.", {"accuracy": 0.5}),
    "0" * 64,
    datetime(2026, 1, 1, tzinfo=UTC),
)


def model_of(dtype=np.float32):
    def machine(kernel, outputs):
        vectors, weights = np.asfortranarray(ROWS[:5], dtype), ROWS[5:10, :outputs].astype(dtype)
        return KernelMachine(kernel, ROWS[:3, 0], vectors, weights, ROWS[10, :outputs])

    rbf, reduction = machine(Kernel("rbf", 0.5), 2), machine(Kernel("poly", 0.1, 2, 1.0), 3)
    calibration = Calibration(np.full(2, 2.0), np.zeros(2))
    classifier = Classifier(("a", "b", "猫"), standard(ROWS), rbf, calibration, "tree", reduction)
    return numeric_table_model(["x", "y", "z"], classifier)


FILE = modelfile.dump(MANIFEST, model_of())


def parts():
    header = json.loads(FILE[8 : modelfile.header_length(FILE)])
    document = json.loads(header["__metadata__"]["kernelgate"])
    del document["checksum"]
    return document, safetensors.numpy.load(FILE)


def signed(document, tensors):
    """A checksum shows only damage: whoever edits a file can give it a new one."""
    document = document | {"checksum": modelfile._checksum(document, tensors)}
    return safetensors.numpy.save(tensors, {"kernelgate": json.dumps(document)})


def forged(path, value):
    """The file with one value, or the tensor that it names, replaced."""
    document, tensors = parts()
    node = document
    for step in path[:-1]:
        node = node[step]
    if isinstance(value, np.ndarray):
        tensors[node[path[-1]]] = value
    else:
        node[path[-1]] = value
    return signed(document, tensors)


def paths(node):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield (key,)
        yield from ((key, *rest) for rest in paths(child))


def with_header(header):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_round_trip_keeps_answers_and_bytes_though_arrays_are_not_contiguous(dtype):
    model = model_of(dtype)
    before = model.classifier.score(ROWS).values
    data = modelfile.dump(MANIFEST, model)
    manifest, loaded = modelfile.load(data)
    assert manifest == MANIFEST
    assert loaded.classifier.machine.vectors.dtype == dtype
    np.testing.assert_allclose(loaded.classifier.score(ROWS).values, before, atol=1e-6)
    assert modelfile.dump(manifest, loaded) == data


def test_the_manifest_keeps_no_thumbnail_record_or_allowed_value():
    mistake = Mistake("row 3", "a", "b", 0.9, thumbnail=b"\xff\xd8", detail="owner=Smith")
    report, options = replace(MANIFEST.validation, mistakes=(mistake,)), Options(allowed={"owner": ["Smith"]})
    file = modelfile.dump(replace(MANIFEST, validation=report, options=options), model_of())
    manifest = modelfile.read_manifest(file)
    assert b"Smith" not in file
    assert (manifest.validation, manifest.options.allowed) == (MANIFEST.validation, {"owner": []})


def test_the_manifest_needs_only_the_header():
    assert modelfile.read_manifest(FILE[: modelfile.header_length(FILE[:8])]) == MANIFEST


@settings(max_examples=150)
@given(st.integers(0, len(FILE) - 1), st.integers(0, 7))
def test_a_flipped_bit_is_noticed(place, bit):
    damaged = bytearray(FILE)
    damaged[place] ^= 1 << bit
    try:
        loaded = modelfile.load(bytes(damaged))
    except InputError:
        return
    assert modelfile.dump(*loaded) == FILE  # such as the case of a digit in a JSON escape


@given(st.integers(0, len(FILE) - 1))
def test_a_truncated_file_is_refused(length):
    with pytest.raises(InputError, match=r"damaged|not a Kernelgate model"):
        modelfile.load(FILE[:length])


@pytest.mark.parametrize(
    "data",
    [
        b"\xff" * 64,
        pickle.dumps({"model": 1}),
        safetensors.numpy.save({"weights": ROWS}),
        with_header(b"[" * 100_000),
        with_header({"__metadata__": {"kernelgate": "[1]"}}),
        with_header({"__metadata__": {"kernelgate": 1}}),
    ],
    ids=["noise", "pickle", "other tensors", "deep", "a list", "a number"],
)
def test_other_files_are_named_as_such(data):
    for read in (modelfile.load, modelfile.read_manifest):
        with pytest.raises(InputError, match="not a Kernelgate model file"):
            read(data)


@pytest.mark.parametrize(("dtype", "shape", "size"), [("F64", [10**6, 10**6], 8 * 10**12), ("BF16", [0], 0)])
def test_tensors_that_cannot_be_read(dtype, shape, size):
    tensor = {"dtype": dtype, "shape": shape, "data_offsets": [0, size]}
    with pytest.raises(InputError, match="tensors cannot be read"):
        modelfile.load(with_header({"__metadata__": {"kernelgate": '{"format_version": 1}'}, "0": tensor}))


def test_a_later_format_and_an_unknown_task_are_named():
    with pytest.raises(InputError, match="has format 2, and this release reads 1"):
        modelfile.load(forged(["format_version"], 2))
    with pytest.raises(InputError, match="no task 'os:system'"):
        modelfile.load(modelfile.dump(replace(MANIFEST, task="os:system"), model_of()))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("machine.vectors", np.full((5, 3), np.nan, np.float32)),
        ("machine.vectors", np.zeros((5, 3), np.int64)),
        ("machine.vectors", np.zeros((4, 3), np.float32)),
        ("machine.vectors", np.zeros((10**9, 0), np.float32)),
        ("machine.vectors", "no such tensor"),
        ("machine.intercepts", np.array(1.0)),
        ("machine.kernel.name", "cubic"),
        ("machine.kernel.gamma", float("nan")),
        ("machine.kernel.gamma", -1.0),
        ("reduction.kernel.degree", 10**400),
        ("reduction.kernel.coef0", float("inf")),
        ("scaler.factor", np.ones(4)),
        ("calibration.slopes", np.ones(3)),
        ("layout", "pairs"),
        ("classes", ["a", "a", "b"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_model_that_cannot_answer_is_refused_with_the_place(path, value):
    with pytest.raises(InputError, match=r"not valid at TableModel\.classifier"):
        modelfile.load(forged(["model", "classifier", *path.split(".")], value))


def test_a_small_file_cannot_ask_for_huge_tables():
    model = model_of().classifier
    chain = replace(model.machine, weights=np.ones((5, 49_999), np.float32), intercepts=np.zeros(49_999))
    with pytest.raises(ValueError, match="2 to 128 classes"):
        replace(model, classes=tuple(map(str, range(50_000))), machine=chain, calibration=None)


def with_components(count):
    classifier = model_of().classifier
    reduction = replace(classifier.reduction, weights=np.ones((5, count), np.float32), intercepts=np.zeros(count))
    machine = replace(classifier.machine, centre=np.zeros(count), vectors=np.ones((5, count), np.float32))
    return replace(classifier, reduction=reduction, machine=machine)


@pytest.mark.parametrize(
    "build",
    [
        lambda count: Schema((Column("at", "time"),), clocks=(0,) * count),
        lambda count: Schema((Column("at", "time"),), spans=(Span((0,), (0,)),) * count),
        lambda count: Indicators(*np.zeros((2, count), np.int64)),
        lambda count: Features(np.zeros(1), np.zeros(count, np.int64), Indicators(*np.zeros((2, 0), np.int64))),
        lambda count: Keys((2, 2), ((0, 1),) * count),
        with_components,
    ],
)
def test_a_small_file_cannot_widen_every_row_without_bound(build):
    build(1)
    with pytest.raises(ValueError, match=r"at most|no more"):
        build(10_000)


def test_many_vectors_do_not_multiply_a_batchs_memory():
    vectors = np.zeros((500_000, 1), np.float32)
    machine = KernelMachine(Kernel("linear", 1.0), np.zeros(1), vectors, vectors + 1, np.ones(1))
    tracemalloc.start()
    margins = machine.decide(np.zeros((256, 1), np.float32))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (margins == 1).all()
    assert peak < 100e6


@pytest.mark.parametrize("value", [None, -1, 1e300, "0", [], {}])
def test_any_forged_value_is_refused_or_gives_a_model_that_answers(value):
    refused = 0
    for path in paths(parts()[0]):
        try:
            _, model = modelfile.load(forged(path, value))
        except InputError:
            refused += 1
        else:
            assert np.isfinite(model.classifier.score(ROWS).values).all(), path
    assert refused > 20
