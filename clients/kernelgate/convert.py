"""Between messages and plain dataclasses whose fields have the same names.

An enum is its name in lower case less the type's prefix, a Timestamp is a datetime, and an Array is a numpy array.
"""

from collections.abc import Callable
from datetime import UTC
from functools import cache, partial
from typing import Any, TypeVar, get_args, get_type_hints

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from kernelgate.wire import from_array, to_array

Plain = TypeVar("Plain")
Wire = TypeVar("Wire", bound=Message)


@cache
def enum_names(enum: EnumDescriptor) -> dict[int, str]:
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values}


def to_plain(kind: type[Plain], message: Message, **given: object) -> Plain:
    """A dataclass with the message's values, and the `given` ones in fields that the message lacks."""
    return kind(**{name: read(message) for name, read in _readers(kind, message.DESCRIPTOR)} | given)  # type: ignore[arg-type]


def to_message(kind: type[Wire], plain: object, **given: object) -> Wire:
    """A message with the values of those attributes that it has fields for, and the `given` ones."""
    return kind(**_fields(kind.DESCRIPTOR, plain, given))  # type: ignore[arg-type]


@cache
def _readers(kind: Any, descriptor: Descriptor) -> list[tuple[str, Callable[[Message], Any]]]:
    fields = descriptor.fields_by_name
    return [(name, _reader(hint, fields[name])) for name, hint in get_type_hints(kind).items() if name in fields]


def _reader(hint: Any, field: FieldDescriptor) -> Callable[[Message], Any]:
    name, inner = field.name, (get_args(hint) or (hint,))  # looks inside `X | None`, tuple[X, ...] and dict[K, X]
    if _is_map(field):
        read = _value_reader(inner[1], field.message_type.fields_by_name["value"])  # type: ignore[union-attr]
        return lambda message: {key: read(value) for key, value in sorted(getattr(message, name).items())}
    read = _value_reader(inner[0], field)
    if field.is_repeated:
        return lambda message: tuple(map(read, getattr(message, name)))
    if type(None) in inner:
        return lambda message: read(getattr(message, name)) if message.HasField(name) else None
    return lambda message: read(getattr(message, name))


def _value_reader(hint: Any, field: FieldDescriptor) -> Callable[[Any], Any]:
    if field.enum_type:
        return enum_names(field.enum_type).get
    if not field.message_type:
        return lambda value: value
    if field.message_type.name == "Timestamp":
        return lambda value: value.ToDatetime(UTC)
    return from_array if field.message_type.name == "Array" else partial(to_plain, hint)


def _fields(descriptor: Descriptor, plain: object, given: dict[str, object]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for field in descriptor.fields:
        value: Any = given[field.name] if field.name in given else getattr(plain, field.name, None)
        if value is None:
            continue
        if _is_map(field):
            entry = field.message_type.fields_by_name["value"]  # type: ignore[union-attr]
            values[field.name] = {key: _value(entry, item) for key, item in value.items()}
        else:
            values[field.name] = [_value(field, item) for item in value] if field.is_repeated else _value(field, value)
    return values


def _value(field: FieldDescriptor, value: Any) -> Any:
    if field.enum_type:
        return next(number for number, name in enum_names(field.enum_type).items() if name == value)
    if not field.message_type or isinstance(value, Message) or field.message_type.name == "Timestamp":
        return value
    return to_array(value) if field.message_type.name == "Array" else _fields(field.message_type, value, {})


def _is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)
