from datetime import datetime
from typing import Self

from pydantic import Field

from agents.config import AGENT
from agents.memory import transfer
from agents.memory.folders import access_folder
from agents.memory.models import AgentFile
from agents.operations.agents import AgentId, AgentSummary, create_agent, update_agent
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.accounts.services.audit import audit
from sayso.database import in_thread
from sayso.errors import Conflict
from sayso.registry.files import Download, Upload, uploaded
from sayso.registry.invoke import invoke
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import Page, SearchedPage, having_words, paginate
from sayso.registry.shapes import Result, Slug
from sayso.reviews.access import access_subject


class OneFolder(AgentId):
    client_id: str = Field("", max_length=64, description="For its memory of one client.")


class FileQuery(AgentId, SearchedPage):
    client_id: str | None = Field(None, description="Empty for the agent's own; by default, all.")


class OneFile(OneFolder):
    path: str


class FileText(OneFile):
    text: str = ""
    base_version: int | None = Field(None, description="The version that you read; 0 if new.")


class Clearing(OneFolder):
    all_clients: bool = Field(False, description="Also its memory of every client.")


class AgentImport(Upload):
    agent_id: Slug | None = Field(None, description="In place of the one in config.json.")
    base_revision: int | None = Field(None, description="To replace an existing agent's draft.")


class FileSummary(Result):
    path: str
    client_id: str
    characters: int
    version: int
    updated_at: datetime
    updated_by: str

    @classmethod
    def of(cls, file: AgentFile) -> Self:
        return cls.from_row(file)


class WholeFile(FileSummary):
    text: str


class Cleared(Result):
    removed: int


class AgentExport(Download):
    files_left_out: int = Field(description="Its files need the scope run_data_read.")


@operation(SignedIn.OWNER, "memory list")
def list_agent_files(grant: Grant, request: FileQuery) -> Page[FileSummary]:
    """List an agent's documents and notes, and those that it keeps about clients."""
    agent = access_subject(grant, AGENT, request.agent_id)
    files = AgentFile.of(grant).filter(having_words(request.query, ["path"]), agent=agent)
    if request.client_id is not None:
        files = files.filter(client_id=request.client_id)
    return paginate(files.defer("text"), request, FileSummary.of, ["client_id", "path"])


@operation(SignedIn.OWNER, "memory get", Does.READ_CUSTOMER_DATA)
def get_agent_file(grant: Grant, request: OneFile) -> WholeFile:
    """Read one of an agent's documents or notes."""
    folder = access_folder(grant, request.agent_id, request.client_id)
    return WholeFile.of(folder.read(request.path))


@operation(SignedIn.OWNER, "memory save", Does.REMOVE, file_field="text")
def save_agent_file(grant: Grant, request: FileText) -> FileSummary:
    """Create or replace one of an agent's documents or notes. The agent sees it at once."""
    folder = access_folder(grant, request.agent_id, request.client_id)
    saved = folder.write(request.path, request.text, grant.actor, request.base_version)
    return FileSummary.of(saved)


@operation(SignedIn.OWNER, "memory delete", Does.REMOVE)
def delete_agent_file(grant: Grant, request: OneFile) -> Result:
    """Remove one of an agent's documents or notes."""
    access_folder(grant, request.agent_id, request.client_id).read(request.path).delete()
    return Result()


@operation(SignedIn.OWNER, "memory clear", Does.REMOVE)
def clear_agent_memory(grant: Grant, request: Clearing) -> Cleared:
    """Empty an agent's folder, or its memory of one client."""
    folder = access_folder(grant, request.agent_id, request.client_id)
    files = AgentFile.of(grant).filter(agent=folder.agent) if request.all_clients else folder.files
    return Cleared(removed=files.delete()[0])


@operation(Scope.READ, "agents export")
def export_agent(grant: Grant, request: AgentId) -> AgentExport:
    """Get an agent's draft as a zip with config.json. Its memory of clients is never in it."""
    files = access_folder(grant, request.agent_id).files
    # What it wrote during live runs may be about customers.
    texts = dict(files.values_list("path", "text")) if Scope.RUN_DATA_READ in grant.scopes else {}
    if texts:
        audit(grant, "export_agent", agent_id=request.agent_id)
    content = transfer.pack(access_subject(grant, AGENT, request.agent_id), texts)
    left_out = 0 if texts else files.count()
    return AgentExport.of(f"{request.agent_id}.zip", content, files_left_out=left_out)


async def _unpack(grant: Grant, request: AgentImport) -> transfer.Packed:
    return await in_thread(lambda: transfer.unpack(uploaded(request.content_base64)))


@operation(
    Scope.AGENTS_WRITE, "agents import", Does.ADD, file_field="content_base64", before=_unpack
)
def import_agent(grant: Grant, request: AgentImport, packed: transfer.Packed) -> AgentSummary:
    """Save a zip with config.json as an agent's draft. A new agent also gets the other files."""
    config = packed.config | ({"agent_id": request.agent_id} if request.agent_id else {})
    if request.base_revision is None:
        saved = invoke(grant, create_agent, config)
        folder = access_folder(grant, saved.agent_id)
        for path, text in packed.texts.items():
            folder.write(path, text, grant.actor)
        return saved
    saved = invoke(grant, update_agent, config | {"base_revision": request.base_revision})
    files = access_folder(grant, saved.agent_id).files
    held = dict(files.values_list("path", "text")) if Scope.RUN_DATA_READ in grant.scopes else {}
    if changed := [path for path, text in packed.texts.items() if held.get(path) != text]:
        raise Conflict(
            f"An import cannot change an existing agent's files, such as {changed[0]}, since that "
            "would take effect with no review. Send config.json alone, or use a new agent_id."
        )
    return saved
