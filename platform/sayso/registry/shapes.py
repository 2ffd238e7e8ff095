"""The base classes of every operation's input and output."""

from contextlib import suppress
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from sayso.bounded import read_json
from sayso.errors import Invalid

# pydantic keeps a record of each wrong member, so their number is checked first.
_MOST_FIELDS, MAX_MEMBERS = 100, 100_000

Slug = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=64)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Verbatim:
    """Marks a field whose text is never read as JSON: `Annotated[Any, Verbatim]`."""


class Request(BaseModel):
    """Also takes camelCase names, an object or list sent as JSON text, and null for a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_it(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if len(data) > _MOST_FIELDS:
            raise ValueError(f"This has {len(data):,} fields, and takes {len(cls.model_fields)}")
        spellings, structured, null_is_default = _field_facts(cls)
        fields = {}
        for key, value in data.items():
            name = spellings.get(key, key)
            if name in fields:
                raise ValueError(f'"{name}" is given twice, once in camelCase')
            if value is None and name in null_is_default:
                continue
            if name in structured and isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
                with suppress(Invalid):
                    value = read_json(value.encode(errors="replace"), f"`{name}`")
            is_long = isinstance(value, list | dict) and len(value) > MAX_MEMBERS
            if is_long and name in structured and cls.model_fields[name].annotation is not Any:
                raise ValueError(f'"{name}" holds more than the limit of {MAX_MEMBERS:,} items')
            fields[name] = value
        return fields


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def from_row(cls, row: object, **given: Any) -> Self:
        """Take each field that is not given from the row's attribute of the same name."""
        rest = {name: getattr(row, name) for name in cls.model_fields if name not in given}
        return cls(**rest, **given)


@cache
def _field_facts(model: type[Request]) -> tuple[dict[str, str], set[str], set[str]]:
    spellings, structured, null_is_default = {}, set(), set()
    for name, field in model.model_fields.items():
        spellings[to_camel(name)] = name
        is_union = get_origin(field.annotation) in (Union, UnionType)
        kinds = get_args(field.annotation) if is_union else (field.annotation,)
        if Verbatim not in field.metadata and any(map(_is_structured, kinds)):
            structured.add(name)
        if not field.is_required() and NoneType not in kinds and Any not in kinds:
            null_is_default.add(name)
    return spellings, structured, null_is_default


def _is_structured(kind: Any) -> bool:
    if get_origin(kind) is Annotated:
        return _is_structured(get_args(kind)[0])
    kind = get_origin(kind) or kind
    return kind is Any or (isinstance(kind, type) and issubclass(kind, dict | list | BaseModel))
