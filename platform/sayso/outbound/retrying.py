"""How long to wait before trying another system again."""

import math
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

_MOST_GROWTHS = 20


def backoff(failures: int, first: float = 0.25, longest: float = 30, growth: int = 2) -> float:
    """The seconds to wait after so many failures in a row, counted from 1."""
    return min(first * math.pow(growth, min(failures - 1, _MOST_GROWTHS)), longest)


def spread(seconds: float) -> float:
    """A little longer, so that calls that failed together do not all come back together."""
    return seconds * random.uniform(1, 1.2)


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that an HTTP answer asks for, in any of the forms that servers use."""
    for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[header]) / per_second) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(0, mktime_tz(date) - time.time())
        if headers["x-ratelimit-remaining"] == "0":
            return max(0, int(headers.get("x-ratelimit-reset", "0")) - time.time())
    return None
