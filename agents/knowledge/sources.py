"""A knowledge source's canonical text: what it is, the digest of its text, and that text.

A revision stays small. Past `_SHOWN_CHARACTERS` it pins the rest by the digest alone, and the
review links to a page that shows it all, and what has changed.
"""

from functools import lru_cache
from typing import Any
from uuid import UUID

from agents.knowledge.models import Edition
from sayso.errors import NotFound
from sayso.reviews.catalog import revision_by_id
from sayso.reviews.models import reference
from sayso.reviews.services.drafts import Draft
from sayso.yaml_text import split_front_matter, with_front_matter

SOURCE = "source"
_SHOWN_CHARACTERS = 50_000


def draft_of(edition: Edition, text: str, **about: Any) -> Draft:
    """`about` has its title and description, and may have its url, filename and warnings."""
    fields = {name: value for name, value in about.items() if value}
    fields |= {"characters": len(text), "passages": edition.passages, "sha256": edition.digest}
    if (rest := len(text) - _SHOWN_CHARACTERS) > 0:
        text = f"{text[:_SHOWN_CHARACTERS]}\n\n[{rest:,} more characters follow in its contents.]"
    return Draft(with_front_matter(fields, text), (), about["title"], about["description"])


@lru_cache(maxsize=2048)
def about_of(revision_id: UUID) -> dict[str, Any]:
    return split_front_matter(revision_by_id(revision_id).text)[0]


def editions_of(account_id: UUID, pins: dict[str, UUID]) -> dict[str, Edition]:
    """For sources' revisions, by slug."""
    wanted = {(reference(SOURCE, s), about_of(pin)["sha256"]): s for s, pin in pins.items()}
    rows = Edition.objects.filter(
        account_id=account_id,
        name__in=[name for name, _ in wanted],
        digest__in=[digest for _, digest in wanted],
    )
    found = {wanted[key]: row for row in rows if (key := (row.name, row.digest)) in wanted}
    if gone := pins.keys() - found.keys():
        raise NotFound(f'The source "{min(gone)}" was deleted.')
    return found


def edition_of(account_id: UUID, slug: str, revision_id: UUID) -> Edition:
    return editions_of(account_id, {slug: revision_id})[slug]
