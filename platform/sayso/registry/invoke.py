"""The one way to call an operation: authorize, validate, apply the idempotency key, audit."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar
from uuid import UUID

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sayso.accounts.grants import Grant
from sayso.accounts.services.audit import audit
from sayso.bounded import first_mistakes
from sayso.database import in_thread, wait_for
from sayso.errors import Invalid, Problem, did_you_mean
from sayso.registry.idempotency import Idempotency
from sayso.registry.operation import Does, Operation
from sayso.registry.shapes import Request, Result
from sayso.transactions import atomically

R = TypeVar("R", bound=Result)
S = TypeVar("S", bound=Request)


def invoke(grant: Grant, operation: Operation[R], payload: Mapping[str, Any]) -> R:
    return Call(grant, operation, payload).make()


class Call(Generic[R]):
    """A call that is allowed and well formed. Making one does not touch the database."""

    def __init__(self, grant: Grant, operation: Operation[R], payload: Mapping[str, Any]) -> None:
        operation.authorize(grant)
        fields = dict(payload)
        key = fields.pop("idempotency_key", fields.pop("idempotencyKey", None))
        if key is not None and not (isinstance(key, str) and 0 < len(key) <= 255):
            raise Invalid.at(
                "idempotency_key", "An idempotency key is text of 1 to 255 characters."
            )
        if "idempotency_key" in operation.input.model_fields:
            fields["idempotency_key"] = key
        self.grant = grant
        self.operation = operation
        self.request = validated(operation.input, fields)
        self.idempotency = (
            Idempotency.of(grant, key, operation.name, self.request)
            if key and not operation.read_only
            else None
        )

    def make(self) -> R:
        """From blocking code."""
        return wait_for(self.make_async) if self.operation.waits else self._handle()

    async def make_async(self) -> R:
        """From an event loop."""
        result, after = await self._make_async(), self.operation.after
        return await after(self.grant, self.request, result) if after else result

    async def _make_async(self) -> R:
        if self.operation.before is None:
            return await in_thread(self._handle)
        if self.idempotency and (first := await in_thread(self._first_result)):
            return first
        prepared = await self.operation.before(self.grant, self.request)
        return await in_thread(self._handle, prepared)

    def _handle(self, *prepared: Any) -> R:
        handle = partial(self.operation.handler, self.grant, self.request, *prepared)
        if self.operation.read_only:
            result = handle()
            if self.operation.does is Does.READ_CUSTOMER_DATA:
                self._audit(result)
            return result
        return atomically(partial(self._write, handle))

    def _write(self, handle: Callable[[], R]) -> R:
        if self.idempotency:
            self.grant.account.lock()  # A twin of this call waits here.
            if first := self._first_result():
                return first
        result = handle()
        self._audit(result)
        if self.idempotency:
            self.idempotency.remember(result.model_dump_json())
        return result

    def _first_result(self) -> R | None:
        stored = self.idempotency and self.idempotency.first_result()
        return self.operation.output.model_validate_json(stored) if stored else None

    def _audit(self, result: R) -> None:
        targets = {
            name: value if isinstance(value, int) else str(value)
            for name, value in (*vars(result).items(), *vars(self.request).items())
            if isinstance(value, str | int | UUID) and _names_a_thing(name)
        }
        audit(self.grant, self.operation.name, **targets)


def _names_a_thing(field: str) -> bool:
    if field == "external_id":  # Another system's name for a customer.
        return False
    return field.endswith("_id") or field in (
        "id",
        "address",
        "alias",
        "revision",
        "enabled",
        "role",
    )


def validated(shape: type[S], fields: Mapping[str, Any]) -> S:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        problems = [problem_of(shape, e) for e in first_mistakes(error, 200)]
    raise Invalid(" ".join(map(str, problems[:5])), problems)


def problem_of(shape: type[Request], error: ErrorDetails) -> Problem:
    place = error["loc"]
    path = "".join(f"[{p}]" if isinstance(p, int) else f".{p[:80]}" for p in place).lstrip(".")
    match error["type"]:
        case "extra_forbidden" if len(place) == 1:
            fields = ", ".join(shape.model_fields) or "none"
            hint = did_you_mean(path, shape.model_fields) or f"The fields are: {fields}."
            return Problem(path, "There is no such field.", hint)
        case "missing":
            return Problem(path, "This field is required.")
        case "string_pattern_mismatch" if "[a-z0-9_-]" in error["msg"]:
            return Problem(path, "Use lower-case letters, digits, hyphens and underscores.")
    return Problem(path, error["msg"].removeprefix("Value error, ").rstrip(".") + ".")
