"""JSON Schema: checking schemas, checking values, and reading a value out of a model's reply."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from sayso.errors import Invalid, Problem, did_you_mean

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

Schema = Mapping[str, Any]

MAX_PROBLEMS = 50
MAX_MESSAGE_LENGTH = 300
MAX_FALSE_STARTS = 200

_TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
_SHAPE_KEYWORDS = ("type", "required", "additionalProperties")
_OPENING = re.compile(r"[\[{]")
_FENCE_LANGUAGE = re.compile(r"\A[A-Za-z][A-Za-z0-9]*[ \t]*\r?\n(?=\s*\S)")


def format_path(parts: Iterable[str | int], start: str = "") -> str:
    """Write a place inside a value, such as `steps[1].foreach.items`."""
    text = start + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)
    return text.removeprefix(".")


def check_schema(schema: Any, path: str = "") -> list[Problem]:
    """What is wrong with a JSON Schema itself."""
    if not isinstance(schema, Mapping):
        return [Problem(path, "This must be a JSON Schema.", "For example: {type: string}.")]
    return [
        Problem(format_path(parts, path), message, hint)
        for parts, message, hint in _schema_faults(json.dumps(schema))
    ]


def check_value(
    value: Any, schema: Schema, path: str = "", *, pending: Callable[[Any], bool] | None = None
) -> list[Problem]:
    """Where a value departs from a valid schema. The messages quote the value.

    `pending` tells which parts of the value are not known yet, and so cannot be judged.
    """
    from referencing.exceptions import Unresolvable

    errors = _validator(json.dumps(schema)).iter_errors(value)
    if pending:
        errors = (error for error in errors if _is_settled(error, pending))
    try:
        return [
            Problem(format_path(error.absolute_path, path), _sentence(error), _value_hint(error))
            for error in islice(errors, MAX_PROBLEMS)
        ]
    except Unresolvable:
        return [Problem(path, "The schema has a $ref to something outside itself.")]
    except RecursionError:
        return [Problem(path, "The value, or the schema's $ref, nests too deeply to check.")]


def read_structured(text: str, schema: Schema) -> Any:
    """The JSON value in a model's reply, which may have a code fence or prose around it.

    Raises `Invalid`, whose message tells the model what to repair and may quote the reply.
    """
    closest: list[Problem] = []
    for value in _candidates(text):
        problems = check_value(value, schema)
        if not problems:
            return value
        closest = closest or problems
    # Asked for one word, models often leave out the quotation marks.
    wants_text = schema.get("type") == "string" or "enum" in schema
    if wants_text and not check_value(text.strip(), schema):
        return text.strip()
    if not closest:
        raise Invalid("The reply holds no complete JSON value.")
    faults = " ".join(str(problem) for problem in closest)
    raise Invalid(f"The JSON in the reply does not match the schema. {faults}", closest)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a JSON number")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _candidates(text: str) -> Iterator[Any]:
    """The JSON values in a text, likeliest first: all of it, fenced, then longest."""
    with suppress(ValueError, RecursionError):
        yield _DECODER.decode(text)
        return
    for block in text.split("```")[1::2]:
        with suppress(ValueError, RecursionError):
            yield _DECODER.decode(_FENCE_LANGUAGE.sub("", block))
    found: list[tuple[int, Any]] = []
    position = false_starts = 0
    while false_starts < MAX_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
            found.append((position - opening.start(), value))
        except json.JSONDecodeError as error:
            # Going on from the fault keeps a piece of a cut-off value from passing as the whole.
            position = max(error.pos, opening.end())
            false_starts += 1
        except (ValueError, RecursionError):
            break
    yield from (value for _, value in sorted(found, key=lambda entry: -entry[0]))


def _dialect(schema: Schema) -> "type[Validator]":
    from jsonschema import Draft202012Validator, validators

    if isinstance(schema.get("$schema"), str):
        with suppress(ValueError):  # It is no address at all.
            return validators.validator_for(schema, default=Draft202012Validator)
    return Draft202012Validator


def _multiple_of(validator: Any, step: float, value: Any, _: Any) -> "Iterator[ValidationError]":
    """As written. jsonschema divides floats, by which 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    if validator.is_type(value, "number"):
        with suppress(ValueError):  # It is not finite.
            if Fraction(str(value)) % Fraction(str(step)) == 0:
                return
        yield ValidationError(f"{value} is not a multiple of {step}")


@cache
def _exact(dialect: "type[Validator]") -> "type[Validator]":
    from jsonschema import validators

    exact: type[Validator] = validators.extend(dialect, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    return exact


@lru_cache(maxsize=1024)
def _validator(schema_json: str) -> "Validator":
    from referencing import Registry

    schema = json.loads(schema_json)
    # Without a registry of its own, jsonschema would download whatever a $ref names.
    return _exact(_dialect(schema))(schema, registry=Registry())


@lru_cache(maxsize=1024)
def _schema_faults(schema_json: str) -> list[tuple[tuple[str | int, ...], str, str | None]]:
    from referencing import Registry

    schema = json.loads(schema_json)
    dialect = _dialect(schema)
    meta = dialect(dialect.META_SCHEMA, registry=Registry(), format_checker=dialect.FORMAT_CHECKER)
    try:
        errors = {tuple(e.absolute_path): e for e in islice(meta.iter_errors(schema), MAX_PROBLEMS)}
    except RecursionError:
        return [((), "This JSON Schema nests too deeply.", "Flatten it.")]
    except OverflowError:
        return [((), "A pattern in this JSON Schema repeats too many times.", None)]
    if errors:
        return [
            (parts, f"This is not valid JSON Schema: {_sentence(error)}", _schema_hint(error))
            for parts, error in errors.items()
        ]
    hint = "A $ref can only point inside the same schema, such as #/$defs/name."
    return [((), f'The $ref "{ref}" leads nowhere.', hint) for ref in _broken_refs(schema)]


def _broken_refs(schema: Schema) -> Iterator[str]:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = DRAFT202012.create_resource(schema)
    waiting = [(root, Registry().resolver_with_root(root))]
    while waiting:
        resource, resolver = waiting.pop()
        if not isinstance(resource.contents, Mapping):
            continue
        if ref := resource.contents.get("$ref"):
            try:
                resolver.lookup(ref)
            except (Unresolvable, ValueError, TypeError):
                yield ref
        parts = (part for part in resource.subresources() if isinstance(part.contents, Mapping))
        waiting += [(part, resolver.in_subresource(part)) for part in parts]


def _is_settled(error: "ValidationError", pending: Callable[[Any], bool]) -> bool:
    if isinstance(error.instance, dict | list) and error.validator in _SHAPE_KEYWORDS:
        return True
    return not pending(error.instance)


def _sentence(error: "ValidationError") -> str:
    message = error.message
    if len(message) > MAX_MESSAGE_LENGTH:
        half = MAX_MESSAGE_LENGTH // 2
        message = f"{message[:half]} … {message[-half:]}"
    return f"{message}."


def _value_hint(error: "ValidationError") -> str | None:
    if error.validator != "additionalProperties" or not isinstance(error.schema, Mapping):
        return None
    known = error.schema.get("properties", {})
    return f"The names allowed are: {', '.join(known)}." if known else None


def _schema_hint(error: "ValidationError") -> str | None:
    keyword = error.absolute_path[-1] if error.absolute_path else None
    if keyword == "type":
        return did_you_mean(str(error.instance), _TYPES) or f"The types are {', '.join(_TYPES)}."
    if keyword == "required":
        return "`required` is a list of property names, written beside `properties`."
    return "A schema is a mapping, such as {type: string}." if error.validator == "type" else None
