"""Answering what a run asks."""

from typing import Self
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import trigger_client_event

from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.pages import page
from sayso.dashboard.schema_form import SchemaForm
from sayso.errors import NotFound
from sayso.inbox.services.entries import Kind, entries
from sayso.reviews.catalog import revision_by_id
from sayso.runs.models import Question, Run
from sayso.runs.operations import answer_run
from sayso.runs.services import open_questions
from sayso.runs.views.values import glance

_LONGEST_ANSWER_SHOWN = 100_000
_MOST_BUTTONS = 6


class AnswerForm(SchemaForm):
    def __init__(self, question: Question, data: QueryDict | None = None) -> None:
        schema = {"enum": question.choices} if question.choices else question.schema
        super().__init__(data, schema or {"type": "string"}, "answer", f"q{question.id.hex}")
        self.question = question

    @classmethod
    def for_run(cls, grant: Grant, run: Run, most: int) -> list[Self]:
        if run.has_ended or not answer_run.allows(grant):
            return []
        return [cls(question) for question in open_questions(run)[:most]]

    @property
    def buttons(self) -> list[tuple[str, str]]:
        """A few choices are answered with one press."""
        choices = list(getattr(self.fields.get("answer"), "choices", ()))[1:]
        return choices if len(choices) <= _MOST_BUTTONS else []


@page(Role.OWNER, Role.OPERATOR)
def question(request: HttpRequest, grant: Grant, question_id: UUID) -> HttpResponse:
    asked = Question.of(grant).select_related("run").filter(id=question_id).first()
    if asked is None:
        raise NotFound("There is no such question.")
    form = AnswerForm(asked, posted(request))
    answer = {"run_id": asked.run_id, "question_id": asked.id, "answer": form.value()}
    in_place = "HX-Request" in request.headers
    # Someone else may have been quicker, and then their answer is shown.
    if _state(asked) == Question.State.OPEN:
        if submit(form, grant, answer_run, **answer) and not in_place:
            back = request.POST.get("next", "")
            if not _is_ours(back):
                return redirect("question", asked.id)
            messages.success(request, "Your answer is in, and the run goes on.")
            return redirect(back)
        if form.is_bound:
            asked.refresh_from_db(fields=["state", "answer", "answered_by"])
    context = {
        "question": asked,
        "form": form,
        "state": (state := _state(asked)),
        "answer": answer_in_words(asked),
        "by_me": asked.answered_by == grant.actor,
        "in_place": in_place,
    }
    if in_place:
        part = "runs/_answer.html" if state == Question.State.OPEN else "runs/_answered.html"
        return trigger_client_event(render(request, part, context), "sayso:changed")
    others = entries(grant).filter(resolved_at=None, kind=Kind.QUESTION).exclude(about=asked.about)
    context["others"] = others.count()
    context["title"] = revision_by_id(asked.run.revision_id).title or asked.run.slug
    return render(request, "runs/question.html", context)


def answer_in_words(asked: Question) -> str:
    if isinstance(asked.answer, bool):
        return "Yes" if asked.answer else "No"
    return glance(asked.answer, _LONGEST_ANSWER_SHOWN)


def _state(asked: Question) -> str:
    overdue = asked.expires_at is not None and asked.expires_at <= timezone.now()
    return Question.State.EXPIRED if overdue and asked.state == "open" else asked.state


def _is_ours(url: str) -> bool:
    return url.startswith("/") and url_has_allowed_host_and_scheme(url, None)
