"""What the search box finds here: subjects by their words, and a review by its id."""

from django.db.models import Case, When

from sayso.accounts.grants import Grant
from sayso.dashboard.search import SHOWN, Found, having_id
from sayso.registry.paging import having_words
from sayso.reviews.access import reviews, subjects

NAMES = ("slug", "draft__title")
SEARCHED = (*NAMES, "draft__description")


def find_subjects(grant: Grant, query: str, kind: str) -> list[Found]:
    closeness = Case(When(slug=query, then=0), When(having_words(query, NAMES), then=1), default=2)
    found = subjects(grant, kind).filter(having_words(query, SEARCHED))
    brief = found.select_related("draft").defer("draft__text", "draft__uses")
    return [
        Found(each.latest.title or each.slug, each.path, each.latest.description[:200])
        for each in brief.order_by(closeness, "slug")[: SHOWN + 1]
    ]


def find_reviews(grant: Grant, query: str) -> list[Found]:
    if (named := having_id(query)) is None:
        return []
    found = reviews(grant).filter(named).defer("report", "basis")
    return [Found(str(review), review.path, str(review.id)) for review in found[:SHOWN]]
