"""Ways to spoil a message, a file and a model. Each takes a seeded `random.Random`."""

import io
import json
import math

import numpy as np
import safetensors.numpy
from google.protobuf.descriptor import FieldDescriptor as Field

from kernelgate_core import modelfile

REALS = (0, -0.0, 1, -1, 0.5, 1e-320, 1e-30, 1e9, -1e9, 1e19, 3e38, 1e200, -1.7e308, math.inf, -math.inf, math.nan)
WHOLES = (0, 1, 2, 3, 7, 64, 255, 1000, 65_536, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1, -1, -(2**63))
TEXTS = (
    *("", " ", "\0", "\n", "../..", "%s{0}", "猫🔥" * 3000, "x" * 20_000, "@", "table@0", "table@²", "toll@1", "fire"),
    *("nan", "-inf", "1e999", "1e300", "٣", "1_0", "9" * 400, "0x10", "1,5", "true", "N/A", "poly", "sigmoid", "rbf"),
    *("0000-00-00", "9999-12-31 23:59:60", "2026-02-30", "2026-01-01T00:00:00+99:99", "25:61", "0001-01-01 00:00"),
)
_VALUES = {Field.CPPTYPE_FLOAT: REALS, Field.CPPTYPE_DOUBLE: REALS, Field.CPPTYPE_BOOL: (False, True)}
_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP")


def spoil_bytes(rng, data):
    spoilt = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 8))):
        start = rng.randrange(min(len(spoilt), rng.choice((200, 1 << 30))) + 1)  # headers matter most
        spoilt[start : start + rng.choice((1, 1, 1, 4, 1 << 30))] = rng.randbytes(rng.choice((0, 1, 1, 1, 4)))
    return bytes(spoilt)


def spoil_message(rng, message):
    """Changes one field in place, at any depth."""
    if not message.DESCRIPTOR.fields:
        return
    field = rng.choice([*message.DESCRIPTOR.fields, *(field for field, _ in message.ListFields())])
    old = getattr(message, field.name)
    if rng.random() < 0.1 or (field.message_type and field.message_type.GetOptions().map_entry):
        message.ClearField(field.name)
    elif field.message_type:
        spoil_message(rng, (rng.choice(old) if old and rng.random() < 0.8 else old.add()) if field.is_repeated else old)
    else:
        if field.type == Field.TYPE_BYTES:
            values = [spoil_bytes(rng, b"".join(old) if field.is_repeated else old)]
        else:
            values = TEXTS if field.type == Field.TYPE_STRING else _VALUES.get(field.cpp_type, WHOLES)
        try:
            if not field.is_repeated:
                setattr(message, field.name, rng.choice(values))
            elif old and rng.random() < 0.7:
                old[rng.randrange(len(old))] = rng.choice(values)
            else:
                old.append(rng.choice(values))
        except ValueError:  # the number does not fit the field
            spoil_message(rng, message)


def odd_pixels(rng):
    shape = [rng.choice((0, 1, 1, 2, 3, 9, 40, 40, 70, 130, 700)) for _ in range(2)]
    shape += rng.choice(([], [], [1], [2], [3], [3], [3], [4], [5]))
    pixels = np.random.default_rng(rng.getrandbits(32)).normal(128, rng.choice((0, 60)), shape)
    if rng.random() < 0.5:
        pixels[:: rng.choice((1, 2, 50))] = rng.choice(REALS)
    with np.errstate(all="ignore"):
        return pixels.astype(rng.choice(("u1", "u1", "u2", "i2", "f4", "f8")))


def damaged_image(rng, picture):
    picture.save(file := io.BytesIO(), rng.choice(_FORMATS))
    return spoil_bytes(rng, file.getvalue())


def forged_model(rng, data):
    """The file with one value or tensor changed, and a checksum to match."""
    document, tensors = modelfile._document(data), safetensors.numpy.load(data)
    del document["checksum"]
    if rng.random() < 0.4:
        key = rng.choice(sorted(tensors))
        tensors[key] = np.ascontiguousarray(_forged_tensor(rng, tensors[key]))
    else:
        parent, key = rng.choice(list(_places(document[rng.choice(("model", "model", "model", "manifest"))])))
        alike = {int: WHOLES, float: REALS, str: (*TEXTS, *tensors)}.get(type(parent[key]), ())
        parent[key] = rng.choice(alike if alike and rng.random() < 0.9 else (None, True, [], {}, [0], 0, "0"))
    document = json.loads(json.dumps(document))
    document["checksum"] = modelfile._checksum(document, tensors)
    return safetensors.numpy.save(tensors, {"kernelgate": json.dumps(document)})


def _forged_tensor(rng, array):
    with np.errstate(all="ignore"):
        filled = np.full(array.shape, float(rng.choice(REALS))).astype(array.dtype)
        return rng.choice((filled, filled, -array, array[:0], array[:1], array[::-1], array.T, array[None]))


def _places(node):
    """Each container and key in a JSON tree. Only the start of a list counts, or long ones would crowd out the rest."""
    for key in node if isinstance(node, dict) else range(min(len(node), 2)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])
