"""Why a client command did not succeed, and the exit status that says so."""

from typing import Any, ClassVar

OK, REFUSED, RUN_FAILED, RUN_PARTIAL = 0, 1, 4, 5


class CommandError(Exception):
    code: str
    exit_status: ClassVar[int]
    file: str | None = None
    """The file whose lines its problems name."""

    def as_json(self) -> dict[str, Any]:
        """The shape of the server's own errors, so that a script reads both alike."""
        return {"error": {"code": self.code, "message": str(self), "problems": []}}


class Refused(CommandError):
    exit_status = REFUSED

    def __init__(self, error: dict[str, Any]) -> None:
        self.code, self._error = error["code"], error

    def as_json(self) -> dict[str, Any]:
        return {"error": self._error}


class UsageError(CommandError):
    code, exit_status = "usage", 2


class Unreachable(CommandError):
    code, exit_status = "unreachable", 3
