"""Declaring operations. Every interface is generated from these declarations."""

import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, TypeVar, get_type_hints

from django.apps import apps

from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role, Scope
from sayso.errors import Forbidden, NotFound, did_you_mean
from sayso.registry.shapes import Request, Result

R = TypeVar("R", bound=Result)


class SignedIn(StrEnum):
    """Operations that take only a person's sign-in. No key, connection or agent may call them."""

    OWNER = "owner"
    OPERATOR = "operator"
    """Operators and owners."""
    MEMBER = "member"
    STAFF = "staff"


class Surface(StrEnum):
    AGENTS = "agents"
    WORKBENCH = "workbench"
    SALES = "sales"


FOR_ROUTINES = (
    *("get_routine_authoring_context", "get_account_authoring_inventory"),
    *("read_docs", "search_docs", "search_connector_tools", "list_templates", "use_template"),
    *("get_agent", "create_agent", "update_agent"),
    *("get_routine", "validate_routine", "create_routine", "update_routine"),
    *("get_routine_readiness", "start_routine_dry_run", "get_routine_run", "list_routine_runs"),
    *("create_routine_schedule", "update_routine_schedule", "create_trigger", "update_trigger"),
    *("set_routine_schedule_enabled", "set_trigger_enabled", "reschedule_next_run"),
    "request_review",
)
"""The part of the Agents surface that drafting and repairing a routine usually takes."""


class Does(Enum):
    """What a call does. Clients decide from this whether to ask before making it."""

    READ = auto()
    READ_CUSTOMER_DATA = auto()
    """A read that is audited."""
    ADD = auto()
    """Makes something new each time, or spends money. Nothing is lost."""
    SET = auto()
    """Calling it again changes nothing more. Nothing is lost."""
    REMOVE = auto()
    """Deletes, stops or overwrites something."""


Access = Scope | tuple[Scope, ...] | SignedIn
Before = Callable[[Grant, Any], Awaitable[Any]]
After = Callable[[Grant, Any, Any], Awaitable[Any]]


@dataclass(frozen=True, eq=False)
class Operation(Generic[R]):
    name: str
    description: str
    access: Access
    command: str
    does: Does
    surfaces: tuple[str, ...]
    file_field: str | None
    examples: tuple[str, ...]
    before: Before | None
    after: After | None
    for_runs: bool
    handler: Callable[..., R]
    input: type[Request]
    output: type[R]

    @property
    def read_only(self) -> bool:
        return self.does in (Does.READ, Does.READ_CUSTOMER_DATA)

    @property
    def waits(self) -> bool:
        return bool(self.before or self.after)

    @property
    def scopes(self) -> tuple[Scope, ...]:
        """Any one of these allows the call."""
        if isinstance(self.access, SignedIn):
            return ()
        return (self.access,) if isinstance(self.access, Scope) else self.access

    def allows(self, grant: Grant) -> bool:
        if self.for_runs and grant.run_id:
            return True
        match self.access:
            case SignedIn.OWNER:
                return grant.is_owner
            case SignedIn.OPERATOR:
                return grant.signed_in and grant.role in (Role.OWNER, Role.OPERATOR)
            case SignedIn.MEMBER:
                return grant.signed_in and grant.role is not None
            case SignedIn.STAFF:
                return grant.is_staff
        return not grant.scopes.isdisjoint(self.scopes)

    def authorize(self, grant: Grant) -> None:
        if self.allows(grant):
            return
        if isinstance(self.access, SignedIn):
            raise Forbidden(f"Only {_WHO[self.access]} who is signed in may call {self.name}.")
        needed = " or ".join(f'"{scope}"' for scope in self.scopes)
        raise Forbidden(f"{self.name} needs the scope {needed}. Ask an owner to allow it.")


_WHO = {
    SignedIn.OWNER: "an owner",
    SignedIn.OPERATOR: "an owner or operator",
    SignedIn.MEMBER: "a member",
    SignedIn.STAFF: "one of the staff",
}
_declared: dict[str, Operation[Any]] = {}


def operation(
    access: Access,
    command: str,
    does: Does = Does.READ,
    *,
    surfaces: tuple[str, ...] = (Surface.AGENTS,),
    file_field: str | None = None,
    examples: Sequence[str] = (),
    before: Before | None = None,
    after: After | None = None,
    for_runs: bool = False,
) -> Callable[[Callable[..., R]], Operation[R]]:
    """Declare `handler(grant, request) -> Result`, named and described by the function.

    `command` is its `GROUP VERB` in the CLI, where a FILE argument fills `file_field`, and each of
    `examples` is what may follow it there. A handler that writes runs in one transaction, so it
    must not wait or use the network. `before(grant, request)` does that first, on the event loop,
    and its result is the handler's third argument.
    `after(grant, request, result)` waits for what the handler began, and gives the final result.
    `for_runs` opens one that takes a sign-in to runs as well, whose tools an owner has approved.
    """

    def declare(handler: Callable[..., R]) -> Operation[R]:
        hints = get_type_hints(handler)
        declared = Operation(
            name=handler.__name__,
            description=inspect.getdoc(handler) or "",
            access=access,
            command=command,
            does=does,
            surfaces=() if isinstance(access, SignedIn) else surfaces,
            file_field=file_field,
            examples=tuple(f"sayso {command} {example}" for example in examples),
            before=before,
            after=after,
            for_runs=for_runs,
            handler=handler,
            input=hints["request"],
            output=hints["return"],
        )
        for other in _declared.values():
            if other.name == declared.name or other.command == command:
                raise ValueError(f"{declared.name} clashes with {other.name}")
        _declared[declared.name] = declared
        return declared

    return declare


@cache
def all_operations() -> dict[str, Operation[Any]]:
    """Those of each app's `operations` module, or of each module in that package."""
    for app in apps.get_app_configs():
        if spec := find_spec(f"{app.name}.operations"):
            import_module(spec.name)
            for module in pkgutil.iter_modules(spec.submodule_search_locations or []):
                import_module(f"{spec.name}.{module.name}")
    return dict(sorted(_declared.items()))


def find_operation(name: str) -> Operation[Any]:
    if found := all_operations().get(name):
        return found
    hint = did_you_mean(name[:80], all_operations()) or "`sayso operations list` shows them all."
    raise NotFound(f'There is no operation "{name[:80]}". {hint}')
