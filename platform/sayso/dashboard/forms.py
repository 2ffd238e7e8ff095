"""Forms call operations, and show a refusal beside the fields with the typed text kept.

form = KeyForm(posted(request), grant)
if created := submit(form, grant, create_api_key):
    return redirect(...)
return render(request, "...", {"form": form})
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.forms import BaseForm
from django.http import HttpRequest, QueryDict

from sayso.accounts.grants import Grant
from sayso.errors import SaysoError
from sayso.registry.invoke import invoke
from sayso.registry.operation import Operation
from sayso.registry.shapes import Result

R = TypeVar("R", bound=Result)


def posted(request: HttpRequest, *, when: str | None = None) -> QueryDict | None:
    """A form's data, if it was sent. On a page of several, `when` names one of its fields."""
    sent = request.method == "POST" and (when is None or when in request.POST)
    return request.POST if sent else None


def asked_for(request: HttpRequest, *filters: str) -> dict[str, str]:
    """A list page's cursor, words and other filters, as its operation takes them."""
    names = ("cursor", "query", *filters)
    return {name: value for name in names if (value := request.GET.get(name))}


def entered(form: BaseForm) -> dict[str, Any]:
    """The fields of a valid form that are not left empty."""
    return {
        # Browsers send a textarea's line ends as CRLF, whatever was typed.
        name: value.replace("\r\n", "\n") if isinstance(value, str) else value
        for name, value in form.cleaned_data.items()
        if value not in (None, "")
    }


def submit(form: BaseForm, grant: Grant, operation: Operation[R], **fixed: Any) -> R | None:
    """The operation's result, or None if the form is unsent or now shows what is wrong.

    The operation gets `fixed`, and each of its fields that the form has and is not left empty.
    """
    if not form.is_valid():
        return None
    fields = operation.input.model_fields
    payload = {name: value for name, value in entered(form).items() if name in fields}
    with problems_shown_on(form, operation.file_field):
        return invoke(grant, operation, payload | fixed)
    return None


@contextmanager
def problems_shown_on(form: BaseForm, document_field: str | None = None) -> Iterator[None]:
    """Catch a refusal and put it on the form. `document_field` takes problems within its text."""
    try:
        yield
    except SaysoError as error:
        document_field = document_field if document_field in form.fields else None
        if not error.problems:
            form.add_error(None, error.message)
        for problem in error.problems:
            field = problem.path
            field = field if field in form.fields else re.split(r"[.\[]", field)[0]
            if field in form.fields and not (document_field and problem.line):
                form.add_error(field, " ".join(filter(None, [problem.message, problem.hint])))
            else:
                form.add_error(document_field, str(problem))
        if document_field and document_field in form.errors:
            form.add_error(None, "Nothing was saved. Fix the problems below and try again.")
