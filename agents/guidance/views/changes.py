"""The review of a change to an agent's artifacts."""

from dataclasses import dataclass
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.guidance.artifacts import live_shapes, shape_of, text_of
from agents.guidance.operations.artifacts import request_artifact_review, request_change_rollback
from agents.guidance.quality import doubts_about
from agents.guidance.services.changes import CHANGE, Move, moves_of, switches_after
from agents.guidance.shapes import QA, Shape
from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import Problem
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject
from sayso.reviews.models import Review
from sayso.reviews.services.decisions import present_status

_DIFFED = 50
"""A longer review shows the lines that go in place of diffs, which are slow to draw."""


@dataclass(frozen=True)
class Item:
    shape: Shape
    before: str
    after: str
    """Empty for a removal."""
    is_off: bool
    """Chats will not use it until an owner enables it."""

    @classmethod
    def of(cls, move: Move) -> "Item":
        was, to = move
        shape, was = shape_of(to), None if was and was.removed else was
        is_enabled = switches_after(move)[0]
        before = text_of(shape_of(was)) if was else ""
        return cls(
            shape, before, "" if to.removed else text_of(shape), not (to.removed or is_enabled)
        )

    @property
    def lines_that_go(self) -> str:
        kept = set(self.after.splitlines())
        return "\n".join(line for line in self.before.splitlines() if line not in kept)

    @property
    def is_unfounded(self) -> bool:
        is_answer = isinstance(self.shape, QA) and self.shape.is_usable and bool(self.after)
        return is_answer and all(each.kind == "conversation" for each in self.shape.evidence)


def show_change(request: HttpRequest, grant: Grant, review: Review) -> HttpResponse:
    change, status = review.subject.change, present_status(review)
    items = list(map(Item.of, moves_of(change)))
    keys, doubts = {item.shape.artifact_key for item in items}, []
    if status == Review.Status.PENDING:
        after = {key: shape for key, shape in live_shapes(change.agent).items() if key not in keys}
        after |= {item.shape.artifact_key: item.shape for item in items if item.after}
        found = doubts_about(grant, change.agent, after)
        doubts = [Problem("", each.message) for each in found if keys & {*each.artifact_keys}]
    context = {
        "review": review,
        "status": status,
        "can_decide": grant.is_owner and status == Review.Status.PENDING,
        "agent": change.agent,
        "items": items,
        "is_long": len(items) > _DIFFED,
        "added": sum(not item.before for item in items),
        "replaced": sum(bool(item.before and item.after) for item in items),
        "removed": sum(not item.after for item in items),
        "off": sum(item.is_off for item in items),
        "doubts": doubts,
    }
    return render(request, "guidance/review.html", context)


@page(*BUILDERS)
def change(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    return redirect(access_subject(grant, CHANGE, slug).reviews.latest("created_at").path)


@require_POST
@page(*BUILDERS)
def request_review(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    wanted = {"agent_id": slug, "artifact_keys": request.POST.getlist("key") or None}
    return redirect("review", invoke(grant, request_artifact_review, wanted).review_id)


@require_POST
@page(*BUILDERS)
def roll_back(request: HttpRequest, grant: Grant, review_id: UUID) -> HttpResponse:
    opened = invoke(grant, request_change_rollback, {"review_id": review_id})
    return redirect("review", opened.review_id)
