"""What an owner does with a proposal."""

from typing import Any
from uuid import UUID

from pydantic import Field

from agents.guidance.shapes import Key
from design_sessions.checking.evidence import Grounds
from design_sessions.operations.shapes import DesignLink, ItemState, OneDesign, ShownDesign
from design_sessions.services import applying
from design_sessions.services.sessions import lock_session
from design_sessions.states import states_of
from sayso.accounts.grants import Grant
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.shapes import Result
from sayso.reviews.operations import Remark


class Acceptance(ShownDesign):
    artifact_keys: list[Key] | None = Field(None, description="By default, all.")


class ShownItem(ShownDesign):
    artifact_key: Key


class Decision(ShownItem):
    rejected: bool = True
    comment: Remark = Field("", description="The client can read it.")


class Edit(ShownItem):
    changes: dict[str, Any] = Field({}, description="The fields that are to differ.")


class Rollback(OneDesign):
    application_id: UUID | None = Field(None, description="By default, the latest.")


class Outcome(Result):
    results: list[ItemState]


@operation(SignedIn.OWNER, "design materialize", Does.SET)
def materialize_design(grant: Grant, request: Acceptance) -> Outcome:
    """Apply items of the revision shown, all or none, and confirm the statements cited as yours.

    Q&A goes live. New procedures, workflows and alerts are disabled, and a voice is a draft.
    """
    session = lock_session(grant, request.design_session_id, request.revision)
    states = applying.materialize(grant, session, request.artifact_keys)
    return Outcome(results=list(map(ItemState.of, states)))


@operation(SignedIn.OWNER, "design roll-back", Does.REMOVE)
def roll_back_design(grant: Grant, request: Rollback) -> Outcome:
    """Undo one materialization: put back what it replaced, and take away what it added."""
    session = lock_session(grant, request.design_session_id)
    states = applying.roll_back(grant, session, request.application_id)
    return Outcome(results=list(map(ItemState.of, states)))


@operation(SignedIn.OWNER, "design enable-item", Does.SET)
def enable_design_item(grant: Grant, request: ShownItem) -> ItemState:
    """Enable an applied procedure, workflow or alert, or approve an applied voice."""
    session = lock_session(grant, request.design_session_id, request.revision)
    return ItemState.of(applying.enable(grant, session, request.artifact_key))


@operation(SignedIn.OWNER, "design reject-item", Does.SET)
def reject_design_item(grant: Grant, request: Decision) -> ItemState:
    """Turn an item down with a comment. With `rejected` false, only comment, or take that back."""
    session = lock_session(grant, request.design_session_id, request.revision)
    item = applying.decide(session, request.artifact_key, request.rejected, request.comment)
    return ItemState.of(states_of(Grounds(grant, session.agent), [item])[0])


@operation(SignedIn.OWNER, "design edit-item", Does.ADD)
def edit_design_item(grant: Grant, request: Edit) -> DesignLink:
    """Change or fill in an item, as a new revision. An answer that you write is its own evidence.

    Quotes that no longer stand are dropped, and the item is compared with what is live now.
    """
    session = lock_session(grant, request.design_session_id, request.revision)
    applying.edit(grant, session, request.artifact_key, request.changes)
    return DesignLink.of(session)
