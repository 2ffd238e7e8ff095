"""`sayso doctor`."""

from collections import Counter
from collections.abc import Iterator

from django.db import DatabaseError

from sayso.cli.server import installation
from sayso.errors import Invalid
from sayso.installation.doctor import Finding, Level, fault, host


def doctor() -> int:
    counts = Counter[Level]()
    for finding in _findings():
        counts[finding.level] += 1
        print(f"{finding.level:8} {finding.text}", flush=True)
        if finding.fix:
            print(f"{'':8} Fix: {finding.fix}")
    print(f"\nFaults: {counts[Level.FAULT]}. Warnings: {counts[Level.WARNING]}.")
    return 1 if counts[Level.FAULT] else 0


def _findings() -> Iterator[Finding]:
    if missing := host.missing():
        yield missing
        return
    try:
        installation.load()
        yield from _checks()
    except Invalid as error:
        yield fault("Sayso cannot start.", error.message)
    except DatabaseError as error:
        fix = "Check the database's own log. If it is damaged, restore a backup."
        yield fault(f"The database cannot be read: {error}", fix)


def _checks() -> Iterator[Finding]:
    from sayso.installation.doctor import contents

    checks = host.permissions, host.disk, host.clock, host.alphabets, host.sandbox, host.public_url
    for check in checks:
        yield from check()
    yield (schema := contents.migrations())
    if schema.level == Level.OK:
        yield from contents.workers()
        yield from contents.secrets()
        yield from contents.accounts()
        yield from contents.model_aliases()
        yield from contents.private_addresses()
