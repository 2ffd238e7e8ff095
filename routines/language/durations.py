"""Lengths of time: seconds in the models, text such as `1h30m` in YAML."""

import re

_MILLISECONDS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_SPELLINGS = {
    "w": "w week weeks",
    "d": "d day days",
    "h": "h hr hrs hour hours",
    "m": "m min mins minute minutes",
    "s": "s sec secs second seconds",
    "ms": "ms millisecond milliseconds",
}
_UNITS = {word: _MILLISECONDS[unit] for unit, words in _SPELLINGS.items() for word in words.split()}
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,9})?"
_PART = re.compile(rf"({_NUMBER}) *([a-z]+) *")
_WHOLE = re.compile(rf"(?:{_PART.pattern}){{1,6}}")
_ANY_UNIT = "|".join("".join(f"[{c}{c.upper()}]" for c in word) for word in _UNITS)
ANY_DURATION = rf"(?!.*M\b) *({_NUMBER} *|({_NUMBER} *({_ANY_UNIT}) *){{1,6}})"
"""What `parse_duration` takes, as a pattern for JSON Schema, which has no flag for case."""


def parse_duration(text: str) -> float | None:
    """Seconds, to the millisecond, or None if this is no duration. A bare number is seconds."""
    text = text.strip()
    if re.fullmatch(_NUMBER, text):
        text += "s"
    # A capital M could mean months.
    if re.search(r"M\b", text) or not _WHOLE.fullmatch(text := text.lower()):
        return None
    parts = _PART.findall(text)
    if any(unit not in _UNITS for _, unit in parts):
        return None
    return round(sum(float(count) * _UNITS[unit] for count, unit in parts)) / 1000


def format_duration(seconds: float) -> str:
    left = round(seconds * 1000)
    text = ""
    for unit in ("d", "h", "m", "s", "ms"):
        count, left = divmod(left, _MILLISECONDS[unit])
        if count:
            text += f"{count}{unit}"
    return text or "0s"
