"""Between a browser's files and those of operations."""

from base64 import b64decode, b64encode

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from sayso.registry.files import Download


def sent_file(request: HttpRequest) -> dict[str, str]:
    """The form's `file` as an operation takes it, or nothing."""
    if (file := request.FILES.get("file")) is None:
        return {}
    return {"filename": file.name or "", "content_base64": b64encode(file.read()).decode()}


def attachment(file: Download) -> HttpResponse:
    headers = {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": content_disposition_header(True, file.filename),
    }
    return HttpResponse(b64decode(file.content_base64), headers=headers)
