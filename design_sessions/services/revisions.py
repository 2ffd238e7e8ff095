"""Saving a revision of a design session. Nothing here touches an agent or its artifacts."""

from dataclasses import asdict

from django.utils import timezone

from agents.guidance.artifacts import by_key, shape_of
from agents.guidance.models import Artifact
from agents.guidance.shapes import Shape, Voice
from design_sessions.checking.evidence import Grounds, conversation_of
from design_sessions.checking.proposals import Checked
from design_sessions.models import DesignSession, Item, TranscriptQuote
from design_sessions.proposal import Entry, require_room
from design_sessions.services.sessions import items_of, tell_owner
from sayso.accounts.grants import Grant
from sayso.errors import Invalid


def save_revision(
    grant: Grant, session: DesignSession, checked: Checked, summary: str, *, by_owner: bool = False
) -> None:
    """Entries replace the items of their keys, and the other items are kept."""
    checked.require_valid()
    session.revision += 1
    session.updated_at = timezone.now()
    session.save()
    session.revisions.create(number=session.revision, author=grant.actor, summary=summary)

    present = {item.key: item for item in items_of(session)}
    artifacts = by_key(session.agent, [*(each.key for each in checked.entries), *checked.remove])
    cited = (each for entry in checked.entries for each in entry.evidence.values())
    conversations = Grounds(grant, session.agent).conversations(cited)
    added, quotes, ended = [], [], set()
    for entry in checked.entries:
        item, old = _item_for(entry, artifacts.get(entry.key)), present.get(entry.key)
        said = [
            TranscriptQuote(item=item, position=position, conversation_id=id, text=evidence.quote)
            for position, evidence in entry.evidence.items()
            if evidence.quote and (id := conversation_of(evidence)) and id in conversations
        ]
        if old and _says_the_same(old, item, artifacts.get(entry.key)):
            # What the owner made of it stands. No result may depend on whether the quotes match.
            if said:
                old.quotes.all().delete()
            item = old
        else:
            item.by_owner, item.comment = by_owner, old.comment if old else ""
            added.append(item)
            ended.add(entry.key)
        for quote in said:
            quote.item = item
        quotes += said
    for key in dict.fromkeys(checked.remove):
        old, live = present.get(key), key in artifacts and artifacts[key].in_force
        if old and old.is_removal and live and old.replaces_id == live.id:
            continue
        ended.add(key)
        if live and (old is None or old.is_removal or old.version_id):
            content = _content_of(shape_of(live))
            added.append(
                Item(key=key, kind=live.kind, content=content, replaces=live, is_removal=True)
            )

    if any(item.kind == Voice.kind and not item.is_removal for item in added):
        # A proposal has one voice, whatever its key.
        ended |= {k for k, i in present.items() if i.kind == Voice.kind and not i.is_removal}
    require_room(len(present.keys() - ended) + len(added))
    if session.revision == 1 and not added:
        raise Invalid.at("qa", "The proposal is empty.", "Give at least one entry in any list.")
    items_of(session).filter(key__in=ended).update(until=session.revision)
    for item in added:
        item.session, item.since = session, session.revision
    Item.objects.bulk_create(added)
    TranscriptQuote.objects.bulk_create(quotes)
    tell_owner(session)


def _content_of(shape: Shape) -> str:
    return shape.without_transcripts().model_dump_json(exclude_defaults=True)


def _item_for(entry: Entry, artifact: Artifact | None) -> Item:
    assert entry.shape is not None
    return Item(
        key=entry.key,
        kind=entry.shape.kind,
        content=_content_of(entry.shape),
        sources=entry.sources,
        warnings=[asdict(warning) for warning in entry.warnings],
        replaces=artifact.in_force if artifact else None,
    )


def _says_the_same(old: Item, new: Item, artifact: Artifact | None) -> bool:
    same_words = (old.kind, old.content, old.is_removal) == (new.kind, new.content, False)
    if old.version_id and artifact:
        return same_words and old.version_id in (artifact.live_id, artifact.draft_id)
    return same_words and new.replaces_id == old.replaces_id
