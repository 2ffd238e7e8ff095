"""An owner's decisions about a proposal. What goes live does so through an ordinary review."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from django.utils import timezone

from agents.guidance.artifacts import by_key
from agents.guidance.services.changes import approve_now, set_enabled
from agents.guidance.services.drafts import draft_again, save_drafts
from agents.guidance.shapes import QA, SHAPES, Evidence, Voice
from design_sessions.checking.evidence import Grounds, conversation_of
from design_sessions.checking.proposals import check_proposal
from design_sessions.models import DesignSession, Item
from design_sessions.proposal import read_entry
from design_sessions.services.revisions import save_revision
from design_sessions.services.sessions import access_item, items_of, tell_owner, with_quotes
from design_sessions.states import State, Status, states_of
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Invalid, NotFound, Problem


def materialize(grant: Grant, session: DesignSession, keys: Collection[str] | None) -> list[State]:
    """Apply what is chosen and still open. If any of it is stale, nothing is applied."""
    items = list(items_of(session) if keys is None else items_of(session).filter(key__in=keys))
    if unknown := set(keys or ()) - {item.key for item in items}:
        raise Invalid.at("artifact_keys", f'The proposal has no item "{min(unknown)}".')
    grounds = Grounds(grant, session.agent)
    states = states_of(grounds, items)
    if stale := [Problem(s.item.key, s.detail) for s in states if s.status == Status.STALE]:
        raise Conflict(f"Nothing was applied. {stale[0]} Edit it, or leave it out.", stale)
    if chosen := [state for state in states if state.can_be_applied]:
        _apply(grant, session, chosen)
    return states_of(grounds, items)


def _apply(grant: Grant, session: DesignSession, chosen: list[State]) -> None:
    items = [state.item for state in chosen]
    shapes = [state.shape for state in chosen if not state.item.is_removal]
    saved = save_drafts(grant, session.agent, shapes, [i.key for i in items if i.is_removal])
    # A voice changes every reply, so it waits for an approval of its own.
    now = [item.key for item in items if item.is_removal or item.kind != Voice.kind]
    note = f'Revision {session.revision} of the design session "{session.name}".'
    application = session.applications.create(
        account=grant.account,
        revision=session.revision,
        applied_by=grant.actor,
        review=approve_now(grant, session.agent, now, note),
    )
    for item in items:
        item.version = saved[item.key].latest
    Item.objects.bulk_update(items, ["version"], batch_size=200)
    applied = session.items.filter(id__in=[item.id for item in items])
    applied.update(application=application, rolled_back=False)
    tell_owner(session)


def roll_back(grant: Grant, session: DesignSession, application_id: UUID | None) -> list[State]:
    """Put back what an application replaced, and take away what it added."""
    standing = session.applications.filter(rolled_back_at=None).order_by("created_at")
    if application_id and not session.applications.filter(id=application_id).exists():
        raise NotFound("This design session has no such application.")
    application = (standing.filter(id=application_id) if application_id else standing).last()
    if application is None:
        raise Conflict("Nothing of this is applied, so there is nothing to roll back.")
    grounds, items = Grounds(grant, session.agent), list(application.items.order_by("key"))
    if moved := [state.item.key for state in states_of(grounds, items) if not state.is_untouched]:
        raise Conflict(
            f'"{moved[0]}" has changed since, so nothing was rolled back. Undo that change '
            "first, or change each artifact from the agent's page."
        )
    back = [item.replaces for item in items if item.replaces]
    saved = draft_again(grant, session.agent, back, [i.key for i in items if not i.replaces_id])
    approve_now(grant, session.agent, saved, f'Roll back the design session "{session.name}".')
    restored = by_key(session.agent, saved)
    for item in items:
        item.replaces, item.version = restored[item.key].in_force, None
        item.application, item.rolled_back = None, True
    Item.objects.bulk_update([item for item in items if item.replaces_id], ["replaces"], 200)
    application.items.update(version=None, application=None, rolled_back=True)
    application.rolled_back_at = timezone.now()
    application.save(update_fields=["rolled_back_at"])
    return states_of(grounds, items)


def enable(grant: Grant, session: DesignSession, key: str) -> State:
    """The second approval, for what was applied as disabled or as a draft."""
    grounds, item = Grounds(grant, session.agent), access_item(session, key)
    [state] = states_of(grounds, [item])
    if state.status == Status.DRAFT:
        approve_now(grant, session.agent, [key], f'From the design session "{session.name}".')
    elif state.status == Status.DISABLED and state.artifact:
        set_enabled(grant, state.artifact, True)
    elif state.status != Status.LIVE:
        raise Conflict(f'"{key}" cannot be switched on. {state.detail}')
    return states_of(grounds, [item])[0]


def decide(session: DesignSession, key: str, rejected: bool, comment: str) -> Item:
    item = access_item(session, key)
    if rejected and item.version_id:
        raise Conflict(f'"{key}" is applied already. Roll it back instead.')
    item.rejected, item.comment = rejected, comment
    item.save(update_fields=["rejected", "comment"])
    tell_owner(session)
    return item


def edit(grant: Grant, session: DesignSession, key: str, changes: dict[str, Any]) -> None:
    """A new revision in which these fields differ, compared with the agent as it is now."""
    item, grounds = access_item(session, key), Grounds(grant, session.agent)
    if item.is_removal:
        save_revision(grant, session, check_proposal(grant, session.agent, session, [], [key]), "")
        return
    shape = with_quotes(grounds, [item])[key]
    fields = shape.model_dump(mode="json") | changes | {"artifact_key": key}
    if "evidence" not in changes:
        standing = list(_standing(grounds, shape.evidence))
        if isinstance(shape, QA) and isinstance(answer := fields["answer"], str) and answer.strip():
            fields |= {"status": "answered", "missing_information": ""}
            if answer.strip() != shape.answer or all(e.kind == "conversation" for e in standing):
                # The owner's own words ground what they wrote, in place of any reported earlier.
                own = Evidence(kind="owner", ref="Written in review", quote=answer)
                standing = [own, *(each for each in standing if each.kind != "owner")][:20]
        fields["evidence"] = [each.model_dump() for each in standing]
    entry = read_entry("", SHAPES[item.kind], fields)
    checked = check_proposal(grant, session.agent, session, [entry])
    save_revision(grant, session, checked, "", by_owner=True)


def _standing(grounds: Grounds, evidence: list[Evidence]) -> Iterator[Evidence]:
    real = grounds.conversations(evidence)
    for each in evidence:
        if (cited := conversation_of(each)) and cited in real:
            # A false quote is blanked. Dropping its entry would tell its sender that it is false.
            is_true = grounds.in_transcript(cited, each.quote)
            yield each if is_true else each.model_copy(update={"quote": ""})
        elif each.kind == "owner" or (each.kind == "source" and grounds.in_source(each)):
            yield each
