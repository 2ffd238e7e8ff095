from typing import Any

from django.conf import settings
from django.urls import reverse
from pydantic import Field

from routines.language.json_schema import ROUTINE_SCHEMA
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import operation
from sayso.registry.shapes import Request, Result


class RoutineSchema(Result):
    url: str = Field(description="Where an editor can fetch it, with no sign-in.")
    json_schema: dict[str, Any]


@operation(Scope.READ, "routines schema")
def get_routine_schema(grant: Grant, request: Request) -> RoutineSchema:
    """Get the JSON Schema of routine YAML, for an editor. `read_docs` is shorter to read."""
    url = settings.PUBLIC_URL + reverse("routine_schema")
    return RoutineSchema(url=url, json_schema=ROUTINE_SCHEMA)
