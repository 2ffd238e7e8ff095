"""The errors that callers see, in one shape for every interface."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any, ClassVar, Self


@dataclass(frozen=True)
class Problem:
    """One mistake in a request: where it is, what is wrong, and how to fix it."""

    path: str
    message: str
    hint: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.path} (line {self.line})".strip() if self.line else self.path
        text = f"{self.message} {self.hint}" if self.hint else self.message
        return f"{place}: {text}" if place else text


class SaysoError(Exception):
    """A refusal that the caller can act on."""

    code: ClassVar[str]
    status: ClassVar[int]

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.problems = list(problems)

    def as_json(self) -> dict[str, Any]:
        problems = [asdict(problem) for problem in self.problems]
        return {"error": {"code": self.code, "message": self.message, "problems": problems}}


class Invalid(SaysoError):
    code, status = "invalid", 400

    @classmethod
    def at(cls, path: str, message: str, hint: str | None = None) -> Self:
        """A request with one wrong field."""
        return cls(f"{message} {hint}" if hint else message, [Problem(path, message, hint)])


class Unauthenticated(SaysoError):
    code, status = "unauthenticated", 401


class OverBudget(SaysoError):
    code, status = "over_budget", 402


class Forbidden(SaysoError):
    code, status = "forbidden", 403


class NotFound(SaysoError):
    code, status = "not_found", 404


class Conflict(SaysoError):
    code, status = "conflict", 409


class TooLarge(SaysoError):
    code, status = "too_large", 413


class RateLimited(SaysoError):
    code, status = "rate_limited", 429

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Failure(Exception):
    """Why a step of a run failed.

    `message` is Sayso's own text. It may name configuration, such as a step or a provider, and is
    shown to anyone who may see the run's status. Whatever may hold customer data, such as a value,
    a model's reply or another server's answer, goes in `detail`, which needs `run_data_read`.
    """

    def __init__(self, code: str, message: str, detail: str = "", step: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.detail = detail
        self.step = step

    def as_json(self) -> dict[str, str]:
        return {
            "code": self.code,
            "message": self.message,
            "detail": self.detail,
            "step": self.step,
        }


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """A hint that names the nearest known word, if one is near."""
    nearest = get_close_matches(word[:500], list(known), n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else None
