"""A routine's automation as its review shows it."""

from collections.abc import Sequence
from typing import Any

from routines.automation.access import automation_by_routine
from routines.automation.lifecycle import misfit
from routines.automation.states import Presenter, live_in_words
from routines.definitions import routine_of
from routines.language import PollStep, Routine, walk
from routines.models import Automation, Cursor
from sayso.accounts.grants import Grant
from sayso.reviews.kinds import Staged
from sayso.reviews.models import Subject


def staged_for(grant: Grant, subjects: Sequence[Subject]) -> list[Staged]:
    """All of it, because what is enabled already will run the new revision too."""
    automation = automation_by_routine(subjects)
    automated = [each for each in subjects if automation[each.id]]
    presenter = Presenter(grant, automated)
    return [each for its in automated for each in _staged(presenter, its, automation[its.id])]


def _staged(presenter: Presenter, subject: Subject, automation: list[Automation]) -> list[Staged]:
    assert subject.draft_id is not None
    routine = routine_of(subject.draft_id)
    cursors = _cursors(subject, routine)
    return [
        Staged(
            id=str(each.id),
            kind=each.kind,
            approved=each.approved,
            definition=each.draft | {"revision": each.revision},
            explanation={
                **presenter.state(each).model_dump(mode="json"),
                "live_description": live_in_words(each),
                "misfit": misfit(routine, each, each.draft),
                "cursors": cursors,
            },
        )
        for each in automation
    ]


def _cursors(subject: Subject, routine: Routine) -> list[dict[str, Any]]:
    """Where each poll goes on from. A position may be customer data, so this gives its time."""
    polls = [step for step in walk(routine.steps) if isinstance(step, PollStep)]
    begun = Cursor.objects.filter(routine=subject, begun=True).order_by("moved_at") if polls else ()
    moved = {(cursor.step, cursor.tool): cursor.moved_at for cursor in begun}
    return [
        {
            "step": step.id,
            "tool": step.tool,
            "start": step.start,
            "max_items": step.max_items,
            "moved_at": moved.get((step.id, step.tool)),
        }
        for step in polls
    ]
