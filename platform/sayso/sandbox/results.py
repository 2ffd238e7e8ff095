"""What a script gives, as JSON within limits."""

import datetime
import json
import math
import re
from functools import cached_property
from typing import Any

from sayso.errors import Failure

MAX_RESULT_BYTES = 10_000_000
MAX_RESULT_DEPTH = 100
# What the sandbox has no value for, it hands back as its repr, and as plain text.
_REPR = re.compile(
    r"(?s)(dict_(?:keys|values|items))\(\[.*\]\)|(range)\(-?\d+(?:, -?\d+){1,2}\)"
    r"|<([\w.]+) object(?:; span=.*)?>"
)


def as_json(value: Any, given: Any = None) -> Any:
    """A text that the script was `given` is a text, whatever it looks like."""
    return _Result(given).convert(value, 0)


class _Result:
    """Turns a result into JSON, counting as it goes: a list can hold one big value many times."""

    def __init__(self, given: Any) -> None:
        self.room, self.given = MAX_RESULT_BYTES, given

    @cached_property
    def given_text(self) -> str:
        return json.dumps(self.given, default=str)

    def convert(self, value: Any, depth: int) -> Any:
        self.room -= len(value) + 3 if isinstance(value, str) else 4
        if self.room < 0 or depth > MAX_RESULT_DEPTH:
            limit = f"{MAX_RESULT_BYTES // 10**6} MB and {MAX_RESULT_DEPTH} levels"
            raise Failure("script_failed", f"The script's result is past the limit of {limit}.")
        lazy = _REPR.fullmatch(value) if isinstance(value, str) else None
        if lazy and json.dumps(value)[1:-1] not in self.given_text:
            raise _not_json(f"a {lazy[1] or lazy[2] or lazy[3]}")
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, int) and -(2**63) <= value < 2**63:
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, list | tuple):
            return [self.convert(member, depth + 1) for member in value]
        if isinstance(value, dict):
            return {self.key(key): self.convert(member, depth + 1) for key, member in value.items()}
        if isinstance(value, datetime.date | datetime.time):
            return self.convert(value.isoformat(), depth)
        raise _not_json("a number out of range" if isinstance(value, int | float) else value)

    def key(self, key: Any) -> str:
        if isinstance(key, tuple):
            raise _not_json("a tuple as a key")
        plain = self.convert(key, 0)
        if plain is None or isinstance(plain, bool):
            return {None: "null", True: "true", False: "false"}[plain]
        return str(plain)


def _not_json(what: object) -> Failure:
    described = what if isinstance(what, str) else f"a {type(what).__name__}"
    return Failure(
        "script_failed",
        f"The script's result holds {described}, which is not JSON. "
        "Convert it with list(), sorted(), float() or str().",
    )
