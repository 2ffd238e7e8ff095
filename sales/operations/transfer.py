"""Importing and exporting clients."""

from typing import Any
from uuid import UUID, uuid4

from pydantic import Field

from sales.importing.columns import Target, by_heading
from sales.importing.dates import DateOrder
from sales.importing.exporting import HEADINGS, row_of
from sales.importing.reading import ClientFile
from sales.importing.writing import Importer
from sales.models import Client, Import
from sales.tools import not_a_tool, on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.errors import Conflict, NotFound
from sayso.registry.files import uploaded
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result

MOST_REJECTIONS_SHOWN = 10_000
_CLIENTS = on("clients")


class ClientImport(Request):
    filename: str = Field(max_length=255, description="It ends in .csv, .tsv, .xlsx or .xls.")
    content_base64: str
    preview: bool = Field(False, description="Report what would happen, and save nothing.")
    columns: dict[str, Target] = Field({}, description="By heading, where a match is wrong.")
    date_order: DateOrder | None = Field(None, description="How to read a date like 03/04/2024.")
    sheet: str | None = Field(
        None, max_length=255, description="For a workbook with several lists."
    )
    start_automation: bool = Field(False, description="Tell triggers and polls of each change.")
    import_id: UUID | None = Field(
        None, exclude=True, description="A new UUID, for get_client_import."
    )


class Rejected(Result):
    line: int
    reason: str


class Imported(Result):
    preview: bool
    created: int
    updated: int = Field(description="Rows that matched a client, or an earlier row.")
    unchanged: int = Field(description="Those of `updated` that had nothing new.")
    rejected: list[Rejected]
    columns: dict[str, Target]
    sample: list[dict[str, Any]] = Field(description="In a preview, the first rows as read.")
    warnings: list[str]


class ImportId(Request):
    import_id: UUID


class Progress(Result):
    rows: int
    done: int


class ExportQuery(PageRequest):
    limit: int = Field(1000, ge=1, le=1000)


class Rows(Page[dict[str, str]]):
    columns: list[str] = Field(description="Those of every row. Custom fields come after them.")


async def _import_in_chunks(grant: Grant, request: ClientImport) -> Imported:
    return await in_thread(_import, grant, request)


def _import(grant: Grant, request: ClientImport) -> Imported:
    file = ClientFile(
        request.filename,
        uploaded(request.content_base64),
        grant.account.zone,
        sheet=request.sheet,
        chosen=request.columns,
        date_order=request.date_order,
    )
    importer = Importer(grant, file, preview=request.preview, announce=request.start_automation)
    progress = Import.objects.filter(id=(import_id := request.import_id or uuid4()))
    if progress.exists():
        raise Conflict("An import with this import_id has begun already. Use a new one.")
    progress.create(id=import_id, account=grant.account, rows=len(file.rows))
    try:
        importer.run(lambda done: progress.update(done=min(done, len(file.rows))))
    finally:
        progress.delete()
    warnings = list(file.warnings)
    if importer.new_stages:
        warnings.append(f"New stages of the pipeline: {', '.join(importer.new_stages)}.")
    if (count := len(importer.rejected)) > MOST_REJECTIONS_SHOWN:
        warnings.append(
            f"Of {count:,} rejected rows, the first {MOST_REJECTIONS_SHOWN:,} are listed."
        )
    return Imported.from_row(
        importer,
        preview=request.preview,
        rejected=[
            Rejected(line=n, reason=why) for n, why in importer.rejected[:MOST_REJECTIONS_SHOWN]
        ],
        columns=by_heading(file.columns),
        sample=importer.sample if request.preview else [],
        warnings=warnings,
    )


@operation(
    Scope.SALES_WRITE,
    "clients import",
    Does.REMOVE,
    surfaces=_CLIENTS,
    file_field="content_base64",
    before=_import_in_chunks,
    examples=["clients.xlsx"],
)
def import_clients(grant: Grant, request: ClientImport, imported: Imported) -> Imported:
    """Add or update clients from a CSV or XLSX file, by external id, email or phone.

    An empty cell changes nothing, and other columns become custom fields. A bad row is rejected
    and the rest are saved. If it is interrupted, import the same file again.
    """
    return imported


@not_a_tool
@operation(Scope.SALES_WRITE, "clients import-progress", surfaces=_CLIENTS)
def get_client_import(grant: Grant, request: ImportId) -> Progress:
    """See how far an import has come, while import_clients is saving its rows."""
    if found := Import.of(grant).filter(id=request.import_id).first():
        return Progress.from_row(found)
    raise NotFound("No such import is saving rows now.")


@not_a_tool
@operation(Scope.SALES_READ, "clients export", Does.READ_CUSTOMER_DATA, surfaces=_CLIENTS)
def export_clients(grant: Grant, request: ExportQuery) -> Rows:
    """Read clients as rows for a spreadsheet, oldest first. The command prints them all as CSV."""
    rows = Client.of(grant).select_related("stage")
    page = paginate(rows, request, row_of, ("created_at", "id"))
    return Rows(items=page.items, next_cursor=page.next_cursor, columns=list(HEADINGS))
