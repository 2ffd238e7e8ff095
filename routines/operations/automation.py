"""What the operations on schedules and on triggers share."""

from collections.abc import Callable
from typing import TypeVar

from django.db.models import QuerySet
from pydantic import Field

from routines.automation.access import A
from routines.automation.states import Presenter
from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.registry.paging import Page, PageRequest, rows_of_page
from sayso.registry.shapes import Request, Slug
from sayso.reviews.access import access_subject

T = TypeVar("T")


class Revising(Request):
    base_revision: int = Field(description="The revision that you read and changed.")


class Switch(Request):
    enabled: bool
    revision: int | None = Field(
        None, description="The revision that you read. An owner's enabling approves that one."
    )


class AutomationQuery(PageRequest):
    routine_id: Slug | None = None


def page_of_states(
    grant: Grant, rows: QuerySet[A], request: AutomationQuery, state: Callable[[Presenter, A], T]
) -> Page[T]:
    if request.routine_id:
        rows = rows.filter(routine=access_subject(grant, ROUTINE, request.routine_id))
    found, cursor = rows_of_page(rows, request)
    presenter = Presenter(grant, [each.routine for each in found])
    return Page(items=[state(presenter, each) for each in found], next_cursor=cursor)
