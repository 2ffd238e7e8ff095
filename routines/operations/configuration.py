from pydantic import Field

from routines.configuration.exporting import exported
from routines.configuration.importing import Import, Plan, plan_import
from routines.configuration.layout import MARKER
from routines.configuration.reading import read_folder
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.archives import MAX_CONFIGURATION_FILES, unzip, zipped
from sayso.database import in_thread
from sayso.registry.files import Download, Upload, uploaded
from sayso.registry.operation import Does, operation
from sayso.registry.shapes import Request, Result
from sayso.reviews.operations import Remark, ReviewSummary


class ConfigurationQuery(Request):
    live: bool = Field(False, description="What is approved, rather than the latest drafts.")


class ExportedConfiguration(Download):
    left_out: list[str]


class ConfigurationImport(Upload):
    note: Remark = Field("", description="What the owner should know. It is shown as yours.")


class ImportedConfiguration(Result):
    created: list[str]
    updated: list[str]
    unchanged: int
    ignored: list[str] = Field(description="Files that are no part of a configuration.")
    review: ReviewSummary | None = Field(description="Null if all of it is live already.")


async def _read(grant: Grant, request: ConfigurationImport) -> Plan:
    def read() -> Plan:
        files = unzip(uploaded(request.content_base64), MARKER, MAX_CONFIGURATION_FILES)
        return plan_import(grant, read_folder(files))

    return await in_thread(read)


@operation(Scope.READ, "configuration export", examples=["--output sayso-configuration"])
def export_configuration(grant: Grant, request: ConfigurationQuery) -> ExportedConfiguration:
    """Get the routines, agents, skills, schedules and triggers as a zip of a folder fit for git."""
    folder = exported(grant, live=request.live)
    content = zipped(folder.files, "configuration")
    return ExportedConfiguration.of("configuration.zip", content, left_out=folder.left_out)


@operation(
    (Scope.ROUTINES_WRITE, Scope.AGENTS_WRITE),
    "configuration import",
    Does.ADD,
    file_field="content_base64",
    before=_read,
    examples=["sayso-configuration"],
)
def import_configuration(
    grant: Grant, request: ConfigurationImport, plan: Plan
) -> ImportedConfiguration:
    """Save a folder like an exported one as drafts under one review: all of it, or nothing.

    It deletes nothing, and new schedules and triggers are disabled.
    """
    imported = Import(grant, plan)
    review = imported.save(request.note)
    return ImportedConfiguration.from_row(
        imported.tally, ignored=plan.contents.ignored, review=review and ReviewSummary.of(review)
    )
