"""Loading Django, and bringing the database up to date."""

import fcntl
import gc
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection

from sayso.database import Sql
from sayso.errors import Conflict, Invalid
from sayso.home import clear_restoring_folder

_OPEN_FILES = (65_536, 10_240)  # macOS may refuse more than the second, whatever its limit says.


def load() -> None:
    # By default the collector walks every call in flight again after each 700 new objects.
    gc.set_threshold(20_000, 10, 10)
    _allow_open_files()
    try:
        django.setup()
        connection.ensure_connection()
    except OSError as error:
        hint = "Set SAYSO_HOME to a folder that you can write to."
        raise Invalid(f"The data folder cannot be used: {error}. {hint}") from None
    except ImproperlyConfigured as error:
        raise Invalid(str(error)) from None
    except DatabaseError as error:
        hint = "Check SAYSO_DATABASE_URL and SAYSO_HOME."
        raise Invalid(f"The database cannot be opened: {error}. {hint}") from None
    from sayso.accounts.rate_limit import calls_per_minute
    from sayso.outbound.guard import configured_rules

    try:
        configured_rules()
        calls_per_minute()
        if settings.SMTP_URL:
            from sayso.outbound.own_mail import own_server

            own_server()
    except ImproperlyConfigured as error:
        raise Invalid(str(error)) from None


def _allow_open_files() -> None:
    """Each call in flight and each socket is one, and a process starts with as few as 256."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _OPEN_FILES:
        with suppress(ValueError, OSError):
            within = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
            if 0 <= allowed < within:
                resource.setrlimit(resource.RLIMIT_NOFILE, (within, most))
            return


def migrate(*, check_key: bool = True) -> None:
    from django.core.management import call_command
    from django.db.migrations.executor import MigrationExecutor

    from sayso.installation.tables import UPGRADE_OR_RESTORE, unknown_among

    with alone():
        clear_restoring_folder(settings.SAYSO_HOME)
        executor = MigrationExecutor(connection)
        applied = executor.loader.applied_migrations
        if unknown_among(applied, executor.loader):
            raise Conflict(f"The database is from a newer release of Sayso. {UPGRADE_OR_RESTORE}")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            _refuse_while_running()
            if connection.vendor == "sqlite" and applied:
                from sayso.installation.backups import write_automatic_backup

                # Named for the schema, so that a migration which keeps failing pushes none out.
                path = write_automatic_backup("before-migrating", str(len(applied)))
                print(f"Backed up to {path} before migrating.", flush=True)
            call_command("migrate", verbosity=0, skip_checks=True)
        if check_key:
            _check_key()


def _refuse_while_running() -> None:
    """The earlier release would go on writing rows without what the new one keeps beside them."""
    from sayso.runs.leases import LEASE

    deadline = time.monotonic() + LEASE.total_seconds() + 1  # A killed host's lease runs out.
    while is_running():
        if time.monotonic() > deadline:
            raise Conflict(
                "This release must migrate the database, and an earlier one is still running. "
                "Stop Sayso on every host, then start it again."
            )
        time.sleep(0.25)


def _check_key() -> None:
    from sayso.installation import keys
    from sayso.installation.models import KeyFingerprint

    if not KeyFingerprint.objects.exists():
        keys.accept_present_key()
    elif mismatch := keys.mismatch():
        if is_running():  # It would save secrets that the other hosts cannot read.
            raise Conflict(mismatch)
        print(f"sayso: {mismatch}", file=sys.stderr, flush=True)


def is_running() -> bool:
    """Whether a worker is alive, on any host."""
    from sayso.runs.leases import other_workers
    from sayso.runs.models import Worker

    if Worker._meta.db_table not in connection.introspection.table_names():
        return False
    live, _ = other_workers(UUID(int=0), trust_expiry=True)
    return bool(live)


@contextmanager
def alone() -> Iterator[None]:
    """Of the processes that start together, on any host, one at a time."""
    if connection.vendor == "sqlite":
        with (settings.SAYSO_HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    Sql("SELECT pg_advisory_lock(hashtext('sayso migrate'))").run()
    try:
        yield
    finally:
        connection.close()
