"""Client files, which take more than one call: an import's progress, and a whole export."""

import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from uuid import uuid4

from sayso.cli import api
from sayso.cli.api import Json
from sayso.cli.errors import CommandError
from sayso.cli.progress import working
from sayso.spreadsheets import write_pages


def import_with_progress(request: Json) -> Json:
    request.setdefault("import_id", request.pop("importId", str(uuid4())))

    def how_far() -> str:
        try:
            seen = api.result_of("get_client_import", {"import_id": request["import_id"]})
        except CommandError:
            return ""
        return f"{seen['done']:,} of {seen['rows']:,} rows" if seen["done"] else ""

    with working("Importing", how_far):
        return api.result_of("import_clients", request)


def export_as_csv(request: Json) -> None:
    """If the server refuses, nothing has been written."""

    def pages(cursor: str | None) -> Iterator[Json]:
        while True:
            yield (page := api.result_of("export_clients", request | {"cursor": cursor}))
            if not (cursor := page["next_cursor"]):
                return

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    with nullcontext() if sys.stdout.isatty() else working("Exporting"):
        write_pages(pages(request.get("cursor")), sys.stdout)
