from typing import Self

from pydantic import Field, model_validator

from agents.skills import bundles
from agents.skills.bundles import SKILL, as_text, file_of, files_of, listing_of
from agents.skills.checks import examined, warnings_of
from agents.skills.format import LONGEST_DESCRIPTION, SKILL_MD, read_skill_md, write_skill_md
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.archives import unzip, zipped
from sayso.database import in_thread
from sayso.errors import Problem
from sayso.registry.files import Download, Upload, uploaded
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, subjects, without_texts
from sayso.reviews.models import Revision, Subject
from sayso.reviews.operations import RevisionNumber
from sayso.reviews.services import drafts

Files = dict[str, bytes]
_BRIEF_BYTES = 20_000


class SkillId(Request):
    skill_id: Slug


class SkillRevision(SkillId):
    revision: RevisionNumber | None = Field(None, description="By default, the draft.")


class SkillPath(SkillRevision):
    path: str


class NewSkill(SkillId):
    description: str = Field(
        "", max_length=LONGEST_DESCRIPTION, description="What it does and when to use it."
    )
    instructions: str = Field("", description="In Markdown. These two make its SKILL.md.")
    files: dict[str, str] = Field(
        {}, description="Text by path, such as scripts/x.py or references/y.md, or all of SKILL.md."
    )

    @model_validator(mode="after")
    def _one_skill_md(self) -> Self:
        if SKILL_MD in self.files and (self.description or self.instructions):
            raise ValueError(f"Give {SKILL_MD} or `description` and `instructions`, not both")
        return self

    def contents(self) -> Files:
        texts = dict(self.files)
        if self.description or self.instructions:
            texts[SKILL_MD] = write_skill_md(self.skill_id, self.description, self.instructions)
        return {path: text.encode(errors="replace") for path, text in texts.items()}


class SkillUpdate(NewSkill):
    base_revision: RevisionNumber = Field(description="The revision that you read and changed.")
    keep: list[str] = Field([], description="Paths of files that stay as they are. Others go.")


class SkillImport(Upload):
    base_revision: RevisionNumber | None = Field(None, description="To replace a skill's draft.")


class SkillSummary(Result):
    skill_id: str
    description: str
    revision: int = Field(description="The draft's.")
    live_revision: int | None

    @classmethod
    def of(cls, skill: Subject, **more: object) -> Self:
        draft, live = skill.latest, skill.live and skill.live.number
        return cls.from_row(
            draft, skill_id=skill.slug, revision=draft.number, live_revision=live, **more
        )


class SavedSkill(SkillSummary):
    warnings: list[Problem] = Field(description="Such as scripts that the sandbox cannot run.")


class SkillContents(Result):
    files: dict[str, str]
    other_files: list[str] = Field(description="Long, or not text: see get_skill_file.")

    @classmethod
    def of(cls, revision: Revision) -> "SkillContents":
        texts, room = {}, 5 * _BRIEF_BYTES
        for path, listed in listing_of(revision.id).items():
            is_brief = path == SKILL_MD or listed.size <= min(room, _BRIEF_BYTES)
            if is_brief and (text := as_text(file_of(revision.id, path))) is not None:
                texts[path], room = text, room - listed.size
        return cls(files=texts, other_files=[p for p in listing_of(revision.id) if p not in texts])


class WholeSkill(SavedSkill):
    draft: SkillContents
    live: SkillContents | None


class SkillFileContent(Result):
    path: str
    text: str | None = Field(description="Null unless it is text. export_skill has its bytes.")


def _revision(grant: Grant, request: SkillRevision) -> Revision:
    skill = access_subject(grant, SKILL, request.skill_id)
    return drafts.access_revision(grant, skill, request.revision)


async def _written(grant: Grant, request: NewSkill) -> Files:
    def gather() -> Files:
        kept = {}
        if isinstance(request, SkillUpdate) and request.keep:
            skill = access_subject(grant, SKILL, request.skill_id)
            base = drafts.access_revision(grant, skill, request.base_revision)
            kept = {path: file_of(base.id, path) for path in set(request.keep)}
        return examined(kept | request.contents(), request.skill_id)

    return await in_thread(gather)


async def _unpacked(grant: Grant, request: SkillImport) -> Files:
    return await in_thread(lambda: examined(unzip(uploaded(request.content_base64), SKILL_MD)))


def _save(grant: Grant, files: Files, base_revision: int | None) -> SavedSkill:
    slug, draft = read_skill_md(as_text(files[SKILL_MD])).name, bundles.store(grant, files)
    if base_revision is None:
        skill = drafts.save_first_draft(grant, SKILL, slug, draft)
    else:
        skill = drafts.save_next_draft(grant, SKILL, slug, base_revision, draft)
    return SavedSkill.of(skill, warnings=warnings_of(skill.latest.id))


@operation(Scope.READ, "skills list")
def list_skills(grant: Grant, request: PageRequest) -> Page[SkillSummary]:
    """List the skills, as their drafts describe them."""
    found = without_texts(subjects(grant, SKILL))
    return paginate(found, request, SkillSummary.of, ["slug"])


@operation(Scope.READ, "skills get")
def get_skill(grant: Grant, request: SkillId) -> WholeSkill:
    """Read a skill's files, as drafted and as live."""
    skill = access_subject(grant, SKILL, request.skill_id)
    return WholeSkill.of(
        skill,
        warnings=warnings_of(skill.latest.id),
        draft=SkillContents.of(skill.latest),
        live=skill.live and SkillContents.of(skill.live),
    )


@operation(Scope.READ, "skills get-file")
def get_skill_file(grant: Grant, request: SkillPath) -> SkillFileContent:
    """Read one file of a skill."""
    content = file_of(_revision(grant, request).id, request.path)
    return SkillFileContent(path=request.path, text=as_text(content))


@operation(Scope.AGENTS_WRITE, "skills create", Does.ADD, before=_written)
def create_skill(grant: Grant, request: NewSkill, files: Files) -> SavedSkill:
    """Save a new skill, in the Agent Skills format, as a draft. Agents name it in `skills`.

    Its Python scripts run in a sandbox, and reach the agent's tools by call_tool(name, arguments).
    """
    return _save(grant, files, None)


@operation(Scope.AGENTS_WRITE, "skills update", Does.ADD, before=_written)
def update_skill(grant: Grant, request: SkillUpdate, files: Files) -> SavedSkill:
    """Replace a skill's whole draft. Live runs use the approved revision until a review."""
    return _save(grant, files, request.base_revision)


@operation(
    Scope.AGENTS_WRITE,
    "skills import",
    Does.ADD,
    file_field="content_base64",
    before=_unpacked,
    examples=["tone-of-voice"],
)
def import_skill(grant: Grant, request: SkillImport, files: Files) -> SavedSkill:
    """Save a zip of a folder with a SKILL.md as a draft, under the name that it gives."""
    return _save(grant, files, request.base_revision)


@operation(Scope.READ, "skills export")
def export_skill(grant: Grant, request: SkillRevision) -> Download:
    """Get a skill's folder as a zip, with every file as it was saved."""
    files = files_of(_revision(grant, request).id)
    return Download.of(f"{request.skill_id}.zip", zipped(files, request.skill_id))


@operation(Scope.AGENTS_WRITE, "skills delete", Does.REMOVE)
def delete_skill(grant: Grant, request: SkillId) -> Result:
    """Delete a skill. Only an owner may delete a live one, and only if nothing live uses it."""
    drafts.delete_subject(grant, SKILL, request.skill_id)
    return Result()
