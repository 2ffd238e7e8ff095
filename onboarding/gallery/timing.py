"""When a template runs, in the words that its user chooses from."""

from typing import Literal

Day = Literal[
    "Every day",
    "Every weekday",
    "Every Monday",
    "Every Tuesday",
    "Every Wednesday",
    "Every Thursday",
    "Every Friday",
    "Every Saturday",
    "Every Sunday",
]
HowOften = Literal["Every 15 minutes", "Every hour", "Every 6 hours", "Once a day"]
INTERVALS: dict[HowOften, str] = {
    "Every 15 minutes": "15m",
    "Every hour": "1h",
    "Every 6 hours": "6h",
    "Once a day": "1d",
}


def cron_of(day: str, time: str) -> str:
    hour, minute = map(int, time.split(":"))
    name = day.removeprefix("Every ")
    days = {"day": "*", "weekday": "MON-FRI"}.get(name, name[:3].upper())
    return f"{minute} {hour} * * {days}"
