from typing import Any, Self
from uuid import UUID

from pydantic import Field

from onboarding.gallery import using
from onboarding.gallery.needs import Need, Needs
from onboarding.gallery.questions import questions_for
from onboarding.gallery.template import Template, template_named, templates
from routines.language.yaml_writer import write_yaml
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Invalid
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, PageRequest
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.operations import ReviewSummary


class TemplateId(Request):
    template_id: Slug


class TemplateUse(TemplateId):
    answers: dict[str, Any] = Field({}, description="To the `questions` of get_template.")
    name: Slug | None = Field(None, description="The new routine's. By default, `template_id`.")
    confirm_connectors: bool = Field(
        False, description="Owners only: also confirm those that it adds, if they need no secret."
    )


class TemplateSummary(Result):
    template_id: str
    title: str
    summary: str
    needs: list[str] = Field(description="What the account has yet to set up for it.")

    @classmethod
    def of(cls, template: Template, needs: Needs, **more: Any) -> Self:
        lacking = [need.name for need in needs.before_use(template) if not need.ready]
        return cls.from_row(template, template_id=template.id, needs=lacking, **more)


class TemplateDetail(TemplateSummary):
    does: list[str]
    questions: dict[str, Any] = Field(description="The JSON Schema of use_template's `answers`.")
    yaml: str = Field(description="Its routine. `$name` stands for the connector of that answer.")
    trigger: dict[str, Any] | None = Field(description="Null if it runs on a schedule.")


class UsedTemplate(Result):
    routine_id: str
    schedule_id: UUID | None = None
    trigger_id: UUID | None = None
    review: ReviewSummary
    missing: list[Need] = Field(description="For an owner to set up, before approving.")


@operation(Scope.READ, "templates list")
def list_templates(grant: Grant, request: PageRequest) -> Page[TemplateSummary]:
    """List the ready-made routines. If one fits the job, use_template saves writing it."""
    ids = list(templates())
    if request.cursor and request.cursor not in ids:
        raise Invalid.at("cursor", "This is not a cursor of this list.")
    later = ids[ids.index(request.cursor) + 1 :] if request.cursor else ids
    shown, needs = later[: request.limit], Needs(grant)
    return Page(
        items=[TemplateSummary.of(templates()[id], needs) for id in shown],
        next_cursor=shown[-1] if len(later) > len(shown) else None,
    )


@operation(Scope.READ, "templates get")
def get_template(grant: Grant, request: TemplateId) -> TemplateDetail:
    """Read a template: what it does, what it asks, and its routine."""
    template = template_named(request.template_id)
    return TemplateDetail.of(
        template,
        Needs(grant),
        questions=questions_for(grant, template),
        yaml=write_yaml({"name": template.id} | template.routine),
    )


async def _plan(grant: Grant, request: TemplateUse) -> using.Plan:
    return await using.plan(grant, template_named(request.template_id), request.answers)


@operation(Scope.ROUTINES_WRITE, "templates use", Does.ADD, before=_plan)
def use_template(grant: Grant, request: TemplateUse, plan: using.Plan) -> UsedTemplate:
    """Save a template as a draft with its schedule or trigger disabled, and ask for its review.

    A connector that it lacks is added as pending, which needs `agents_write`. Give the owner the
    links in `missing`, and then the review's.
    """
    use = using.use(grant, plan, request.name, confirm=request.confirm_connectors)
    needs = Needs(grant).after_use(plan.template, use.connectors)
    return UsedTemplate(
        routine_id=use.routine.slug,
        review=ReviewSummary.of(use.review),
        missing=[need for need in needs if not need.ready],
        **{f"{use.automation.kind}_id": use.automation.id},
    )
