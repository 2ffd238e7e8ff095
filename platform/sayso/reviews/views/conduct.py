"""A review in plain words. All of it comes from the pinned definitions, none from the requester."""

from django.db.models import Q

from agents.kind import tools_in
from agents.providers.aliases import models_for
from connectors.directory import Directory
from routines.configuration.kind import IMPORT
from routines.views.conduct import Conduct, Pins
from sayso.accounts.grants import Grant
from sayso.reviews.access import reached
from sayso.reviews.catalog import load_revisions
from sayso.reviews.models import Review, Revision, reference
from sayso.reviews.report import Report


def pins_of(grant: Grant, review: Review) -> tuple[Pins, Pins]:
    """Every revision that the review rests on, by reference, and those that were live then."""
    pinned = {
        ref: pin
        for ref, pin in review.basis.items()
        if isinstance(pin, list) and len(pin) == 3 and isinstance(pin[0], int)
    }
    numbers = {number for pin in pinned.values() for number in pin[:2] if number}
    wanted = Q(subject__in={pin[2] for pin in pinned.values()}, number__in=numbers)
    found = {(r.subject_id.hex, r.number): r for r in Revision.of(grant).filter(wanted)}
    load_revisions(each.id for each in found.values())
    after, before = (
        {ref: found[place] for ref, pin in pinned.items() if (place := (pin[2], pin[n])) in found}
        for n in (0, 1)
    )
    return after, before


def pins_under(ref: str, pins: Pins) -> Pins:
    used = {ref, *reached([ref], {name: each.uses for name, each in pins.items()})}
    return {name: each for name, each in pins.items() if name in used}


def conduct_of(grant: Grant, report: Report, after: Pins, before: Pins) -> Conduct:
    """What the subject will do, with what is new in that marked."""
    root = report.changes[0]
    directory, models = Directory(grant), models_for(grant.account.id)
    directory.load([*tools_in(after), *tools_in(before)])
    conduct, was = Conduct(directory, models), Conduct(directory, models)
    # An import does nothing itself: what it does is what all its members do.
    members = report.changes[1:] if root.kind == IMPORT else [root]
    refs = {reference(part.kind, part.slug): part for part in members}
    for ref, part in refs.items():
        whose = "" if part is root else f"for the {part.kind} “{part.slug}”"
        conduct.add(ref, pins_under(ref, after), part.facts, whose)
        if part.live_facts is not None:
            was.add(ref, pins_under(ref, before), part.live_facts, whose)
    if any(part.live_revision for part in members):
        conduct.compare_with(was)
    return conduct
