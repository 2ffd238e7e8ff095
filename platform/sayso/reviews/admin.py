from typing import Any

from django import forms
from django.contrib import admin
from django.template.loader import render_to_string
from django.utils.html import format_html

from sayso.reviews.catalog import revision_by_id
from sayso.reviews.models import Review
from sayso.reviews.report import Part, Report
from sayso.staff.site import Shown, action, site


class CommentForm(forms.Form):
    comment = forms.CharField(required=False, help_text="The requester can read it.")


def _review(review: Review) -> dict[str, Any]:
    return {"review_id": review.id}


def _with_texts(part: Part) -> tuple[Part, str, str]:
    before = revision_by_id(part.live_revision_id).text if part.live_revision_id else ""
    return part, before, revision_by_id(part.revision_id).text


@admin.register(Review, site=site)
class ReviewAdmin(Shown):
    list_display = ("subject", "account", "status", "requested_by", "created_at")
    details = ("decided_by", "decided_at", "changes")
    list_filter = ("status",)
    sortable_by = ()
    search_fields = ("subject__slug", "account__name")
    actions = (
        action("Approve", "approve_review", _review, CommentForm),
        action("Reject", "reject_review", _review, CommentForm),
    )

    def describe(self, row: Review) -> str:
        return format_html("<h2>The {}, in {}</h2>{}", row.subject, row.account, self.changes(row))

    def changes(self, review: Review) -> str:
        report = Report.model_validate(review.report)
        sections = [
            ("Goes live", map(_with_texts, report.changes)),
            ("Also affected", map(_with_texts, report.dependents)),
        ]
        context = {"sections": sections, "automation": report.automation}
        return render_to_string("staff/review.html", context)
