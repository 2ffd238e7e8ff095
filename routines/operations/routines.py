from typing import Annotated, Any, Self

from django.conf import settings
from pydantic import Field

from routines.automation.states import states_of
from routines.definitions import ROUTINE, inventory_of
from routines.language import Fanout, Leaf, analyse, check_routine
from routines.services import routines
from routines.services.costs import RecentCost, recent_cost
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import Sql
from sayso.errors import Problem
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, subjects, without_texts
from sayso.reviews.catalog import Catalog, revision_by_id
from sayso.reviews.kinds import kind_named
from sayso.reviews.models import Subject
from sayso.reviews.services import drafts

Yaml = Annotated[str, Field(description="The whole routine, as YAML text.")]
# The call that clients make most. Its columns are RoutineSummary's fields, in order, up to `url`.
_WHOLE_LIST = Sql("""
    SELECT s.slug, draft.title, draft.description, draft.number, live.number, s.enabled
    FROM reviews_subject s
    JOIN reviews_revision draft ON draft.id = s.draft_id
    LEFT JOIN reviews_revision live ON live.id = s.live_id
    WHERE s.account_id = %s AND s.kind = %s AND s.deleted_at IS NULL
    ORDER BY s.slug LIMIT %s
""")


def _url_of(slug: str) -> str:
    return f"{settings.PUBLIC_URL}/routines/{slug}/"


class RoutineId(Request):
    routine_id: Slug


class RoutineText(Request):
    yaml: Yaml


class RoutineUpdate(RoutineText, RoutineId):
    base_revision: int = Field(description="The revision that you read and changed.")


class RoutineSwitch(RoutineId):
    enabled: bool


class RoutineQuery(PageRequest):
    query: str = Field("", max_length=200, description="Part of a routine's id.")


class Validation(Result):
    valid: bool
    problems: list[Problem]
    warnings: list[Problem]
    canonical_yaml: str | None = None
    max_agent_calls: int | None = Field(None, description="Null when there is no bound.")
    max_concurrency: int | None = None
    max_cost: float | None = Field(None, description="The limit on one run, in US dollars.")
    recent_cost: RecentCost | None = Field(None, description="Of its latest finished live runs.")
    leaves: list[Leaf] = []
    fanouts: list[Fanout] = []
    effects: list[str] = []
    assumptions: list[str] = Field([], description="What could not be verified.")


class RoutineSummary(Result):
    routine_id: str
    title: str
    description: str
    revision: int = Field(description="The draft's.")
    live_revision: int | None
    enabled: bool = Field(description="False when an owner has turned it off. A draft is not live.")
    url: str

    @classmethod
    def of(cls, routine: Subject, **more: Any) -> Self:
        return cls.from_row(
            routine.latest,
            routine_id=routine.slug,
            revision=routine.latest.number,
            live_revision=routine.live.number if routine.live else None,
            enabled=routine.enabled,
            url=_url_of(routine.slug),
            **more,
        )


class WholeRoutine(RoutineSummary):
    yaml: str = Field(description="The draft's.")
    live_yaml: str | None = Field(description="Given when it differs from the draft.")
    automation: list[dict[str, Any]]


class Readiness(Result):
    ready: bool = Field(description="Whether the draft could run, once approved.")
    blockers: list[Problem]
    warnings: list[Problem]
    revision: int
    live_revision: int | None


@operation(Scope.READ, "routines validate", file_field="yaml", examples=["weekly-report.yaml"])
def validate_routine(grant: Grant, request: RoutineText) -> Validation:
    """Check a routine: every problem with its line and fix, or its canonical YAML and bounds.

    It saves nothing, calls nothing and is free. Repeat until `valid` is true.
    """
    inventory = inventory_of(Catalog(grant, drafts=True))
    checked = check_routine(request.yaml, inventory)
    if checked.routine is None:
        return Validation(valid=False, problems=checked.problems, warnings=checked.warnings)
    return Validation.from_row(
        analyse(checked.routine, inventory),
        valid=True,
        problems=[],
        warnings=checked.warnings,
        canonical_yaml=checked.canonical_yaml,
        recent_cost=recent_cost(grant, checked.routine.name),
    )


@operation(Scope.READ, "routines list")
def list_routines(grant: Grant, request: RoutineQuery) -> Page[RoutineSummary]:
    """List the routines by id, with which revision is drafted and which is live."""
    if grant.agent_ids is None and not (request.query or request.cursor):
        rows = _WHOLE_LIST.rows(grant.account.id.hex, ROUTINE, request.limit + 1)
        if len(rows) <= request.limit:
            fields = RoutineSummary.model_fields
            items = [dict(zip(fields, (*row, _url_of(row[0])), strict=True)) for row in rows]
            return Page[RoutineSummary].model_validate({"items": items, "next_cursor": None})
    found = subjects(grant, ROUTINE).filter(slug__icontains=request.query.strip())
    brief = without_texts(found)
    return paginate(brief, request, RoutineSummary.of, ["slug"])


@operation(Scope.READ, "routines get", examples=["weekly-report"])
def get_routine(grant: Grant, request: RoutineId) -> WholeRoutine:
    """Read a routine's draft YAML, its live revision, and its schedules and triggers."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    assert routine.draft_id is not None
    routine.draft = revision_by_id(routine.draft_id)
    routine.live = revision_by_id(routine.live_id) if routine.live_id else None
    differs = routine.live is not None and routine.live.text != routine.latest.text
    return WholeRoutine.of(
        routine,
        yaml=routine.latest.text,
        live_yaml=routine.live.text if routine.live and differs else None,
        automation=[each.model_dump(mode="json") for each in states_of(grant, routine)],
    )


@operation(
    Scope.ROUTINES_WRITE,
    "routines create",
    Does.ADD,
    file_field="yaml",
    examples=["weekly-report.yaml"],
)
def create_routine(grant: Grant, request: RoutineText) -> RoutineSummary:
    """Save a new routine as a draft. Nothing runs until an owner approves it."""
    return RoutineSummary.of(routines.create_routine(grant, request.yaml))


@operation(
    Scope.ROUTINES_WRITE,
    "routines update",
    Does.ADD,
    file_field="yaml",
    examples=["weekly-report.yaml --routine-id weekly-report --base-revision 1"],
)
def update_routine(grant: Grant, request: RoutineUpdate) -> RoutineSummary:
    """Replace a routine's whole draft. Live runs use the approved revision until a review."""
    routine = routines.update_routine(
        grant, request.routine_id, request.base_revision, request.yaml
    )
    return RoutineSummary.of(routine)


@operation(Scope.ROUTINES_WRITE, "routines delete", Does.REMOVE)
def delete_routine(grant: Grant, request: RoutineId) -> Result:
    """Delete a routine. Only an owner may delete one that is live. Its runs stay in the history."""
    drafts.delete_subject(grant, ROUTINE, request.routine_id)
    return Result()


@operation(Scope.READ, "routines readiness")
def get_routine_readiness(grant: Grant, request: RoutineId) -> Readiness:
    """Find what a routine's draft still needs before it could run. It contacts nobody."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    findings = kind_named(ROUTINE).examine(Catalog(grant, drafts=True), routine, routine.latest)
    blockers = findings.problems or findings.blockers
    return Readiness(
        ready=not blockers,
        blockers=blockers,
        warnings=findings.warnings,
        revision=routine.latest.number,
        live_revision=routine.live.number if routine.live else None,
    )


@operation(SignedIn.OWNER, "routines set-enabled", Does.REMOVE)
def set_routine_enabled(grant: Grant, request: RoutineSwitch) -> RoutineSummary:
    """Turn a routine off, so that it cannot run at all and its runs are cancelled, or on again."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    drafts.set_enabled(grant, routine, request.enabled)
    return RoutineSummary.of(routine)
